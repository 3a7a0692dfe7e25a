#include "engine/kernels/layouts.h"

#include <numeric>

#include "engine/kernels/rules.h"

namespace tracescope {
namespace {

bool has_channels_first(const Attrs& attrs) { return attrs.get<std::string>("data_format") == "NCHW"; }

/// Moves the entry of the channels from second place to last, or back.
Dims moved(Dims per_axis, bool to_last, int64_t entries_per_axis = 1) {
  if (std::ssize(per_axis) < 2 * entries_per_axis) return per_axis;
  const auto second = per_axis.begin() + entries_per_axis;
  std::rotate(second, to_last ? second + entries_per_axis : per_axis.end() - entries_per_axis, per_axis.end());
  return per_axis;
}

Shape moved(const Shape& shape, bool to_last) { return shape.has_rank() ? Shape(moved(shape.dims(), to_last)) : shape; }

Array moved(const Array& array, bool to_last) {
  Dims axes(array.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return transposed(array, moved(axes, to_last));
}

Attrs for_channels_last(Attrs attrs) {
  for (const std::string_view name : {"strides", "dilations", "ksize", "explicit_paddings"}) {
    if (attrs.find(name) != nullptr)
      attrs.set(name, moved(attrs.list<int64_t>(name), true, name == "explicit_paddings" ? 2 : 1));
  }
  return std::move(attrs).set("data_format", std::string("NHWC"));
}

}  // namespace

ValueInfos shapes_in_either_layout(const ShapeContext& context, decltype(OpDef::shapes) channels_last) {
  if (!has_channels_first(context.attrs)) return channels_last(context);
  ValueInfos inputs(context.size());
  std::vector<const ValueInfo*> pointers;
  for (size_t index = 0; index < inputs.size(); ++index) {
    inputs[index].type = {context.dtype(index), index == 0 ? moved(context.shape(0), true) : context.shape(index)};
    pointers.push_back(&inputs[index]);
  }
  const Attrs attrs = for_channels_last(context.attrs);
  ValueInfos outputs = channels_last({attrs, pointers});
  outputs[0].type.shape = moved(outputs[0].type.shape, false);
  return outputs;
}

Arrays kernel_in_either_layout(const KernelContext& context, decltype(OpDef::kernel) channels_last) {
  if (!has_channels_first(context.attrs)) return channels_last(context);
  Arrays inputs(context.inputs.begin(), context.inputs.end());
  inputs[0] = moved(inputs[0], true);
  ValueInfos outputs(context.outputs.begin(), context.outputs.end());
  outputs[0].type.shape = moved(outputs[0].type.shape, true);
  Arrays results = channels_last({for_channels_last(context.attrs), inputs, outputs, context.runtime, context.node_id});
  results[0] = moved(results[0], false);
  return results;
}

}  // namespace tracescope
