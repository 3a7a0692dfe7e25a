// Ops that order elements or compare sets of them.

#include <cmath>
#include <numeric>
#include <unordered_set>

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/declared_types.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

ValueInfos top_shape(const ShapeContext& context) {
  const Shape& input = context.shape(0);
  const auto count = context.integer(1);
  require(input.rank() != 0, "the input must have at least one axis");
  require(!count || (*count >= 0 && (input.dim(-1) == kNone || *count <= input.dim(-1))),
          "k must be between 0 and the size of the last axis");
  if (!input.has_rank()) return {input, input};
  const Shape shape = joined(dims_between(input.dims(), 0, input.rank() - 1), {count.value_or(kNone)});
  return {shape, shape};
}

Arrays top_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  Array values = context.allocate(0);
  const int64_t length = input.shape().dim(-1);
  const int64_t count = values.shape().dim(-1);
  Dims chosen;
  Dims order(length);
  visit_held_number(context, [&]<typename T>() {
    for (const T* row = input.elements<T>().data(); std::ssize(chosen) < values.size(); row += length) {
      std::iota(order.begin(), order.end(), 0);
      // A NaN counts as the largest, which keeps the order strict. In TensorFlow its place depends on k and on chance.
      std::ranges::stable_sort(
          order, [&](int64_t a, int64_t b) { return row[a] > row[b] || (std::isnan(row[a]) && !std::isnan(row[b])); });
      for (int64_t place = 0; place < count; ++place) {
        values.elements<T>()[chosen.size()] = row[order[place]];
        chosen.push_back(order[place]);
      }
    }
  });
  return {values, Array::of(chosen, values.shape()).converted(context.outputs[1].type.dtype)};
}

Tensors top_gradient(const GradientContext& context) {
  const Tensor dims = shape_of(context.inputs[0]);
  const Tensor top_dims = shape_of(context.outputs[1]);
  const auto last_of = [](const Tensor& sizes) {
    const Tensor wide = cast(sizes, DType::kInt64);
    return gather(wide, size_of(sizes) - 1);
  };
  const Tensor rows = reshape(context.outputs[1], stack(Operand::list({-1, last_of(top_dims)})));
  const Tensor length = last_of(dims);
  const Tensor starts = range(0, cast(element(shape_of(rows), 0), DType::kInt64) * length, length);
  const Tensor places = reshape(rows + cast(op("ExpandDims", {starts, -1}), DType::kInt32), Dims{-1});
  const Tensor flat = op("ScatterNd", {op("ExpandDims", {places, -1}), reshape(context.gradient(), Dims{-1}),
                                       Operand::list({reduce("Prod", dims)})});
  return {reshape(flat, dims), zeros(Dims(), DType::kInt32)};
}

ValueInfos difference_shape(const ShapeContext& context) {
  context.with_rank(0, 1);
  context.with_rank(1, 1);
  return {Shape{kNone}, Shape{kNone}};
}

Arrays difference_kernel(const KernelContext& context) {
  Array kept;
  Dims places;
  visit_element_type(context.inputs[0].dtype(), [&]<typename T>() {
    const auto unwanted = context.inputs[1].elements<T>();
    const std::unordered_set<T> removed(unwanted.begin(), unwanted.end());
    std::vector<T> values;
    for (int64_t place = 0; const T& value : context.inputs[0].elements<T>()) {
      if (!removed.contains(value)) {
        values.push_back(value);
        places.push_back(place);
      }
      ++place;
    }
    kept = Array::of(values);
  });
  return {kept, Array::of(places).converted(context.outputs[1].type.dtype)};
}

}  // namespace

void register_sorting_ops(OpRegistry& ops) {
  ops["TopKV2"] = {top_shape, top_kernel, top_gradient};
  ops["ListDiff"] = {difference_shape, difference_kernel};
}

}  // namespace tracescope::inline engine
