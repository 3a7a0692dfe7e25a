// Ops that combine the elements along axes.

#include <numeric>

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/reducers.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

Dims with_reduced_axes(const Dims& dims, const Dims& axes, bool keep) {
  std::vector<bool> is_reduced(dims.size());
  for (const int64_t axis : axes) is_reduced[resolve_axis(axis, std::ssize(dims))] = true;
  Dims result;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (keep || !is_reduced[axis]) result.push_back(is_reduced[axis] ? 1 : dims[axis]);
  }
  return result;
}

ValueInfos reduction_shape(const ShapeContext& context) {
  const Shape& input = context.shape(0);
  const bool keep = context.attrs.get<bool>("keep_dims");
  const auto axes = context.integers(1);
  if (!input.has_rank()) return {Shape::unknown()};
  if (!axes) return {keep ? Shape::of_rank(input.rank()) : Shape::unknown()};
  return {Shape(with_reduced_axes(input.dims(), *axes, keep))};
}

/// The type in which TensorFlow reduces a `T`. Only the sum of a mean is wide enough for integers not to wrap.
template <typename Reducer, typename T>
using ReducedAs = std::conditional_t<std::is_integral_v<T> && std::is_same_v<Reducer, reducers::Mean>,
                                     std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>,
                                     std::conditional_t<std::is_same_v<T, Eigen::bfloat16>, float, T>>;

/// `kept` is the shape of the result with its reduced axes left in.
template <typename Reducer, typename T>
void reduce_axes(const Array& input, const Dims& kept, Array& result) {
  using A = ReducedAs<Reducer, T>;
  std::vector<reducers::Total<Reducer, A>> totals(result.size());
  const Held<T>* element = input.elements<Held<T>>().data();
  for (Runs run(input.dims(), {broadcast_view(kept, kept.size())}); run; element += run.length(), run.next()) {
    auto* const first = &totals[run.offset(0)];
    const int64_t length = run.length();
    if (run.stride(0) != 0) {
      for (int64_t index = 0; index < length; ++index) first[index].add(A(element[index]));
      continue;
    }
    // A copy can stay in registers.
    auto total = *first;
    for (int64_t index = 0; index < length; ++index) total.add(A(element[index]));
    *first = total;
  }
  std::ranges::transform(totals, result.elements<Held<T>>().begin(), [&](const auto& total) {
    if constexpr (std::is_same_v<Reducer, reducers::Mean>) {
      return static_cast<Held<T>>(reducers::mean_of(total.value(), input.size() / result.size()));
    } else {
      return static_cast<Held<T>>(total.value());
    }
  });
}

template <typename Reducer, bool kOfBools = false>
Arrays reduction_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  const Dims kept = with_reduced_axes(input.dims(), context.inputs[1].to_integers(), true);
  if (kept == input.dims()) return reshape_kernel(context);
  Array result = context.allocate_unset();
  if constexpr (kOfBools) {
    reduce_axes<Reducer, bool>(input, kept, result);
  } else {
    visit_declared_number(context, [&]<typename T>() { reduce_axes<Reducer, T>(input, kept, result); });
  }
  return {result};
}

/// An array seen as [outer, length, inner] around one axis.
struct Lanes {
  Lanes(const Array& array, int64_t given_axis) {
    const int64_t axis = resolve_axis(given_axis, array.rank());
    length = array.dims()[axis];
    inner = count_between(array.dims(), axis + 1, array.rank());
    count = length > 0 ? array.size() / length : 0;
  }
  int64_t index(int64_t lane, int64_t position) const {
    return (lane / inner * length + position) * inner + lane % inner;
  }

  int64_t length;
  int64_t inner;
  int64_t count;
};

ValueInfos arg_shape(const ShapeContext& context) {
  const Shape& input = context.shape(0);
  const auto axis = context.integer(1);
  if (!input.has_rank()) return {Shape::unknown()};
  if (input.rank() <= 1) return {Shape()};
  return {axis ? Shape(with_reduced_axes(input.dims(), {*axis}, false)) : Shape::of_rank(input.rank() - 1)};
}

/// Passes over NaN, and gives 0 if nothing beats the worst finite number.
template <typename Extreme>
Arrays arg_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  const Lanes lanes(input, context.inputs[1].to_integers()[0]);
  require(lanes.length > 0, "the axis to reduce is empty");
  Dims best(lanes.count);
  const auto search = [&]<typename T>() {
    for (int64_t lane = 0; lane < lanes.count; ++lane) {
      const Held<T>* first = input.elements<Held<T>>().data() + lanes.index(lane, 0);
      Held<T> record = as_held(Extreme::template worst<T>());
      for (int64_t position = 0; position < lanes.length; ++position) {
        if (!Extreme::beats(first[position * lanes.inner], record)) continue;
        record = first[position * lanes.inner];
        best[lane] = position;
      }
    }
  };
  input.dtype() == DType::kBool ? search.template operator()<bool>() : visit_declared_number(context, search);
  return {Array::of(best, context.output_dims()).converted(context.outputs[0].type.dtype)};
}

template <typename Reducer>
Arrays scan_kernel(const KernelContext& context) {
  require(context.inputs[1].rank() == 0, "the axis must be a scalar");
  const Lanes lanes(context.inputs[0], context.inputs[1].to_integers()[0]);
  const bool exclusive = context.attrs.get<bool>("exclusive");
  const bool reverse = context.attrs.get<bool>("reverse");
  Array result = context.allocate();
  visit_declared_number(context, [&]<typename T>() {
    for (int64_t lane = 0; lane < lanes.count; ++lane) {
      T total = Reducer::template start<T>();
      for (int64_t position = 0; position < lanes.length; ++position) {
        const int64_t index = lanes.index(lane, reverse ? lanes.length - 1 - position : position);
        const T before = std::exchange(total, Reducer::combine(total, T(context.inputs[0].elements<Held<T>>()[index])));
        result.elements<Held<T>>()[index] = as_held(exclusive ? before : total);
      }
    }
  });
  return {result};
}

Operand all_axes(const Operand& x) {
  // Only things with a `shape` attribute in Python tell their rank before they are converted.
  const int rank = x.is_untyped() ? -1 : x.shape().rank();
  if (rank <= 0) return range(0, rank_of(x));
  Dims axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return constant(axes, DType::kInt32);
}

Tensors reduced_sum_gradient(const GradientContext& context) {
  const Shape shape = context.inputs[0].shape();
  const Array* axes = context.inputs[1].evident_value();
  if (shape.has_rank() && axes != nullptr) {
    Dims every_axis(shape.rank());
    std::iota(every_axis.begin(), every_axis.end(), 0);
    if (axes->rank() == 1 && axes->to_integers() == every_axis) {
      const Tensor single = reshape(context.gradient(), Dims(shape.rank(), 1));
      return {op("Tile", {single, shape.is_fully_defined() ? constant(shape.dims(), DType::kInt32)
                                                           : shape_of(context.inputs[0])})};
    }
    if (shape.is_fully_defined()) {
      const Dims kept = with_reduced_axes(shape.dims(), axes->to_integers(), true);
      Dims repeats = shape.dims();
      for (size_t axis = 0; axis < kept.size(); ++axis) repeats[axis] /= std::max<int64_t>(kept[axis], 1);
      if (!executing_eagerly() &&
          current_graph()->autodiff().differentiated_sums.emplace(shape.dims(), axes->to_integers()).second) {
        // TensorFlow works out the repeats with ops, once per graph, and leaves them there unused.
        apply_operator(Operator::kFloorDiv, shape.dims(), op("Maximum", {kept, 1}));
      }
      return {op("Tile", {reshape(context.gradient(), kept), repeats})};
    }
  }
  const Tensor dims = shape_of(context.inputs[0]);
  const bool keeps_axes = context.attrs.get<bool>("keep_dims");
  return {
      op("BroadcastTo",
         {keeps_axes ? context.gradient() : reshape(context.gradient(), kept_shape(dims, context.inputs[1])), dims})};
}

Tensors mean_gradient(const GradientContext& context) {
  const Tensor spread = reduced_sum_gradient(context)[0];
  const int64_t before = context.inputs[0].shape().element_count();
  const int64_t after = context.output().shape().element_count();
  if (before != kNone && after != kNone) {
    return {truediv(spread, constant(before / std::max<int64_t>(after, 1), spread.dtype()))};
  }
  const Tensor dims = shape_of(context.inputs[0]);
  const Tensor rank = size_of(dims);
  const Tensor axes = (cast(context.inputs[1], rank.dtype()) + rank) % rank;
  return {truediv(spread, cast(reduce("Prod", gather(dims, axes)), spread.dtype()))};
}

/// Elements that tie for the extreme share its gradient.
Tensors reduced_extreme_gradient(const GradientContext& context) {
  const Tensor dims = shape_of(context.inputs[0]);
  const bool keeps_axes = context.attrs.get<bool>("keep_dims");
  const Operand kept = keeps_axes ? shape_of(context.output()) : kept_shape(dims, context.inputs[1]);
  const Tensor extreme = keeps_axes ? context.output() : reshape(context.output(), kept);
  const Tensor gradient = keeps_axes ? context.gradient() : reshape(context.gradient(), kept);
  const Tensor is_extreme = cast(op("Equal", {extreme, context.inputs[0]}), gradient.dtype());
  return {is_extreme / reshape(reduce_sum(is_extreme, context.inputs[1]), kept) * gradient};
}

Tensor scan(std::string_view type, const Tensor& x, const Operand& axis, bool exclusive, bool reverse) {
  return op(type, {x, axis}, Attrs().set("exclusive", exclusive).set("reverse", reverse));
}

/// Each element's share is the product of all the others, found without dividing since some may be zero.
Tensors reduced_product_gradient(const GradientContext& context) {
  const Tensor dims = shape_of(context.inputs[0]);
  const Tensor given_axes = reshape(context.inputs[1], Dims{-1});
  Tensor gradient = context.gradient();
  if (!context.attrs.get<bool>("keep_dims")) gradient = reshape(gradient, kept_shape(dims, context.inputs[1]));
  gradient = op("BroadcastTo", {gradient, dims});

  const Tensor rank = rank_of(context.inputs[0]);
  const Tensor axes = (cast(given_axes, rank.dtype()) + rank) % rank;
  const Tensor other_axes = op("ListDiff", {range(0, rank), axes});
  const Tensor permutation = concat({axes, other_axes}, 0);
  const Tensors counts = {reduce("Prod", gather(dims, axes)), reduce("Prod", gather(dims, other_axes))};
  const Tensor moved = transpose(context.inputs[0], permutation);
  const Tensor moved_dims = shape_of(moved);
  const Tensor columns = reshape(moved, counts);
  const Tensor before = scan("Cumprod", columns, 0, true, false);
  const Tensor others = reshape(before * scan("Cumprod", columns, 0, true, true), moved_dims);
  return {reshape(gradient * transpose(others, op("InvertPermutation", {permutation})), dims)};
}

template <bool kMultiplies>
Tensors scan_gradient(const GradientContext& context) {
  const Tensor& x = context.inputs[0];
  const Tensor& axis = context.inputs[1];
  const bool exclusive = context.attrs.get<bool>("exclusive");
  const bool reverse = context.attrs.get<bool>("reverse");
  if (!kMultiplies) return {scan("Cumsum", context.gradient(), axis, exclusive, !reverse)};
  const Tensor weighted = scan("Cumprod", x, axis, exclusive, reverse) * context.gradient();
  return {divide_no_nan(scan("Cumsum", weighted, axis, exclusive, !reverse), x)};
}

}  // namespace

void register_reduction_ops(OpRegistry& ops) {
  ops["Sum"] = {reduction_shape, reduction_kernel<reducers::Sum>, reduced_sum_gradient};
  ops["Mean"] = {reduction_shape, reduction_kernel<reducers::Mean>, mean_gradient};
  ops["Prod"] = {reduction_shape, reduction_kernel<reducers::Product>, reduced_product_gradient};
  ops["Max"] = {reduction_shape, reduction_kernel<reducers::Max>, reduced_extreme_gradient};
  ops["Min"] = {reduction_shape, reduction_kernel<reducers::Min>, reduced_extreme_gradient};
  ops["Any"] = {reduction_shape, reduction_kernel<reducers::Max, true>};
  ops["All"] = {reduction_shape, reduction_kernel<reducers::Min, true>};
  ops["ArgMax"] = {arg_shape, arg_kernel<reducers::Max>};
  ops["ArgMin"] = {arg_shape, arg_kernel<reducers::Min>};
  ops["Cumsum"] = {same_as_first_input, scan_kernel<reducers::Sum>, scan_gradient<false>};
  ops["Cumprod"] = {same_as_first_input, scan_kernel<reducers::Product>, scan_gradient<true>};
}

Tensor reduce(std::string_view type, const Operand& x, const Operand& axis, bool keepdims, Name name) {
  Tensor result = op(type, {x, axis.exists() ? axis : all_axes(x)}, Attrs().set("keep_dims", keepdims), name);
  if (!axis.exists() && !keepdims) result.refine_shape({});
  return result;
}

}  // namespace tracescope::inline engine
