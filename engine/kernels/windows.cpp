#include "engine/kernels/windows.h"

#include "engine/kernels/rules.h"
#include "formats/graph/op_signature.h"

namespace tracescope {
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

}  // namespace

std::array<int64_t, 2> spatial_attr(const Attrs& attrs, std::string_view name) {
  const Dims values = attrs.list<int64_t>(name);
  const auto is_valid = [](int64_t value) { return value > 0 && value <= kLargestStep; };
  require(values.size() == 4 && std::ranges::all_of(values, is_valid), "`{}` must be four positive numbers", name);
  if (values[0] != 1 || values[3] != 1) fail(ErrorKind::kUnsupported, "`{}` along the batch or the channels", name);
  return {values[1], values[2]};
}

Windows::Windows(const Attrs& attrs, const Shape& image, int64_t height, int64_t width)
    : batch(image.dim(0)), channels(image.dim(3)) {
  require_channels_last(attrs);
  merge_shapes(image, Shape::of_rank(4));
  const auto strides = spatial_attr(attrs, "strides");
  const auto dilations =
      attrs.find("dilations") != nullptr ? spatial_attr(attrs, "dilations") : std::array<int64_t, 2>{1, 1};
  const auto& padding = attrs.get<std::string>("padding");
  const Dims borders = padding == "EXPLICIT" ? attrs.list<int64_t>("explicit_paddings") : Dims(8);
  require(padding == "SAME" || padding == "VALID" || padding == "EXPLICIT",
          "the padding must be SAME or VALID, not '{}'", padding);
  require(borders.size() == 8 && std::ranges::min(borders) >= 0,
          "explicit paddings must be eight numbers, none negative");
  rows = {image.dim(1), height, strides[0], dilations[0]};
  columns = {image.dim(2), width, strides[1], dilations[1]};
  place(rows, padding, borders[2], borders[3]);
  place(columns, padding, borders[4], borders[5]);
}

Attrs attrs_for(std::string_view type, const Attrs& attrs) {
  Attrs shared;
  for (const AttrSignature& declared : find_op_signature(type)->attrs) {
    if (const AttrValue* value = attrs.find(declared.name)) shared.set(declared.name, *value);
  }
  return shared;
}

}  // namespace tracescope
