// Ops that put a border around a tensor.

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

template <bool kRemoves>
ValueInfos pad_shape(const ShapeContext& context) {
  const Shape table = merge_shapes(context.shape(1), {context.shape(0).rank(), 2});
  if (context.size() > 2) context.with_rank(2, 0);
  const auto paddings = context.integers(1);
  if (table.dim(0) == kNone) return {Shape::unknown()};
  if (!paddings) return {Shape::of_rank(table.dim(0))};
  Dims dims;
  for (int64_t axis = 0; axis < table.dim(0); ++axis) {
    require((*paddings)[2 * axis] >= 0 && (*paddings)[2 * axis + 1] >= 0, "paddings must not be negative");
    const int64_t dim = context.shape(0).dim(axis);
    const int64_t padding = add_dims((*paddings)[2 * axis], (*paddings)[2 * axis + 1]);
    require(!kRemoves || dim == kNone || padding <= dim, "the padding is wider than the tensor");
    dims.push_back(kRemoves && dim != kNone ? dim - padding : add_dims(dim, padding));
  }
  return {Shape(dims)};
}

Arrays pad_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  const Dims paddings = context.inputs[1].to_integers();
  Array result = context.inputs.size() > 2 ? filled_with(context.inputs[2], context.output_dims()) : context.allocate();
  View interior = dense_view(result.dims());
  for (size_t axis = 0; axis < interior.strides.size(); ++axis)
    interior.offset += paddings[2 * axis] * interior.strides[axis];
  copy_box(result, interior, input, dense_view(input.dims()), input.dims());
  return {result};
}

/// Calls `visit(padded_index, inner_index)` for each element of a mirror-padded tensor.
template <typename Visit>
void for_each_mirrored(const KernelContext& context, const Array& inner, const Array& padded, Visit visit) {
  const Dims paddings = context.inputs[1].to_integers();
  // REFLECT leaves out the edge element, and SYMMETRIC repeats it.
  const auto& mode = context.attrs.get<std::string>("mode");
  require(mode == "REFLECT" || mode == "SYMMETRIC", "mode must be REFLECT or SYMMETRIC, not '{}'", printable(mode));
  const int64_t skipped = mode == "REFLECT" ? 1 : 0;
  for (size_t index = 0; index < paddings.size(); ++index) {
    require(paddings[index] <= inner.dims()[index / 2] - skipped, "the padding is wider than the tensor");
  }
  const Dims inner_strides = dense_view(inner.dims()).strides;
  const Dims padded_strides = dense_view(padded.dims()).strides;
  for (int64_t index = 0; index < padded.size(); ++index) {
    int64_t source = 0;
    for (size_t axis = 0; axis < padded_strides.size(); ++axis) {
      const int64_t size = inner.dims()[axis];
      int64_t position = index / padded_strides[axis] % padded.dims()[axis] - paddings[2 * axis];
      if (position < 0) position = -position - 1 + skipped;
      if (position >= size) position = 2 * size - 1 - position - skipped;
      source += position * inner_strides[axis];
    }
    visit(index, source);
  }
}

Arrays mirror_pad_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  Array result = context.allocate();
  for_each_mirrored(context, input, result, [&](int64_t to, int64_t from) { copy_run(result, to, input, from, 1); });
  return {result};
}

Arrays mirror_fold_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  Array result = context.allocate();
  visit_number_type(result.dtype(), [&]<typename T>() {
    for_each_mirrored(context, result, input,
                      [&](int64_t from, int64_t to) { result.elements<T>()[to] += input.elements<T>()[from]; });
  });
  return {result};
}

Tensors pad_gradient(const GradientContext& context) {
  const Tensor column_shape = stack(Operand::list({rank_of(context.inputs[0]), 1}));
  const Tensor begin = reshape(op("Slice", {context.inputs[1], Dims{0, 0}, column_shape}), Dims{-1});
  return {op("Slice", {context.gradient(), begin, shape_of(context.inputs[0], begin.dtype())})};
}

/// Mirroring and folding back are each the other's gradient.
template <bool kFolds>
Tensors mirror_gradient(const GradientContext& context) {
  return {op(kFolds ? "MirrorPadGrad" : "MirrorPad", {context.gradient(), context.inputs[1]},
             Attrs().set("mode", context.attrs.get<std::string>("mode")))};
}

}  // namespace

void register_padding_ops(OpRegistry& ops) {
  ops["Pad"] = ops["PadV2"] = {pad_shape<false>, pad_kernel, pad_gradient};
  ops["MirrorPad"] = {pad_shape<false>, mirror_pad_kernel, mirror_gradient<true>};
  ops["MirrorPadGrad"] = {pad_shape<true>, mirror_fold_kernel, mirror_gradient<false>};
}

}  // namespace tracescope::inline engine
