// Ops that cut a box out of a tensor, or write one into it.

#include <bit>

#include "engine/autodiff/gradient_rule.h"
#include "engine/core/context.h"
#include "engine/core/runtime.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

/// What a strided slice takes from each axis of its input.
struct Selection {
  Dims starts;
  Dims steps;
  Dims sizes;
  Dims result;  ///< `sizes` with new axes added and indexed ones removed.

  void take(int64_t start, int64_t step, int64_t size, bool keeps_axis) {
    starts.push_back(start);
    steps.push_back(step);
    sizes.push_back(size);
    if (keeps_axis) result.push_back(size);
  }

  View view_of(const Dims& dims) const {
    View view = dense_view(dims);
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      view.offset += starts[axis] * view.strides[axis];
      view.strides[axis] *= sizes[axis] > 1 ? steps[axis] : 0;
    }
    return view;
  }
};

/// One end of a range: left out, given, or given but not known until run time.
struct Bound {
  bool is_open = false;
  std::optional<int64_t> value;
};

void take_range(Selection& selection, int64_t dim, Bound begin, Bound end, int64_t step) {
  require(step != 0 && step != std::numeric_limits<int64_t>::min(), "a slice cannot have the step {}", step);
  if (dim == kNone || (!begin.is_open && !begin.value) || (!end.is_open && !end.value)) {
    return selection.take(0, step, kNone, true);
  }
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = step > 0 ? dim : dim - 1;
  const auto resolve = [&](Bound bound, int64_t open_value) {
    const int64_t value = bound.value.value_or(0);
    return bound.is_open ? open_value : std::clamp(value < 0 ? value + dim : value, lowest, highest);
  };
  const int64_t start = resolve(begin, step > 0 ? lowest : highest);
  const int64_t stop = resolve(end, step > 0 ? highest : lowest);
  const int64_t distance = step > 0 ? stop - start : start - stop;
  selection.take(start, step, distance > 0 ? (distance - 1) / std::abs(step) + 1 : 0, true);
}

/// `first` is the input that holds the beginnings; the ends and steps follow it.
std::optional<Selection> select(const ShapeContext& context, const Shape& whole, size_t first) {
  const auto begins = context.integers(first);
  const auto ends = context.integers(first + 1);
  const auto steps = context.integers(first + 2);
  if (!whole.has_rank() || !steps) return std::nullopt;
  require(steps->size() <= kMostIndices, "there are too many indices");
  for (size_t input = first; input < first + 3; ++input) merge_shapes(context.shape(input), {std::ssize(*steps)});

  const auto mask = [&](std::string_view name) {
    return static_cast<uint64_t>(context.attrs.get<int64_t>(name)) & ((uint64_t{1} << steps->size()) - 1);
  };
  const uint64_t ellipsis = mask("ellipsis_mask");
  const uint64_t new_axes = mask("new_axis_mask") & ~ellipsis;
  const int64_t spare_axes = whole.rank() - (std::ssize(*steps) - std::popcount(ellipsis | new_axes));
  require(std::popcount(ellipsis) <= 1, "there is more than one ellipsis");
  require(spare_axes >= 0, "there are too many indices for rank {}", whole.rank());

  Selection selection;
  const auto next_dim = [&] { return whole.dim(std::ssize(selection.sizes)); };
  const auto take_spare_axes = [&] {
    for (int64_t count = 0; count < spare_axes; ++count) selection.take(0, 1, next_dim(), true);
  };
  for (size_t index = 0; index < steps->size(); ++index) {
    const uint64_t bit = uint64_t{1} << index;
    const auto entry = [&](const std::optional<Dims>& all) {
      return all ? std::optional((*all)[index]) : std::nullopt;
    };
    const int64_t dim = next_dim();
    if ((ellipsis & bit) != 0) {
      take_spare_axes();
    } else if ((new_axes & bit) != 0) {
      selection.result.push_back(1);
    } else if ((mask("shrink_axis_mask") & bit) != 0) {
      require((*steps)[index] > 0, "a single index cannot have the step {}", (*steps)[index]);
      const int64_t position = entry(begins).value_or(0);
      require(!begins || dim == kNone || (position >= -dim && position < dim), "index {} is out of bounds for size {}",
              position, dim);
      selection.take(position < 0 ? position + dim : position, 1, 1, false);
    } else {
      take_range(selection, dim, {(mask("begin_mask") & bit) != 0, entry(begins)},
                 {(mask("end_mask") & bit) != 0, entry(ends)}, (*steps)[index]);
    }
  }
  if (ellipsis == 0) take_spare_axes();
  return selection;
}

ValueInfos strided_slice_shape(const ShapeContext& context) {
  const auto selection = select(context, context.shape(0), 1);
  if (!selection) return {Shape::unknown()};
  ValueInfo output = Shape(selection->result);
  const bool is_of_vector =
      context.shape(0).rank() == 1 && output.type.shape.rank() <= 1 && selection->sizes[0] != kNone;
  if (const auto known =
          is_of_vector && !context.is_running() && context.constant(1) != nullptr ? context.partial(0) : std::nullopt) {
    output.partial.emplace();
    for (int64_t index = 0; index < selection->sizes[0]; ++index) {
      output.partial->push_back((*known)[selection->starts[0] + index * selection->steps[0]]);
    }
  }
  return {output};
}

Selection running_selection(const KernelContext& context, const Shape& whole) {
  return select(ShapeContext(context.attrs, context.inputs), whole, 1).value_or(Selection());
}

Arrays strided_slice_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  const Selection selection = running_selection(context, input.shape());
  return {extract_box(input, selection.view_of(input.dims()), selection.sizes).reshaped(selection.result)};
}

ValueInfos slice_shape(const ShapeContext& context) {
  const Shape& input = context.shape(0);
  const int64_t rank =
      merge_dims(input.rank(), merge_dims(context.with_rank(1, 1).dim(0), context.with_rank(2, 1).dim(0)));
  const auto begins = context.integers(1);
  const auto sizes = context.integers(2);
  if (!sizes) return {merge_shapes(context.as_shape(2), rank == kNone ? Shape::unknown() : Shape::of_rank(rank))};
  Dims dims = context.as_shape(2).dims();
  for (int axis = 0; begins && axis < std::ssize(dims); ++axis) {
    const int64_t dim = input.dim(axis);
    if (dim == kNone) continue;
    const int64_t begin = (*begins)[axis];
    require(begin >= 0 && begin <= dim && dims[axis] <= dim - begin, "the slice leaves axis {} of size {}", axis, dim);
    if (dims[axis] == kNone) dims[axis] = dim - begin;
  }
  return {Shape(dims)};
}

Arrays slice_kernel(const KernelContext& context) {
  const Dims& sizes = context.output_dims();
  const Selection selection{context.inputs[1].to_integers(), Dims(sizes.size(), 1), sizes, sizes};
  return {extract_box(context.inputs[0], selection.view_of(context.inputs[0].dims()), sizes)};
}

/// `whole` with the selected box replaced by `values`, which is broadcast to it.
Array with_slice(const KernelContext& context, Array whole, Array values) {
  const Selection selection = running_selection(context, whole.shape());
  if (std::ranges::count(selection.sizes, 0) > 0) return whole;
  while (values.rank() > std::ssize(selection.result) && values.dims()[0] == 1)
    values = values.reshaped(dims_between(values.dims(), 1, values.rank()));
  require(broadcast_shapes(selection.result, values.shape()) == Shape(selection.result),
          "a value of shape {} does not fit a slice of shape {}", values.shape().to_string(),
          Shape(selection.result).to_string());
  const Array box = extract_box(values, broadcast_view(values.dims(), selection.result.size()), selection.result);
  copy_box(whole, selection.view_of(whole.dims()), box, dense_view(selection.sizes), selection.sizes);
  return whole;
}

Arrays placed_slice_kernel(const KernelContext& context) {
  merge_shapes(running_selection(context, context.output_dims()).result, context.inputs[4].shape());
  return {with_slice(context, context.allocate(), context.inputs[4])};
}

Arrays assign_slice_kernel(const KernelContext& context) {
  const Array before = variable_value(context.inputs[0], context.inputs[4].dtype());
  state_of(context.inputs[0]).value = with_slice(context, copied(before), context.inputs[4]);
  return {};
}

Attrs masks_of(const Attrs& attrs) {
  Attrs masks;
  for (const auto& [name, value] : attrs.entries()) {
    if (name.ends_with("_mask")) masks.set(name, value);
  }
  return masks;
}

Tensors strided_slice_gradient(const GradientContext& context) {
  std::vector<Operand> inputs;
  const Tensor dims = shape_of(context.inputs[0], context.inputs[1].dtype());
  for (const Tensor& bound : {dims, context.inputs[1], context.inputs[2], context.inputs[3]}) {
    inputs.push_back(bound.evident_value() != nullptr ? Operand(*bound.evident_value()) : bound);
  }
  inputs.emplace_back(context.gradient());
  return {op("StridedSliceGrad", inputs, masks_of(context.attrs))};
}

Tensors placed_slice_gradient(const GradientContext& context) {
  Tensors gradients(4);
  gradients.push_back(op("StridedSlice", {context.gradient(), context.inputs[1], context.inputs[2], context.inputs[3]},
                         masks_of(context.attrs)));
  return gradients;
}

Tensors slice_gradient(const GradientContext& context) {
  const Tensor& begin = context.inputs[1];
  const Tensor rank = rank_of(context.inputs[0]);
  const Tensor size = shape_of(context.output(), begin.dtype());
  const Tensor column_shape = stack(Operand::list({rank, 1}));
  const Tensor before = reshape(begin, column_shape);
  const Tensor after = reshape(shape_of(context.inputs[0], begin.dtype()) - size - begin, column_shape);
  return {op("Pad", {context.gradient(), concat({before, after}, 1)})};
}

}  // namespace

void register_slicing_ops(OpRegistry& ops) {
  ops["StridedSlice"] = {strided_slice_shape, strided_slice_kernel, strided_slice_gradient};
  ops["StridedSliceGrad"] = {[](const ShapeContext& context) { return ValueInfos{context.as_shape(0)}; },
                             placed_slice_kernel, placed_slice_gradient};
  ops["ResourceStridedSliceAssign"] = {no_outputs, assign_slice_kernel};
  ops["Slice"] = {slice_shape, slice_kernel, slice_gradient};
}

}  // namespace tracescope::inline engine
