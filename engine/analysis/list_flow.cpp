#include "engine/analysis/list_flow.h"

#include "engine/tracing/type_flow.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {
namespace {

std::optional<Dims> known_integers(const ValueInfo& value) {
  if (!is_integer(value.type.dtype) || value.type.shape.rank() > 1) return {};
  return value.constant.has_value() ? value.constant.to_integers() : value.partial;
}

ValueInfo list_holding(const ValueInfo& item, int64_t length) {
  ValueInfo list;
  list.type = {DType::kVariant, Shape()};
  list.held = item.type;
  list.partial = known_integers(item).value_or(Dims());
  list.partial->insert(list.partial->begin(), length);
  return list;
}

void refine_shape(ValueInfo& value, const Shape& shape) {
  value.type.shape = value.type.shape.merged_with(shape).value_or(value.type.shape);
}

/// An item that was never written is zeros, so only a list that is filled by pushing tells an item's integers.
ValueInfo with_item(const ValueInfo& before, const ValueInfo& item, bool is_pushed, bool may_grow) {
  ValueInfo list = list_holding(item, may_grow ? kNone : before.partial->front());
  if (!is_pushed) list.partial->resize(1);
  relax_list(list, before);
  return list;
}

void read_item(const ValueInfo& list, ValueInfo& item) {
  if (!has_items(list) || list.held.dtype != item.type.dtype) return;
  refine_shape(item, list.held.shape);
  const int64_t count = std::ssize(*list.partial) - 1;
  if (count == 0 || item.type.shape.element_count() != count) return;
  item.partial = Dims(list.partial->begin() + 1, list.partial->end());
  if (std::ranges::count(*item.partial, kNone) == 0)
    item.constant = Array::of(*item.partial, item.type.shape).converted(item.type.dtype);
}

void stack_items(const ValueInfo& list, int64_t count, ValueInfo& stacked) {
  if (!has_items(list) || !list.held.shape.has_rank()) return;
  Dims dims = list.held.shape.dims();
  dims.insert(dims.begin(), count);
  refine_shape(stacked, dims);
}

}  // namespace

void follow_lists(const OpNode& node, const ValueInfos& inputs, ValueInfos& outputs) {
  const std::string_view op = node.type;
  if (outputs.empty()) return;
  if (op == "EmptyTensorList" || op == "OptionalNone" || op == "TensorListReserve") {
    const auto length = op == "TensorListReserve" ? known_integers(inputs[1]) : std::nullopt;
    outputs[0] = list_holding(outputs[0].held.shape, length && length->size() == 1 ? length->front() : kNone);
    outputs[0].partial->front() = std::max(outputs[0].partial->front(), kNone);
  } else if (op == "TensorListFromTensor") {
    outputs[0].partial = {inputs[0].type.shape.dim(0)};
    outputs[0].constant = {};
  } else if (op == "OptionalFromValue" && inputs.size() == 1 && inputs[0].type.dtype != DType::kVariant) {
    outputs[0] = list_holding(inputs[0], kNone);
  } else if (inputs.empty() || !is_followed(inputs[0])) {
    return;
  } else if (op == "TensorListSetItem") {
    outputs[0] = with_item(inputs[0], inputs[2], false, node.attrs.get<bool>("resize_if_index_out_of_bounds"));
  } else if (op == "TensorListPushBack") {
    outputs[0] = with_item(inputs[0], inputs[1], true, true);
  } else if (op == "TensorListPopBack") {
    (outputs[0] = inputs[0]).partial->front() = kNone;
    read_item(inputs[0], outputs[1]);
  } else if (op == "TensorListGetItem" || op == "OptionalGetValue") {
    read_item(inputs[0], outputs[0]);
  } else if (op == "TensorListStack") {
    stack_items(inputs[0], inputs[0].partial->front(), outputs[0]);
  } else if (op == "TensorListGather") {
    stack_items(inputs[0], kNone, outputs[0]);
  } else if (op_traits(op).passes_on) {
    outputs[0] = inputs[0];
  } else if (outputs[0].type.dtype == DType::kVariant) {
    // The op may write items of other shapes than those that were followed so far.
    outputs[0].held.shape = Shape::unknown();
  }
}

}  // namespace tracescope::inline engine
