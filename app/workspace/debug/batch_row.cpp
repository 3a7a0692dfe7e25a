#include "app/workspace/debug/batch_row.h"

#include <fmt/format.h>

#include <functional>
#include <map>

#include "engine/core/tensor_list.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/text.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline app {
namespace {

int64_t leading_size(const Array& value) {
  return value.rank() > 0 && is_storable(value.dtype()) ? value.dims()[0] : 0;
}

Array row_from(const Array& batch, int64_t row) {
  const Shape shape(Dims(batch.dims().begin() + 1, batch.dims().end()));
  const int64_t count = shape.element_count();
  if (batch.dtype() == DType::kString) {
    const auto strings = batch.elements<std::string>().subspan(row * count, count);
    return Array::of(std::vector(strings.begin(), strings.end()), shape);
  }
  const size_t bytes = count * dtype_size(batch.dtype());
  return Array::from_bytes(batch.dtype(), shape, {static_cast<const char*>(batch.data()) + row * bytes, bytes});
}

/// Its first axis may be as long as the batch by chance.
bool sums_over_batch(const FlatGraph& flat, OpId op) {
  const OpTraits& traits = flat.traits(op);
  if (traits.op_class != OpClass::kMatMul) return traits.sums_over_batch;
  const AttrValue transposes = flat.graph(op).attr(flat.node_id(op), "transpose_a");
  return std::holds_alternative<bool>(transposes) && std::get<bool>(transposes);
}

}  // namespace

void BatchLog::observe(OpId op, const Step& step, int64_t position) {
  const OpTraits& traits = op_traits(step.graph->node(step.node).type);
  if (step.outputs.empty()) return;
  const Array& first = step.outputs[0];
  if (is_storable(first.dtype()) && flat_.bodies(op).empty()) leading_sizes_[op] = leading_size(first);
  const bool is_iterator = step.is_fed_back && traits.takes_element();
  if (const TensorList* optional = is_iterator ? find_state<TensorList>(first) : nullptr) {
    for (int64_t index = 0; index < optional->size(); ++index) wrapped_.insert(optional->at(index).data());
    return;
  }
  const bool is_input = step.path.empty() && traits.is_input;
  if (is_input || is_iterator || (traits.container == ContainerUse::kUnwrap && wrapped_.contains(first.data())))
    batches_.push_back({position, op, step.outputs});
}

std::set<std::pair<OpId, int32_t>> BatchLog::sources_of(OpId op, int64_t batch_size) const {
  std::set<std::pair<OpId, int32_t>> reached;
  std::vector<bool> is_seen(flat_.size());
  for (std::vector<OpId> pending = {op}; !pending.empty();) {
    const OpId next = pending.back();
    pending.pop_back();
    if (sums_over_batch(flat_, next)) continue;
    for (const FlatGraph::Edge& edge : flat_.inputs(next)) {
      if (edge.is_control()) continue;
      reached.emplace(edge.from, edge.port);
      const int64_t size = leading_sizes_[edge.from];
      const bool keeps_rows = size == kNotRun || (size > 0 && size % batch_size == 0);
      if (keeps_rows && !is_seen[edge.from]) pending.push_back(edge.from);
      is_seen[edge.from] = true;
    }
  }
  return reached;
}

std::optional<BatchRow> BatchLog::row_of(OpId op, int64_t position, const NonFinite& found) const {
  if (found.dims.empty()) return std::nullopt;
  std::map<OpId, const Batch*> latest;
  std::set<int64_t, std::greater<>> sizes;
  for (const Batch& batch : batches_) {
    if (batch.position > position) break;
    latest[batch.op] = &batch;
    for (const Array& tensor : batch.tensors) {
      if (leading_size(tensor) > 0 && found.dims[0] % leading_size(tensor) == 0) sizes.insert(leading_size(tensor));
    }
  }
  for (const int64_t size : sizes) {
    const auto sources = sources_of(op, size);
    BatchRow result{found.coordinates[0] / (found.dims[0] / size), {}};
    for (const auto& [source, batch] : latest) {
      // Each replica has an iterator of its own, while a call's arguments belong together.
      const auto read = sources.lower_bound({source, 0});
      const bool is_read = source == op || (read != sources.end() && read->first == source);
      if (!is_read && !flat_.traits(source).is_input) continue;
      for (int32_t port = 0; port < std::ssize(batch->tensors); ++port) {
        if (leading_size(batch->tensors[port]) != size) continue;
        const std::string name = printable(flat_.node(source).name);
        result.parts.push_back({batch->tensors.size() > 1 ? fmt::format("{}:{}", name, port) : name,
                                row_from(batch->tensors[port], result.row),
                                source == op || sources.contains({source, port})});
      }
    }
    if (std::ranges::none_of(result.parts, &BatchRow::Part::leads_there)) continue;
    std::stable_partition(result.parts.begin(), result.parts.end(), std::mem_fn(&BatchRow::Part::leads_there));
    return result;
  }
  return std::nullopt;
}

}  // namespace tracescope::inline app
