#include "engine/kernels/windows.h"

#include "engine/kernels/rules.h"
#include "formats/graph/op_signature.h"

namespace tracescope::inline engine {
namespace {

// Far above any real use, and small enough that no product of two overflows.
constexpr int64_t kLargestStep = 1 << 24;

void place(WindowAxis& axis, const std::string& padding, int64_t before, int64_t after) {
  require(axis.size != 0, "the window is empty");
  const int64_t span = axis.size == kNone ? kNone : add_dims(multiply_dims(axis.size - 1, axis.dilation), 1);
  if (axis.input == kNone || (span == kNone && padding != "SAME")) {
    axis.output = kNone;
  } else if (padding == "SAME") {
    axis.output = add_dims(axis.input, axis.stride - 1) / axis.stride;
    axis.padding_before = std::max<int64_t>((axis.output - 1) * axis.stride + span - axis.input, 0) / 2;
  } else {
    const int64_t padded = add_dims(axis.input, add_dims(before, after));
    require(padded >= span, "a window of {} does not fit into {}", span, padded);
    axis.output = (padded - span) / axis.stride + 1;
    axis.padding_before = before;
  }
}

/// What lies before and after each axis, the batch and the channels included.
Dims explicit_borders(const Attrs& attrs, const std::string& padding, int rank) {
  Dims borders = attrs.list<int64_t>("explicit_paddings");
  if (padding != "EXPLICIT") {
    require(padding == "SAME" || padding == "VALID", "the padding must be SAME or VALID, not '{}'", padding);
    require(borders.empty(), "`explicit_paddings` must be empty unless the padding is EXPLICIT");
    borders.resize(2 * rank);
  }
  const auto is_valid = [](int64_t border) { return border >= 0 && border <= kLargestStep; };
  require(std::ssize(borders) == 2 * rank && std::ranges::all_of(borders, is_valid),
          "`explicit_paddings` must be {} numbers from 0 to {}", 2 * rank, kLargestStep);
  require(borders[0] + borders[1] + borders[2 * rank - 2] + borders.back() == 0,
          "`explicit_paddings` must be 0 along the batch and the channels");
  return borders;
}

}  // namespace

Dims spatial_attr(const Attrs& attrs, std::string_view name, int rank) {
  const Dims values = attrs.list<int64_t>(name);
  const auto is_valid = [](int64_t value) { return value > 0 && value <= kLargestStep; };
  require(std::ssize(values) == rank && std::ranges::all_of(values, is_valid), "`{}` must be {} numbers from 1 to {}",
          name, rank, kLargestStep);
  if (values.front() != 1 || values.back() != 1)
    fail(ErrorKind::kUnsupported, "`{}` along the batch or the channels", name);
  return dims_between(values, 1, rank - 1);
}

Windows::Windows(const Attrs& attrs, const Shape& image, const Dims& size)
    : is_volume(size.size() == 3), batch(image.dim(0)), channels(image.dim(-1)) {
  const int rank = is_volume ? kVolumeRank : kImageRank;
  merge_shapes(image, Shape::of_rank(rank));
  const Dims strides = spatial_attr(attrs, "strides", rank);
  const Dims dilations = attrs.find("dilations") != nullptr ? spatial_attr(attrs, "dilations", rank) : Dims(3, 1);
  const auto& padding = attrs.get<std::string>("padding");
  const Dims borders = explicit_borders(attrs, padding, rank);
  const std::array axes = {&planes, &rows, &columns};
  for (int index = 0; index < rank - 2; ++index) {
    WindowAxis& axis = *axes[is_volume ? index : index + 1];
    axis = {image.dim(index + 1), size[index], strides[index], dilations[index]};
    place(axis, padding, borders[2 * index + 2], borders[2 * index + 3]);
  }
}

Shape Windows::output_shape(int64_t output_channels) const {
  if (is_volume) return {batch, planes.output, rows.output, columns.output, output_channels};
  return {batch, rows.output, columns.output, output_channels};
}

ConvolutionParts convolution_parts(const KernelContext& context, ConvolutionPart sought) {
  ConvolutionParts parts = {context.inputs[0], context.inputs[1], context.inputs.back()};
  parts[sought] = context.allocate();
  return parts;
}

Attrs attrs_for(std::string_view type, const Attrs& attrs) {
  Attrs shared;
  for (const AttrSignature& declared : find_op_signature(type)->attrs) {
    if (const AttrValue* value = attrs.find(declared.name)) shared.set(declared.name, *value);
  }
  return shared;
}

}  // namespace tracescope::inline engine
