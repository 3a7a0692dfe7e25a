#include "engine/kernels/layouts.h"

#include <numeric>

#include "engine/kernels/rules.h"

namespace tracescope::inline engine {
namespace {

bool is_plain_layout(const Attrs& attrs) { return attrs.get<std::string>("data_format") == "NHWC"; }

bool has_channels_first(const Attrs& attrs) {
  const auto& format = attrs.get<std::string>("data_format");
  if (format == "NCHW" || format == "NCDHW") return true;
  if (format != "NHWC" && format != "NDHWC") fail(ErrorKind::kUnsupported, "the `data_format` '{}'", format);
  return false;
}

bool is_image_input(ImagePorts ports, size_t index) { return index < 8 && (ports.inputs >> index & 1) != 0; }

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
    if (has_channels_first(attrs) && attrs.find(name) != nullptr)
      attrs.set(name, moved(attrs.list<int64_t>(name), true, name == "explicit_paddings" ? 2 : 1));
  }
  return std::move(attrs).set("data_format", std::string("NHWC"));
}

}  // namespace

ValueInfos known_inputs(const ShapeContext& context) {
  ValueInfos inputs(context.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    inputs[index].type = {context.dtype(index), context.shape(index)};
    inputs[index].partial = context.partial(index);
    if (const Array* value = context.constant(index)) inputs[index].constant = *value;
  }
  return inputs;
}

ValueInfos shapes_for(decltype(OpDef::shapes) rule, const Attrs& attrs, const ValueInfos& inputs) {
  std::vector<const ValueInfo*> pointers;
  for (const ValueInfo& input : inputs) pointers.push_back(&input);
  return rule({attrs, pointers});
}

ValueInfos shapes_in_either_layout(const ShapeContext& context, decltype(OpDef::shapes) channels_last,
                                   ImagePorts ports) {
  if (is_plain_layout(context.attrs)) return channels_last(context);
  ValueInfos inputs = known_inputs(context);
  if (!has_channels_first(context.attrs)) return shapes_for(channels_last, for_channels_last(context.attrs), inputs);
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (!is_image_input(ports, index)) continue;
    inputs[index].type.shape = moved(context.shape(index), true);
    inputs[index].constant = {};
  }
  if (const auto sizes = context.partial(0); sizes && ports.takes_sizes) {
    inputs[0].partial = moved(*sizes, true);
    inputs[0].constant = {};
  }
  ValueInfos outputs = shapes_for(channels_last, for_channels_last(context.attrs), inputs);
  if (ports.first_output) outputs[0].type.shape = moved(outputs[0].type.shape, false);
  return outputs;
}

Arrays kernel_in_either_layout(const KernelContext& context, decltype(OpDef::kernel) channels_last, ImagePorts ports) {
  if (is_plain_layout(context.attrs)) return channels_last(context);
  const bool moves = has_channels_first(context.attrs);
  Arrays inputs(context.inputs.begin(), context.inputs.end());
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (moves && is_image_input(ports, index)) inputs[index] = moved(inputs[index], true);
  }
  ValueInfos outputs(context.outputs.begin(), context.outputs.end());
  if (moves && ports.first_output) outputs[0].type.shape = moved(outputs[0].type.shape, true);
  Arrays results = channels_last({for_channels_last(context.attrs), inputs, outputs, context.runtime, context.node_id});
  if (moves && ports.first_output) results[0] = moved(results[0], false);
  return results;
}

}  // namespace tracescope::inline engine
