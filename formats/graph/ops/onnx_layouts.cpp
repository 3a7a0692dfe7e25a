// ONNX's ops that measure tensors, or pick and rearrange their elements.

#include "formats/graph/ops/onnx_rules.h"

namespace tracescope::onnx_rules {
namespace {

void measure(OpContext& context) {
  const Shape& shape = context.shape();
  const Dims sizes = dims_between(shape, context.integer("start", 0), context.integer("end", kFarBound));
  give(context, sizes_of(shape.has_rank() ? Shape(sizes) : shape));
}

void count_elements(OpContext& context) {
  const int64_t count = context.shape().element_count();
  give(context, {{DType::kInt64, Shape()}, Dims{count < 0 || count == kFarBound ? kOpenInteger : count}});
}

void fill(OpContext& context) {
  const auto* stored = context.attrs.find_as<StoredTensor>("value");
  TensorFact value{{stored != nullptr ? stored->type().dtype : DType::kFloat32, Shape()}};
  if (stored != nullptr && stored->type().shape.element_count() == 1 && is_integer(value.type.dtype))
    value.integers = stored->load().to_integers();
  give(context, broadcast_with(value, shape_from(context.input(0))));
}

void count_up(OpContext& context) { give(context, range_of(context.input(0), context.input(1), context.input(2))); }

void reshape(OpContext& context) {
  give(context, reshaped(context.input(0), list_in(context, "shape", 1), context.integer("allowzero", 0) == 0));
}

void flatten(OpContext& context) {
  const Shape& shape = context.shape();
  const int64_t axis = context.integer("axis", 1);
  const auto count = [&](int64_t first, int64_t last) {
    return shape.has_rank() ? Shape(dims_between(shape, first, last)).element_count() : kNone;
  };
  give(context, reshaped(context.input(0), sizes_of({count(0, axis), count(axis, kFarBound)})));
}

void transpose(OpContext& context) {
  give(context, transposed(context.input(0), known_integers(list_in(context, "perm"))));
}

void squeeze(OpContext& context) {
  give(context, squeezed(context.input(0), known_integers(list_in(context, "axes", 1))));
}

void unsqueeze(OpContext& context) {
  give(context, unsqueezed(context.input(0), known_integers(list_in(context, "axes", 1))));
}

void concatenate(OpContext& context) { give(context, concatenated(context.inputs, context.integer("axis", 1))); }

void concatenate_quantised(OpContext& context) {
  TensorFacts parts;
  for (size_t index = 2; index < context.inputs.size(); index += 3) parts.push_back({context.input(index).type});
  give(context, concatenated(parts, context.integer("axis", 1)));
}

void split_up(OpContext& context) {
  const int64_t axis = context.integer("axis", 0);
  const int64_t share = size_quotient(context.shape().dim(axis), std::ssize(context.outputs), true);
  const TensorFact listed = list_in(context, "split", 1);
  Dims sizes = context.attrs.list<int64_t>("split");
  for (size_t port = sizes.size(); port < context.outputs.size(); ++port)
    sizes.push_back(element(listed, port, share < 0 ? kOpenInteger : port + 1 < context.outputs.size() ? share : -1));
  const TensorFacts parts = split_into(context.input(0), axis, sizes);
  for (size_t port = 0; port < parts.size(); ++port) give(context, parts[port], port);
}

void slice(OpContext& context) {
  const TensorFact starts = list_in(context, "starts", 1);
  const TensorFact ends = list_in(context, "ends", 2);
  const TensorFact steps = list_in(context, "steps", 4);
  const auto axes = axes_or_all(list_in(context, "axes", 3), starts.type.shape.element_count());
  if (!axes) return give(context, reduced(context.input(0), std::nullopt, true));
  TensorFact result = context.input(0);
  for (size_t index = 0; index < axes->size(); ++index)
    result = sliced(result, (*axes)[index], element(starts, index), element(ends, index), element(steps, index, 1));
  give(context, result);
}

void gather(OpContext& context) {
  const int64_t axis = context.integer("axis", context.integer("gather_axis", 0));
  TensorFact result = gathered(context.input(0), context.input(1), axis);
  if (context.input(0).is_weight && context.shape().rank() == 2 && axis == 0) {
    context.meaning.op_class = OpClass::kEmbedding;
    context.meaning.units = std::max<int64_t>(context.shape().dim(1), 0);
    note_operands(context, 0, {WeightRole::kEmbeddings});
  }
  if (context.op == "GatherBlockQuantized") {
    const int64_t per_element = result.type.dtype == DType::kUInt8 ? size_quotient(8, context.integer("bits", 4)) : 1;
    const int64_t width = size_product({result.type.shape.dim(-1), per_element});
    result = {{context.input(2).type.dtype, with_size(result.type.shape, -1, width)}};
  }
  give(context, result);
}

void gather_elements(OpContext& context) { give_like(context, context.shape(1)); }

void gather_slices(OpContext& context) {
  give_like(context, gathered_nd(context.shape(), context.shape(1), context.integer("batch_dims", 0)));
}

void expand(OpContext& context) { give(context, broadcast_with(context.input(0), shape_from(context.input(1)))); }

void tile(OpContext& context) {
  // Version 1 repeats along one axis, which a third input names.
  give(context, tiled(context.input(0), context.input(2).is_given ? TensorFact() : context.input(1)));
}

void pad(OpContext& context) {
  const TensorFact amounts = list_in(context, context.attrs.find("paddings") != nullptr ? "paddings" : "pads", 1);
  const auto axes = axes_or_all(list_in(context, "axes", 3), context.shape().rank());
  if (!axes) return give(context, reduced(context.input(0), std::nullopt, true));
  Shape shape = context.shape();
  for (size_t index = 0; index < axes->size(); ++index)
    shape = padded(shape, (*axes)[index], element(amounts, index), element(amounts, index + axes->size()));
  give_like(context, shape);
}

void encode_one_hot(OpContext& context) {
  const int64_t axis = context.integer("axis", -1);
  const int64_t depth = known_integer(converted(context.input(1), DType::kInt64));
  const Shape shape = with_size(unsqueezed(context.input(0), Dims{axis}).type.shape, axis, depth);
  give(context, {{context.input(2).type.dtype, shape}});
}

Shape with_open_axis(const OpContext& context) {
  if (context.attrs.find("axis") == nullptr) return {kNone};
  return with_size(context.shape(), context.integer("axis", 0), kNone);
}

void keep_some(OpContext& context) {
  give_like(context, with_open_axis(context));
  for (size_t port = 1; port < context.outputs.size(); ++port) give(context, {{DType::kInt64, Dims{kNone}}}, port);
}

void find_nonzero(OpContext& context) {
  give(context, {{DType::kInt64, Dims{context.shape().rank() > 0 ? context.shape().rank() : kNone, kNone}}});
}

void suppress_boxes(OpContext& context) { give(context, {{DType::kInt64, Dims{kNone, 3}}}); }

}  // namespace

void list_layouts(OpTable& table) {
  table.add(OpClass::kShape, measure, "Shape");
  table.add(OpClass::kShape, count_elements, "Size");
  table.add(OpClass::kConstant, fill, "ConstantOfShape");
  table.add(OpClass::kConstant, count_up, "Range");
  table.add(OpClass::kReshape, reshape, "Reshape");
  table.add(OpClass::kReshape, flatten, "Flatten");
  table.add(OpClass::kReshape, transpose, "Transpose");
  table.add(OpClass::kReshape, squeeze, "Squeeze");
  table.add(OpClass::kReshape, unsqueeze, "Unsqueeze ExpandDims");
  table.add(OpClass::kConcat, concatenate, "Concat");
  table.add(OpClass::kConcat, concatenate_quantised, "QLinearConcat");
  table.add(OpClass::kPad, pad, "Pad");
  table.add(OpClass::kIndexing, split_up, "Split");
  table.add(OpClass::kIndexing, slice, "Slice DynamicSlice");
  table.add(OpClass::kIndexing, gather, "Gather GatherBlockQuantized");
  table.add(OpClass::kIndexing, gather_elements, "GatherElements");
  table.add(OpClass::kIndexing, gather_slices, "GatherND");
  table.add(OpClass::kIndexing, expand, "Expand");
  table.add(OpClass::kIndexing, tile, "Tile");
  table.add(OpClass::kIndexing, encode_one_hot, "OneHot");
  table.add(OpClass::kIndexing, keep_some, "Compress Unique");
  table.add(OpClass::kIndexing, find_nonzero, "NonZero");
  table.add(OpClass::kIndexing, suppress_boxes, "NonMaxSuppression");
  table.add(OpClass::kIndexing, nullptr,
            "ArrayFeatureExtractor Crop RelativePositionBias RemovePadding RestorePadding UnfoldTensor");
}

}  // namespace tracescope::onnx_rules
