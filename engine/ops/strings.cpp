// Ops on text.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {
namespace {

Arrays as_string_kernel(const KernelContext& context) {
  const Attrs& attrs = context.attrs;
  if (attrs.get<bool>("scientific") || attrs.get<bool>("shortest") || attrs.get<int64_t>("width") >= 0) {
    fail(ErrorKind::kUnsupported, "AsString with `scientific`, `shortest` or `width`");
  }
  const int64_t given = attrs.get<int64_t>("precision");
  require(given < 1000, "the precision is too large");
  const int precision = given < 0 ? 6 : static_cast<int>(given);
  Array result = context.allocate();
  visit_element_type(context.inputs[0].dtype(), [&]<typename T>() {
    std::ranges::transform(context.inputs[0].elements<T>(), result.elements<std::string>().begin(),
                           [&](const T& value) {
                             if constexpr (std::is_floating_point_v<T>) {
                               return fmt::format("{:.{}f}", value, precision);
                             } else {
                               return fmt::format("{}", value);
                             }
                           });
  });
  return {result};
}

/// Scalars go with any shape.
ValueInfos join_shape(const ShapeContext& context) {
  std::optional<Shape> shape;
  for (size_t input = 0; input < context.size(); ++input) {
    if (context.shape(input).rank() != 0) shape = merge_shapes(shape.value_or(Shape::unknown()), context.shape(input));
  }
  return {shape.value_or(Shape())};
}

Arrays join_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const auto& separator = context.attrs.get<std::string>("separator");
  for (const Array& part : context.inputs) {
    for (int64_t index = 0; std::string & text : result.elements<std::string>()) {
      if (&part != &context.inputs.front()) text += separator;
      text += part.elements<std::string>()[part.rank() == 0 ? 0 : index++];
    }
  }
  return {result};
}

Arrays length_kernel(const KernelContext& context) {
  const bool counts_bytes = context.attrs.get<std::string>("unit") == "BYTE";
  Array result = context.allocate();
  std::ranges::transform(context.inputs[0].elements<std::string>(), result.elements<int32_t>().begin(),
                         [&](const std::string& text) {
                           const auto counts = [&](char byte) { return counts_bytes || (byte & 0xc0) != 0x80; };
                           return static_cast<int32_t>(std::ranges::count_if(text, counts));
                         });
  return {result};
}

}  // namespace

void register_string_ops(OpRegistry& ops) {
  ops["AsString"] = {same_as_first_input, as_string_kernel};
  ops["StringJoin"] = {join_shape, join_kernel};
  ops["StringLength"] = {same_as_first_input, length_kernel};
}

}  // namespace tracescope
