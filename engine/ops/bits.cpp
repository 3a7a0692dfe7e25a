// Ops on the bits of numbers, and on how few of them a number needs.

#include <cmath>

#include "engine/kernels/declared_types.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

template <auto kCombine>
Arrays bitwise_kernel(const KernelContext& context) {
  const DType dtype = context.outputs[0].type.dtype;
  if (!is_integer(dtype)) throw_unsupported_dtype(dtype);
  const auto last_bit = static_cast<int64_t>(8 * dtype_size(declared_type(context)) - 1);
  Array result(DType::kInt64, context.output_dims());
  const auto combine_as = [&]<typename T>(T last) {
    broadcast_apply<T, T>(context.inputs[0].converted(DType::kInt64), context.inputs[1].converted(DType::kInt64),
                          result, [=](T x, T y) { return kCombine(x, y, std::clamp<T>(y, 0, last)); });
  };
  holds_uint64(context) ? combine_as(static_cast<uint64_t>(last_bit)) : combine_as(last_bit);
  return {result.converted(dtype)};
}

template <auto kCombine>
OpDef bitwise_op() {
  return {broadcast_of_inputs, bitwise_kernel<kCombine>};
}

ValueInfos bitcast_shape(const ShapeContext& context) {
  const auto from = static_cast<int64_t>(dtype_size(context.dtype(0)));
  const auto to = static_cast<int64_t>(dtype_size(context.attrs.get<DType>("type")));
  require(from > 0 && to > 0, "only numbers can be reinterpreted");
  const Shape& input = context.shape(0);
  if (from == to || !input.has_rank()) return {input};
  if (from > to) return {Shape(joined(input.dims(), {from / to}))};
  require(input.rank() > 0, "a scalar has too few bytes");
  merge_dims(input.dim(-1), to / from);
  return {Shape(dims_between(input.dims(), 0, input.rank() - 1))};
}

Arrays bitcast_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  return {Array::from_bytes(context.outputs[0].type.dtype, context.output_dims(),
                            {static_cast<const char*>(input.data()), static_cast<size_t>(input.byte_size())})};
}

/// Rounds to the levels of a quantised type, shifted so that zero is one of them.
Arrays fake_quantization_kernel(const KernelContext& context) {
  const auto bound = [&](size_t input, std::string_view attr) {
    if (context.inputs.size() == 1) return context.attrs.get<float>(attr);
    require(context.inputs[input].size() == 1, "`{}` must be a scalar", attr);
    return context.inputs[input].elements<float>()[0];
  };
  const float min = bound(1, "min");
  const float max = bound(2, "max");
  const auto bits = context.attrs.get<int64_t>("num_bits");
  require(bits >= 2 && bits <= 16, "num_bits must be between 2 and 16, not {}", bits);
  Array result = context.allocate();
  // Variables that training has not yet moved.
  if (context.inputs.size() > 1 && min == 0 && max == 0) return {result};
  require(min < max, "min must be below max");
  const float lowest_level = context.attrs.get<bool>("narrow_range") ? 1 : 0;
  const auto highest_level = static_cast<float>((1 << bits) - 1);
  const float step = (max - min) / (highest_level - lowest_level);
  const float zero_level = std::round(std::max(lowest_level, std::min(lowest_level - min / step, highest_level)));
  const float low = (lowest_level - zero_level) * step;
  const float high = (highest_level - zero_level) * step;
  std::ranges::transform(context.inputs[0].elements<float>(), result.elements<float>().begin(), [=](float x) {
    return std::floor((std::max(std::min(x, high), low) - low) / step + 0.5F) * step + low;
  });
  return {result};
}

}  // namespace

void register_bit_ops(OpRegistry& ops) {
  ops["BitwiseAnd"] = bitwise_op<[](auto x, auto y, auto /*shift*/) { return x & y; }>();
  ops["BitwiseOr"] = bitwise_op<[](auto x, auto y, auto /*shift*/) { return x | y; }>();
  ops["BitwiseXor"] = bitwise_op<[](auto x, auto y, auto /*shift*/) { return x ^ y; }>();
  ops["LeftShift"] = bitwise_op<[](auto x, auto /*y*/, auto shift) { return x << shift; }>();
  ops["RightShift"] = bitwise_op<[](auto x, auto /*y*/, auto shift) { return (x >> shift); }>();
  ops["Bitcast"] = {bitcast_shape, bitcast_kernel};
  ops["FakeQuantWithMinMaxArgs"] = ops["FakeQuantWithMinMaxVars"] = {same_as_first_input, fake_quantization_kernel};
}

}  // namespace tracescope::inline engine
