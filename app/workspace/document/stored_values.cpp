#include "app/workspace/document/stored_values.h"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "app/workspace/document/view_request.h"
#include "engine/kernels/text/lookup_table.h"
#include "engine/loading/saved_variables.h"
#include "formats/checkpoint/model_files.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/text.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline app {
namespace {

ModelSource compared_source(const ComparedGraphs& graphs, size_t side) {
  const GraphEntry& entry = graphs.entry(side);
  const Document& document = *graphs.documents[side];
  return {document.file, document.path, entry.module->whole(), entry.name, entry.module->signature(), entry.trace};
}

std::vector<OpId> variables_in(const DiffSide& side) {
  std::vector<OpId> variables;
  for (const OpId op : side.ops()) {
    if (side.data_inputs(op).empty() && is_variable(side.flat(), op)) variables.push_back(op);
  }
  return variables;
}

/// It spares a bare graph the search for its weights' names.
bool lacks_checkpoint(const ModelSource& source) {
  if (source.file.kind == FileKind::kTrace || !source.file.tensors.empty() || !own_checkpoint(source).empty())
    return false;
  try {
    return latest_checkpoint(folder_of(source) / stored_graph_of(source).run).empty();
  } catch (const FileError&) {
    return true;
  }
}

/// A frozen weight is part of its op, so only those of changed ops can differ.
void compare_frozen_weights(const GraphDiff& diff, WeightDiff& found) {
  const FlatGraph& earlier = diff.side(kBefore).flat();
  const FlatGraph& later = diff.side(kAfter).flat();
  for (const OpChange& change : diff.changes()) {
    const OpId op = change.ops[kAfter];
    if (change.change != Change::kChanged || !later.traits(op).is_constant ||
        std::ranges::count(change.differences, "value", &Difference::name) == 0)
      continue;
    const AttrValue value = later.graph(op).attr(later.node_id(op), "value");
    const auto* tensor = std::get_if<StoredTensor>(&value);
    if (tensor == nullptr || tensor->type().shape.rank() <= 0 ||
        dtype_name(tensor->type().dtype).find("float") == std::string_view::npos)
      continue;
    try {
      found.add(later.path(op), op, gap_between(read_constant(earlier, change.ops[kBefore]), tensor->load()));
    } catch (const FormatError& error) {
      found.omit(later.path(op), error.what());
    }
  }
}

void compare_variables(const ComparedGraphs& graphs, const GraphDiff& diff, WeightDiff& found,
                       const std::stop_token& stop) {
  StoredWeights stored(graphs);
  const ModelFacts& earlier = stored.facts(kBefore);
  const ModelFacts& later = stored.facts(kAfter);
  std::vector<bool> is_paired(earlier.weights().size());
  std::vector<std::string_view> unpaired;
  for (WeightId id = 0; id < std::ssize(later.weights()); ++id) {
    if (stop.stop_requested()) throw Cancelled();
    const Weight& weight = later.weights()[id];
    const OpId partner = diff.pairing().partners[kAfter][weight.op];
    const WeightId other = partner == kNoOp ? kNoWeight : earlier.weight_of(partner);
    if (other == kNoWeight) {
      unpaired.push_back(weight.name);
      continue;
    }
    is_paired[other] = true;
    try {
      if (stored.is_unstored_state(kBefore, other) && stored.is_unstored_state(kAfter, id)) continue;
      const Array before = stored.read(kBefore, other);
      found.add(weight.name, weight.op, gap_between(before, stored.read(kAfter, id)));
      ++found.compared_count;
    } catch (const std::runtime_error& error) {
      found.omit(weight.name, error.what());
    }
  }
  for (size_t id = 0; id < is_paired.size(); ++id) {
    if (!is_paired[id]) unpaired.push_back(earlier.weights()[id].name);
  }
  for (const std::string_view name : unpaired) found.omit(name, "no counterpart in the other graph");
  found.origins = stored.origins();
}

/// The tables of one side, filled.
class FilledTables {
 public:
  FilledTables(const ModelSource& source, const FlatGraph& flat, const std::vector<OpId>& tables,
               const std::stop_token& stop)
      : flat_(flat) {
    ResourceNames needed;
    for (const OpId op : tables) needed.insert(name_of(op));
    runtime_.print = [](std::string_view /*text*/, bool /*to_stderr*/) {};
    load_variables(source, {}, std::move(needed), runtime_, stop);
    // A table's key in the runtime has its name on the last line.
    for (const auto& [key, handle] : runtime_.named_resources) {
      if (const auto* table = find_state<LookupTable>(handle)) by_name_[key.substr(key.rfind('\n') + 1)] = table;
    }
  }

  /// Its keys and its values. Throws UsageError or EngineError.
  std::vector<Array> entries(OpId op) const {
    const auto found = by_name_.find(name_of(op));
    if (found == by_name_.end()) throw UsageError("loading the model does not fill this table");
    return found->second->exported();
  }

 private:
  std::string name_of(OpId op) const { return resource_name(flat_.graph(op), flat_.node_id(op)); }

  const FlatGraph& flat_;
  Runtime runtime_;
  std::unordered_map<std::string, const LookupTable*> by_name_;
};

/// One text per row, which two rows share only if they are equal.
std::vector<std::string> table_row_texts(const Array& column, int64_t row_count) {
  std::vector<std::string> rows(row_count);
  const std::vector<int64_t> integers = is_integer(column.dtype()) ? column.to_integers() : std::vector<int64_t>();
  for (int64_t index = 0; index < column.size(); ++index) {
    std::string& row = rows[index / (column.size() / row_count)];
    if (!row.empty()) row += ' ';
    if (column.dtype() == DType::kString) {
      row += '"' + c_escaped(column.elements<std::string>()[index]) + '"';
    } else {
      row += integers.empty() ? fmt::to_string(column.number_at(index)) : fmt::to_string(integers[index]);
    }
  }
  return rows;
}

/// The order of the entries does not count. It shows the first key that differs.
std::optional<Difference> table_difference(const std::array<std::vector<Array>, 2>& tables) {
  std::map<std::string, std::array<std::string, 2>> values;
  for (const size_t side : {kBefore, kAfter}) {
    const int64_t count = tables[side][0].size();
    std::vector<std::string> keys = table_row_texts(tables[side][0], count);
    const std::vector<std::string> rows = table_row_texts(tables[side][1], count);
    for (int64_t row = 0; row < count; ++row) values[std::move(keys[row])][side] = rows[row];
  }
  std::erase_if(values, [](const auto& entry) { return entry.second[kBefore] == entry.second[kAfter]; });
  if (values.empty()) return {};
  const auto text = [&](size_t side) {
    const std::string key = shortened(values.begin()->first, 60);
    const std::string& value = values.begin()->second[side];
    return counted(tables[side][0].size(), "key") +
           (value.empty() ? " without " + key : fmt::format(" with {} = {}", key, shortened(value, 60)));
  };
  const std::string others = values.size() > 1 ? fmt::format(" ({} keys differ)", with_commas(std::ssize(values))) : "";
  return Difference{"contents", "", text(kBefore), text(kAfter) + others};
}

}  // namespace

StoredWeights::StoredWeights(const ComparedGraphs& graphs)
    : graphs_(graphs),
      facts_{facts_of(graphs.entry(kBefore)), facts_of(graphs.entry(kAfter))},
      readers_{WeightReader(compared_source(graphs, kBefore), *facts_[kBefore]),
               WeightReader(compared_source(graphs, kAfter), *facts_[kAfter])} {}

Array StoredWeights::read(size_t side, WeightId weight) {
  try {
    return readers_[side].read_real(weight);
  } catch (const UsageError& error) {
    throw FileError(graphs_.labels[side], error.what());
  }
}

RealWeight StoredWeights::read_with_slack(size_t side, WeightId weight) {
  const Array values = widened(read(side, weight));
  if (readers_[side].is_quantised(weight)) return {values, readers_[side].read_steps(weight)};
  const DType dtype = facts(side).weights()[weight].type.dtype;
  if (dtype != DType::kFloat16 && dtype != DType::kBFloat16) return {values};
  // A half has 10 bits after the point, and none below 2^-24. A bfloat16 has 7.
  const auto last_place = [](double value, double bits) {
    return std::max(std::abs(value) * std::exp2(-bits), 0x1p-24);
  };
  return {values, combined({values}, RealWeight::scalar(dtype == DType::kFloat16 ? 10 : 7), last_place).values};
}

bool StoredWeights::is_unstored_state(size_t side, WeightId weight) {
  if (facts(side).weights()[weight].kind != WeightKind::kOtherState ||
      graphs_.documents[side]->file.kind == FileKind::kTrace)
    return false;
  try {
    readers_[side].read(weight);
    return false;
  } catch (const UsageError&) {
    return true;
  }
}

std::string StoredWeights::origins() const {
  const auto origin = [&](size_t side) {
    return readers_[side].origin().empty() ? "constants" : readers_[side].origin();
  };
  return origin(kBefore) == origin(kAfter) ? "both from " + origin(kAfter) : origin(kBefore) + " → " + origin(kAfter);
}

WeightDiff compare_weights(const ComparedGraphs& graphs, const GraphDiff& diff, const std::stop_token& stop) {
  WeightDiff found;
  const std::array variables = {variables_in(diff.side(kBefore)), variables_in(diff.side(kAfter))};
  if (variables[kBefore].empty() && variables[kAfter].empty()) {
    compare_frozen_weights(diff, found);
    return found;
  }
  for (const size_t side : {kAfter, kBefore}) {
    if (variables[side].empty() || !lacks_checkpoint(compared_source(graphs, side))) continue;
    const std::string reason = graphs.labels[side] + " has no checkpoint";
    for (const OpId op : variables[side]) found.omit(diff.side(side).flat().path(op), reason);
    return found;
  }
  compare_variables(graphs, diff, found, stop);
  return found;
}

void compare_tables(const ComparedGraphs& graphs, GraphDiff& diff, WeightDiff& weights, const std::stop_token& stop) {
  const FlatGraph& later = diff.side(kAfter).flat();
  std::array<std::vector<OpId>, 2> tables;
  for (const OpId op : diff.side(kAfter).ops()) {
    const OpId partner = diff.pairing().partners[kAfter][op];
    if (partner == kNoOp) continue;
    if (declares_table(later.node(op).op) && declares_table(diff.side(kBefore).flat().node(partner).op)) {
      tables[kBefore].push_back(partner);
      tables[kAfter].push_back(op);
    } else if (later.traits(op).container == ContainerUse::kFind && !diff.side(kAfter).data_inputs(op).empty()) {
      const OpId handle = diff.side(kAfter).data_inputs(op)[0].op;
      if (later.instance_index(handle) == 0 && later.traits(handle).is_input)
        weights.omit(later.path(handle), "the graph is handed this table by its caller");
    }
  }
  if (tables[kAfter].empty()) return;
  std::vector<FilledTables> filled;
  filled.reserve(2);
  try {
    for (const size_t side : {kBefore, kAfter})
      filled.emplace_back(compared_source(graphs, side), diff.side(side).flat(), tables[side], stop);
  } catch (const std::runtime_error& error) {
    for (const OpId op : tables[kAfter]) weights.omit(later.path(op), error.what());
    return;
  }
  for (size_t index = 0; index < tables[kAfter].size(); ++index) {
    const OpId op = tables[kAfter][index];
    try {
      if (auto other = table_difference({filled[kBefore].entries(tables[kBefore][index]), filled[kAfter].entries(op)}))
        diff.add_difference(op, std::move(*other));
    } catch (const std::runtime_error& error) {
      weights.omit(later.path(op), error.what());
    }
  }
}

}  // namespace tracescope::inline app
