// Ops that make, join, cut and convert whole strings.

#include "engine/kernels/rules.h"
#include "engine/kernels/text/number_text.h"
#include "engine/kernels/text/unicode.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

/// `map(text)` for each string of the first input.
template <typename Map>
Arrays mapped_strings(const KernelContext& context, Map map) {
  Array result = context.allocate();
  std::ranges::transform(context.inputs[0].elements<std::string>(), result.elements<std::string>().begin(), map);
  return {result};
}

/// The end of AsString's printf format. `dtype` is that of the input before it was widened.
std::string as_string_conversion(const Attrs& attrs, DType dtype, bool is_float) {
  const bool is_scientific = attrs.get<bool>("scientific");
  const bool is_shortest = attrs.get<bool>("shortest");
  const int64_t precision = attrs.get<int64_t>("precision");
  require(!is_scientific || !is_shortest, "`scientific` and `shortest` exclude each other");
  if (is_float)
    return (precision < 0 ? "" : fmt::format(".{}", precision)) + (is_shortest ? "g" : is_scientific ? "e" : "f");
  require(dtype == DType::kString || (!is_scientific && !is_shortest && precision < 0),
          "`precision`, `scientific` and `shortest` are not for {}", dtype_name(dtype));
  return dtype_name(dtype).starts_with("uint") ? "llu" : "lld";
}

Arrays as_string_kernel(const KernelContext& context) {
  constexpr int64_t kMostDigits = 1000;
  const Array& input = context.inputs[0];
  const auto& fill = context.attrs.get<std::string>("fill");
  const int64_t width = std::max<int64_t>(context.attrs.get<int64_t>("width"), 0);
  require(width < kMostDigits && context.attrs.get<int64_t>("precision") < kMostDigits,
          "`width` and `precision` must be below {}", kMostDigits);
  require(fill.size() <= 1 && fill.find_first_not_of(" +-0#") == std::string::npos,
          "`fill` must be a space, '+', '-', '0' or '#'");
  const std::string conversion =
      as_string_conversion(context.attrs, context.attrs.get<DType>("T"), is_floating(input.dtype()));
  if (input.dtype() == DType::kString) {
    return mapped_strings(context, [&](const std::string& text) {
      const std::string padding(std::max<int64_t>(width - std::ssize(text), 0), ' ');
      return fill == "-" ? text + padding : padding + text;
    });
  }
  if (input.dtype() != DType::kBool)
    return {printed_numbers(input, "%" + fill + (width > 0 ? std::to_string(width) : "") + conversion)};
  // TensorFlow does not pad these.
  Array result = context.allocate();
  std::ranges::transform(input.elements<bool>(), result.elements<std::string>().begin(),
                         [](bool value) { return value ? "true" : "false"; });
  return {result};
}

Arrays to_number_kernel(const KernelContext& context) {
  return {parsed_numbers(context.inputs[0], context.attrs.get<DType>("out_type"))};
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

/// The axes that stay, and then those that are joined, of which the first listed varies fastest.
Dims reduce_join_order(Dims axes, int rank) {
  for (int64_t& axis : axes) axis = resolve_axis(axis, rank);
  Dims order;
  for (int axis = 0; axis < rank; ++axis) {
    const auto uses = std::ranges::count(axes, axis);
    require(uses <= 1, "axis {} is given twice", axis);
    if (uses == 0) order.push_back(axis);
  }
  order.insert(order.end(), axes.rbegin(), axes.rend());
  return order;
}

ValueInfos reduce_join_shape(const ShapeContext& context) {
  const Shape& input = context.shape(0);
  const bool keeps_dims = context.attrs.get<bool>("keep_dims");
  const auto axes = context.integers(1);
  if (!input.has_rank()) return {input};
  if (!axes) return {keeps_dims ? Shape::of_rank(input.rank()) : Shape::unknown()};
  Dims kept = reduce_join_order(*axes, input.rank());
  kept.resize(kept.size() - axes->size());
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const bool stays = std::ranges::binary_search(kept, axis);
    if (stays || keeps_dims) dims.push_back(stays ? input.dim(axis) : 1);
  }
  return {Shape(dims)};
}

Arrays reduce_join_kernel(const KernelContext& context) {
  Array result = context.allocate();
  if (context.inputs[0].size() == 0) return {result};
  const Array parts =
      transposed(context.inputs[0], reduce_join_order(context.inputs[1].to_integers(), context.inputs[0].rank()));
  const auto& separator = context.attrs.get<std::string>("separator");
  const int64_t count = parts.size() / result.size();
  for (int64_t index = 0; index < parts.size(); ++index) {
    std::string& text = result.elements<std::string>()[index / count];
    if (index % count > 0) text += separator;
    text += parts.elements<std::string>()[index];
  }
  return {result};
}

ValueInfos segment_join_shape(const ShapeContext& context) {
  const Shape& input = context.shape(0);
  const Shape& ids = context.shape(1);
  const auto count = context.integer(2);
  require(count.value_or(0) >= 0, "the number of segments cannot be negative");
  if (!input.has_rank() || !ids.has_rank()) return {Shape::unknown()};
  require(ids.rank() <= input.rank(), "the segment ids have more axes than the strings");
  merge_shapes(ids, dims_between(input.dims(), 0, ids.rank()));
  return {Shape(joined({count.value_or(kNone)}, dims_between(input.dims(), ids.rank(), input.rank())))};
}

Arrays segment_join_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const auto& separator = context.attrs.get<std::string>("separator");
  const int64_t width = count_between(result.dims(), 1, result.rank());
  auto part = context.inputs[0].elements<std::string>().begin();
  for (const int64_t id : context.inputs[1].to_integers()) {
    for (std::string& text : result.elements<std::string>().subspan(checked_index(id, result.dims()[0]) * width, width))
      text += (text.empty() ? "" : separator) + *part++;
  }
  return {result};
}

bool has_byte_unit(const Attrs& attrs) {
  const auto& unit = attrs.get<std::string>("unit");
  require(unit == "BYTE" || unit == "UTF8_CHAR", "`unit` must be BYTE or UTF8_CHAR");
  return unit == "BYTE";
}

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

Arrays length_kernel(const KernelContext& context) {
  const bool counts_bytes = has_byte_unit(context.attrs);
  Array result = context.allocate();
  std::ranges::transform(context.inputs[0].elements<std::string>(), result.elements<int32_t>().begin(),
                         [&](const std::string& text) {
                           const auto counts = [&](char byte) { return counts_bytes || !continues_character(byte); };
                           return static_cast<int32_t>(std::ranges::count_if(text, counts));
                         });
  return {result};
}

ValueInfos substring_shape(const ShapeContext& context) {
  return {broadcast_shapes(context.shape(0), merge_shapes(context.shape(1), context.shape(2)))};
}

std::string substring_of(const std::string& text, int64_t position, int64_t length, bool counts_bytes) {
  std::vector<size_t> starts;
  for (size_t index = 0; !counts_bytes && index <= text.size(); ++index) {
    if (index == 0 || !continues_character(text[index])) starts.push_back(index);
  }
  const int64_t size = counts_bytes ? std::ssize(text) : std::ssize(starts) - 1;
  require(position >= -size && position <= size, "the position {} is outside a string of length {}", position, size);
  const int64_t begin = position < 0 ? position + size : position;
  // A negative length means all the rest of the bytes, but none of the characters.
  if (counts_bytes) return text.substr(begin, length);
  require(position >= 0 || length >= 0, "the position and the length cannot both be negative");
  return text.substr(starts[begin], starts[begin + std::clamp<int64_t>(length, 0, size - begin)] - starts[begin]);
}

Arrays substring_kernel(const KernelContext& context) {
  const bool counts_bytes = has_byte_unit(context.attrs);
  Array result = context.allocate();
  const auto stretched = [&](const Array& input) {
    return extract_box(input, broadcast_view(input.dims(), result.rank()), result.dims());
  };
  const Array texts = stretched(context.inputs[0]);
  const Dims positions = stretched(context.inputs[1]).to_integers();
  const Dims lengths = stretched(context.inputs[2]).to_integers();
  for (int64_t index = 0; index < result.size(); ++index) {
    result.elements<std::string>()[index] =
        substring_of(texts.elements<std::string>()[index], positions[index], lengths[index], counts_bytes);
  }
  return {result};
}

Arrays strip_kernel(const KernelContext& context) { return mapped_strings(context, without_outer_spaces); }

template <bool kRaises>
Arrays letter_case_kernel(const KernelContext& context) {
  const auto& encoding = context.attrs.get<std::string>("encoding");
  require(encoding.empty() || encoding == "utf-8", "`encoding` must be empty or utf-8");
  if (!encoding.empty()) return mapped_strings(context, kRaises ? unicode_uppercase : unicode_lowercase);
  return mapped_strings(context, [](std::string text) {
    constexpr char kFirst = kRaises ? 'a' : 'A';
    for (char& letter : text) {
      if (letter >= kFirst && letter < kFirst + 26) letter ^= 'a' - 'A';
    }
    return text;
  });
}

}  // namespace

void register_string_ops(OpRegistry& ops) {
  ops["AsString"] = {same_as_first_input, as_string_kernel};
  ops["StringToNumber"] = {same_as_first_input, to_number_kernel};
  ops["StringJoin"] = {join_shape, join_kernel};
  ops["ReduceJoin"] = {reduce_join_shape, reduce_join_kernel};
  ops["UnsortedSegmentJoin"] = {segment_join_shape, segment_join_kernel};
  ops["StringLength"] = {same_as_first_input, length_kernel};
  ops["Substr"] = {substring_shape, substring_kernel};
  ops["StringStrip"] = {same_as_first_input, strip_kernel};
  ops["StringLower"] = {same_as_first_input, letter_case_kernel<false>};
  ops["StringUpper"] = {same_as_first_input, letter_case_kernel<true>};
}

}  // namespace tracescope::inline engine
