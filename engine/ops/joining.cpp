// Ops that join tensors or split them.

#include "engine/autodiff/gradient_rule.h"
#include "engine/core/context.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

/// What is known of the first `count` inputs' elements, laid end to end.
std::optional<Dims> joined_partials(const ShapeContext& context, size_t count) {
  if (context.is_running()) return std::nullopt;
  Dims all;
  for (size_t input = 0; input < count; ++input) {
    const auto part = context.partial(input);
    if (!part) return std::nullopt;
    all = joined(std::move(all), *part);
  }
  return all;
}

ValueInfos concat_shape(const ShapeContext& context) {
  const size_t count = context.size() - 1;
  int64_t rank = kNone;
  for (size_t input = 0; input < count; ++input) rank = merge_dims(rank, context.shape(input).rank());
  require(rank != 0, "scalars cannot be concatenated; use tf.stack");
  const auto given_axis = context.integer(count);
  if (rank == kNone) return {Shape::unknown()};
  if (!given_axis) return {Shape::of_rank(rank)};

  const int64_t axis = resolve_axis(*given_axis, rank);
  Dims dims(rank, kNone);
  dims[axis] = 0;
  for (size_t input = 0; input < count; ++input) {
    for (int other = 0; other < rank; ++other) {
      dims[other] = (other == axis ? add_dims : merge_dims)(dims[other], context.shape(input).dim(other));
    }
  }
  ValueInfo output = Shape(dims);
  if (rank == 1) output.partial = joined_partials(context, count);
  return {output};
}

/// Each part fills the next stretch of every row, where a row is all that lies at and inside `axis`.
Arrays interleave(std::span<const Array> parts, int64_t axis, Array result) {
  const int64_t rows = result.size() > 0 ? count_between(result.dims(), 0, axis) : 0;
  int64_t offset = 0;
  for (int64_t row = 0; row < rows; ++row) {
    for (const Array& part : parts) {
      const int64_t length = part.size() / rows;
      copy_run(result, offset, part, row * length, length);
      offset += length;
    }
  }
  return {result};
}

Arrays concat_kernel(const KernelContext& context) {
  const int64_t axis = resolve_axis(context.inputs.back().to_integers()[0], context.inputs[0].rank());
  return interleave(context.inputs.first(context.inputs.size() - 1), axis, context.allocate());
}

ValueInfos pack_shape(const ShapeContext& context) {
  Shape part = Shape::unknown();
  for (size_t input = 0; input < context.size(); ++input) part = merge_shapes(part, context.shape(input));
  if (!part.has_rank()) return {part};
  Dims dims = part.dims();
  dims.insert(dims.begin() + resolve_axis(context.attrs.get<int64_t>("axis"), part.rank() + 1), std::ssize(context));
  ValueInfo output = Shape(dims);
  if (part.rank() == 0) output.partial = joined_partials(context, context.size());
  return {output};
}

Arrays pack_kernel(const KernelContext& context) {
  const int64_t axis = resolve_axis(context.attrs.get<int64_t>("axis"), context.inputs[0].rank() + 1);
  return interleave(context.inputs, axis, context.allocate());
}

/// The reverse of `interleave`.
Arrays deal_out(const KernelContext& context, const Array& whole, int64_t given_axis) {
  Arrays parts;
  for (size_t port = 0; port < context.outputs.size(); ++port) parts.push_back(context.allocate(port));
  const int64_t rows = whole.size() > 0 ? count_between(whole.dims(), 0, resolve_axis(given_axis, whole.rank())) : 0;
  int64_t offset = 0;
  for (int64_t row = 0; row < rows; ++row) {
    for (Array& part : parts) {
      const int64_t length = part.size() / rows;
      copy_run(part, row * length, whole, offset, length);
      offset += length;
    }
  }
  return parts;
}

int64_t part_count(const ShapeContext& context, std::string_view attr, int64_t fewest) {
  constexpr int64_t kMostParts = 1 << 20;
  const int64_t count = context.attrs.get<int64_t>(attr);
  require(count >= fewest && count <= kMostParts, "a tensor cannot be cut into {} parts", count);
  return count;
}

ValueInfos unpack_shape(const ShapeContext& context) {
  const int64_t count = part_count(context, "num", 0);
  Shape part = context.shape(0);
  if (part.has_rank()) {
    Dims dims = part.dims();
    const int64_t axis = resolve_axis(context.attrs.get<int64_t>("axis"), part.rank());
    merge_dims(dims[axis], count);
    dims.erase(dims.begin() + axis);
    part = dims;
  }
  ValueInfos outputs(count, part);
  const auto known = part.rank() == 0 && !context.is_running() ? context.partial(0) : std::nullopt;
  for (size_t port = 0; known && port < outputs.size(); ++port) outputs[port].partial = {(*known)[port]};
  return outputs;
}

ValueInfos parts_of(const Shape& whole, std::optional<int64_t> axis, const Dims& sizes) {
  ValueInfos outputs;
  for (const int64_t size : sizes) {
    Dims dims = whole.dims();
    if (axis && whole.has_rank()) dims[resolve_axis(*axis, whole.rank())] = size;
    outputs.emplace_back(!whole.has_rank() ? whole : (axis ? Shape(dims) : Shape::of_rank(whole.rank())));
  }
  return outputs;
}

ValueInfos split_shape(const ShapeContext& context) {
  const int64_t count = part_count(context, "num_split", 1);
  const auto axis = context.integer(0);
  const int64_t total = axis ? context.shape(1).dim(*axis) : kNone;
  require(total == kNone || total % count == 0, "{} cannot be split evenly into {} parts", total, count);
  return parts_of(context.shape(1), axis, Dims(count, total == kNone ? kNone : total / count));
}

ValueInfos split_sizes_shape(const ShapeContext& context) {
  const int64_t count = part_count(context, "num_split", 1);
  const auto axis = context.integer(2);
  auto sizes = context.integers(1);
  if (!sizes) return parts_of(context.shape(0), axis, Dims(count, kNone));

  const int64_t total = axis ? context.shape(0).dim(*axis) : kNone;
  const auto open_count = std::ranges::count(*sizes, kNone);
  require(std::ssize(*sizes) == count && open_count <= 1, "it needs {} sizes, of which one may be -1", count);
  int64_t used = 0;
  for (const int64_t size : *sizes) {
    require(size >= kNone, "a size cannot be {}", size);
    used = add_dims(used, std::max<int64_t>(size, 0));
  }
  require(total == kNone || (open_count == 1 ? used <= total : used == total), "the sizes do not add up to {}", total);
  if (total != kNone) std::ranges::replace(*sizes, kNone, total - used);
  return parts_of(context.shape(0), axis, *sizes);
}

/// Where each of the concatenated parts begins.
Arrays concat_offset_kernel(const KernelContext& context) {
  const int64_t rank = context.inputs[1].size();
  const int64_t axis = resolve_axis(context.inputs[0].to_integers()[0], rank);
  Arrays offsets;
  const Dims first = context.inputs[1].to_integers();
  Dims offset(rank);
  for (const Array& dims : context.inputs.subspan(1)) {
    Dims part = dims.to_integers();
    const int64_t length = std::exchange(part[axis], first[axis]);
    require(part == first, "the shapes must be equal but for axis {}", axis);
    offsets.push_back(Array::of(offset).converted(dims.dtype()));
    offset[axis] = add_dims(offset[axis], length);
  }
  return offsets;
}

ValueInfos concat_offset_shape(const ShapeContext& context) {
  context.with_rank(0, 0);
  Shape shape = Shape::of_rank(1);
  for (size_t input = 1; input < context.size(); ++input) shape = merge_shapes(shape, context.shape(input));
  ValueInfos outputs(context.size() - 1, shape);
  return outputs;
}

Tensors concat_gradient(const GradientContext& context) {
  const Tensors parts(context.inputs.begin(), context.inputs.end() - 1);
  const Tensor axis = context.inputs.back() % rank_of(parts[0]);
  Tensors shapes;
  for (size_t index = 0; index < parts.size(); ++index) {
    shapes.push_back(shape_of(parts[index]));
    if (parts[index].shape().is_fully_defined()) continue;
    shapes = apply_op("ShapeN", {parts}).outputs;
    break;
  }
  const Tensors offsets = apply_op("ConcatOffset", {axis, shapes}).outputs;
  Tensors pieces;
  for (size_t index = 0; index < parts.size(); ++index) {
    pieces.push_back(op("Slice", {context.gradient(), offsets[index], shapes[index]}));
  }
  return pieces;
}

Tensors pack_gradient(const GradientContext& context) {
  return unstack(context.gradient(), std::ssize(context.inputs), context.attrs.get<int64_t>("axis"));
}

Tensors unpack_gradient(const GradientContext& context) {
  return {stack(context.gradients, context.attrs.get<int64_t>("axis"))};
}

Tensor rejoined(const GradientContext& context, const Tensor& axis) {
  return concat({context.gradients.begin(), context.gradients.end()}, axis);
}

}  // namespace

void register_joining_ops(OpRegistry& ops) {
  ops["ConcatV2"] = {concat_shape, concat_kernel, concat_gradient};
  ops["ConcatOffset"] = {concat_offset_shape, concat_offset_kernel};
  ops["Pack"] = {pack_shape, pack_kernel, pack_gradient};
  ops["Unpack"] = {unpack_shape,
                   [](const KernelContext& context) {
                     return deal_out(context, context.inputs[0], context.attrs.get<int64_t>("axis"));
                   },
                   unpack_gradient};
  ops["Split"] = {split_shape,
                  [](const KernelContext& context) {
                    return deal_out(context, context.inputs[1], context.inputs[0].to_integers()[0]);
                  },
                  [](const GradientContext& context) {
                    return Tensors{Tensor(), rejoined(context, context.inputs[0])};
                  }};
  ops["SplitV"] = {split_sizes_shape,
                   [](const KernelContext& context) {
                     return deal_out(context, context.inputs[0], context.inputs[2].to_integers()[0]);
                   },
                   [](const GradientContext& context) { return Tensors{rejoined(context, context.inputs[2])}; }};
}

Tensor concat(const std::vector<Operand>& parts, const Operand& axis, Name name) {
  if (name.empty()) name = "concat";
  if (parts.size() != 1) return op("ConcatV2", {Operand::list(parts), axis}, {}, name);
  const NameScope scope(name, name);
  convert(axis, {.dtype = DType::kInt32, .name = "concat_dim"});
  return op("Identity", {parts[0]}, {}, name);
}

Tensor stack(const Operand& parts, int64_t axis, Name name) {
  if (name.empty()) name = "stack";
  if (axis == 0 || !parts.is_list()) return convert(parts, {.name = name});
  if (parts.items().empty()) fail(ErrorKind::kValue, "There is nothing to stack");
  // TensorFlow converts the first part once more than it needs to, and the graph shows it.
  const int rank = convert(parts.items()[0], {.name = name}).shape().rank();
  if (rank >= 0 && (axis < -rank - 1 || axis > rank))
    fail(ErrorKind::kValue, "Axis {} is out of range for rank {}", axis, rank + 1);
  return op("Pack", {parts}, Attrs().set("axis", axis), name);
}

Tensors unstack(const Operand& x, std::optional<int64_t> count, int64_t axis, Name name) {
  const Operand whole = count ? x : convert(x);
  if (!count) count = whole.shape().dim(axis);
  if (*count == kNone) {
    fail(ErrorKind::kValue, "Cannot infer how many parts axis {} of shape {} has; pass `num`", axis,
         whole.shape().to_string());
  }
  return apply_op("Unpack", {whole}, Attrs().set("num", *count).set("axis", axis), name.empty() ? "unstack" : name)
      .outputs;
}

Tensors split(const Operand& x, const Operand& count_or_sizes, const Operand& axis, Name name) {
  if (name.empty()) name = "split";
  if (count_or_sizes.is_literal() && count_or_sizes.literal().rank() == 0) {
    return apply_op("Split", {axis, x}, Attrs().set("num_split", count_or_sizes.literal().to_integers()[0]), name)
        .outputs;
  }
  const Tensor sizes = convert(count_or_sizes);
  if (sizes.shape().rank() != 1 || sizes.shape().dim(0) == kNone) {
    fail(ErrorKind::kValue, "The sizes must be a vector of known length, not of shape {}", sizes.shape().to_string());
  }
  return apply_op("SplitV", {x, sizes, axis}, Attrs().set("num_split", sizes.shape().dim(0)), name).outputs;
}

}  // namespace tracescope::inline engine
