#include "engine/loading/weight_reader.h"

#include <fmt/format.h>

#include <utility>

#include "engine/loading/saved_variables.h"
#include "formats/checkpoint/model_files.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/trace/kept_call.h"

namespace tracescope::inline engine {
namespace {

/// The edge out of the op that first gave what `op` takes at `input`. It comes from kNoOp if there is none.
FlatGraph::Edge first_source_of(const FlatGraph& flat, OpId op, size_t input) {
  // A damaged graph may have a cycle.
  for (OpId steps = 0; steps < flat.size() && input < flat.inputs(op).size(); ++steps, input = 0) {
    const FlatGraph::Edge& edge = flat.inputs(op)[input];
    if (edge.is_control()) break;
    const OpTraits& traits = flat.traits(edge.from);
    if (!traits.passes_on && !traits.is_cast) return edge;
    op = edge.from;
  }
  return {};
}

/// No value unless that input is a constant of strings.
Array constant_strings_at(const FlatGraph& flat, OpId op, size_t input) {
  const OpId source = first_source_of(flat, op, input).from;
  if (source == kNoOp || !flat.traits(source).is_constant) return {};
  Array value = read_constant(flat, source);
  return value.dtype() == DType::kString ? value : Array();
}

}  // namespace

Array read_constant(const FlatGraph& flat, OpId op) {
  const AttrValue value = flat.graph(op).attr(flat.node_id(op), "value");
  const auto* tensor = std::get_if<StoredTensor>(&value);
  if (tensor == nullptr) throw FormatError("the constant has no value");
  return tensor->load();
}

const ForeignTensor* WeightReader::foreign_tensor(WeightId weight) const {
  const OpId op = facts_.weights()[weight].op;
  const AttrValue value = facts_.flat().graph(op).attr(facts_.flat().node_id(op), kTensorIndexAttr);
  const auto* index = std::get_if<int64_t>(&value);
  return index != nullptr && *index >= 0 && *index < std::ssize(source_.file.tensors) ? &source_.file.tensors[*index]
                                                                                      : nullptr;
}

bool WeightReader::is_quantised(WeightId weight) const {
  return foreign_tensor(weight) != nullptr && foreign_tensor(weight)->is_quantised();
}

Array WeightReader::read_real(WeightId weight) {
  if (!is_quantised(weight)) return read(weight);
  origin_ = "the model's file, as real numbers";
  return foreign_tensor(weight)->read_real();
}

Array WeightReader::read(WeightId weight) {
  const Weight& wanted = facts_.weights()[weight];
  const FlatGraph& flat = facts_.flat();
  if (wanted.kind == WeightKind::kConstant) return read_constant(flat, wanted.op);
  if (flat.module().is_translated()) {
    if (foreign_tensor(weight) == nullptr) throw UsageError("the file does not hold its value");
    origin_ = "the model's file";
    return foreign_tensor(weight)->read();
  }
  if (source_.file.kind != FileKind::kTrace) return read_saved(wanted);
  if (origin_.empty()) open_kept_call();
  const auto found = recorded_.find(flat.node(wanted.op).name);
  if (found == recorded_.end() || flat.instance_index(wanted.op) != 0 || !found->second.has_value())
    throw UsageError("its value was not recorded");
  return found->second;
}

void WeightReader::open_kept_call() {
  const TraceLog& log = source_.file.log.value();
  const CallRecord* kept = nullptr;
  int64_t count = 0;
  int64_t number = 0;
  for (const CallRecord& call : log.calls) {
    if (source_.trace < 0 || log.traces[call.trace].function != log.traces[source_.trace].function) continue;
    ++count;
    if (call.trace != source_.trace || call.values < 0) continue;
    kept = &call;
    number = count;
  }
  if (kept == nullptr) throw UsageError("the recording kept the values of no call of this trace");
  const std::vector<std::string>& names = log.traces[source_.trace].inputs;
  std::vector<KeptValue> values = load_call_values(log, *kept);
  if (values.size() != names.size()) throw FormatError("the call's values do not match the trace's inputs");
  for (size_t index = 0; index < names.size(); ++index) {
    if (values[index].variable > 0) recorded_.emplace(names[index], std::move(values[index].value));
  }
  origin_ = fmt::format("the start of call {}", number);
}

void WeightReader::open_checkpoint() {
  std::filesystem::path prefix = own_checkpoint(source_);
  const bool is_guess = prefix.empty() && source_.file.kind != FileKind::kSavedModel;
  if (is_guess) prefix = latest_checkpoint(folder_of(source_) / stored_graph_of(source_).run);
  if (prefix.empty()) throw UsageError("there is no checkpoint beside the graph, so no value is stored");
  checkpoint_.emplace(prefix);
  origin_ = fmt::format("the checkpoint {}{}", printable(prefix.string()), is_guess ? ", the folder's latest" : "");
}

std::vector<WeightReader::Place> WeightReader::places_of(const Weight& weight) {
  if (!std::exchange(has_places_, true)) {
    for (const NodeId saver : find_savers(source_.whole->main(), stored_graph_of(source_))) note_places(saver);
  }
  const FlatGraph& flat = facts_.flat();
  // The Saver that TensorFlow makes for a graph without one goes by the nodes' names.
  if (places_.empty()) return {{std::string(flat.node(weight.op).name), ""}};
  std::vector<Place> places;
  for (auto [place, end] = places_.equal_range(resource_name(flat.graph(weight.op), flat.node_id(weight.op)));
       place != end; ++place)
    places.push_back(place->second);
  return places;
}

std::string WeightReader::checkpoint_key(WeightId weight) {
  const std::vector<Place> places = places_of(facts_.weights()[weight]);
  return places.empty() ? "" : places[0].key;
}

/// One pass over the Saver serves all variables.
void WeightReader::note_places(NodeId saver) {
  const auto part = std::make_shared<Module>(*source_.whole, source_.whole->main().needed_for({&saver, 1}, {}));
  const FlatGraph flat(part, part->main(), true);
  std::map<OpId, std::pair<Array, Array>> keys_and_slices;
  for (OpId op = 0; op < flat.size(); ++op) {
    if (!flat.traits(op).overwrites) continue;
    const OpId variable = first_source_of(flat, op, 0).from;
    const FlatGraph::Edge value = first_source_of(flat, op, 1);
    if (variable == kNoOp || value.from == kNoOp || flat.traits(value.from).restores == RestoreKind::kNone) continue;
    const auto [known, is_new] = keys_and_slices.try_emplace(value.from);
    if (is_new) known->second = {constant_strings_at(flat, value.from, 1), constant_strings_at(flat, value.from, 2)};
    const auto& [keys, slices] = known->second;
    if (value.port >= keys.size()) continue;
    places_.emplace(resource_name(flat.graph(variable), flat.node_id(variable)),
                    Place{keys.elements<std::string>()[value.port],
                          value.port < slices.size() ? slices.elements<std::string>()[value.port] : ""});
  }
}

Array WeightReader::read_saved(const Weight& weight) {
  const FlatGraph& flat = facts_.flat();
  if (!flat.traits(weight.op).is_variable)
    throw UsageError("this graph is handed the variable by its caller, so it has no value of its own");
  if (!checkpoint_) open_checkpoint();
  Checkpoint& checkpoint = checkpoint_.value();
  const std::vector<Place> places = places_of(weight);
  if (places.empty()) throw UsageError("the model does not restore it from its checkpoint, so no value is stored");
  const auto held = std::ranges::find_if(places, [&](const Place& place) { return checkpoint.contains(place.key); });
  if (held == places.end())
    throw FileError(checkpoint.prefix().string(), fmt::format("'{}' is not in it", printable(places[0].key)));
  const Array value = checkpoint.read(held->key, held->slice);
  if (!weight.type.shape.merged_with(value.shape())) {
    throw FileError(checkpoint.prefix().string(),
                    fmt::format("'{}' is {}, but the variable is {}", printable(held->key), value.type().to_string(),
                                weight.type.to_string()));
  }
  return weight.type.dtype == DType::kInvalid ? value : value.converted(weight.type.dtype);
}

}  // namespace tracescope::inline engine
