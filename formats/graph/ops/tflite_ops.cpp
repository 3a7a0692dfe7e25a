// What TensorFlow Lite's ops mean. Those that work on elements, sizes and indices are here.

#include "formats/graph/ops/tflite_ops.h"

#include "formats/graph/scope_names.h"
#include "formats/system/text.h"

namespace tracescope::lite {

void note_activation(OpContext& context) {
  const std::string_view fused = context.text("fused_activation_function");
  if (fused != "NONE") context.meaning.activation = lowercased(fused);
}

int64_t integer_at(const OpContext& context, size_t input, int64_t place) {
  const auto& values = context.input(input).integers;
  return values && place >= 0 && place < std::ssize(*values) ? (*values)[place] : kOpenInteger;
}

namespace {

void keep_shape(OpContext& context) { context.give(context.shape()); }

void activate(OpContext& context) {
  context.meaning.activation = context.op == "LOGISTIC" ? "sigmoid" : lowercased(context.op);
  if (context.op == "PRELU") context.meaning.operands = {{1, WeightRole::kOther}};
  keep_shape(context);
}

template <Arithmetic how>
void elementwise(OpContext& context) {
  note_activation(context);
  if (how == Arithmetic::kAdd) context.meaning.operands = {{0, WeightRole::kBias}, {1, WeightRole::kBias}};
  if (how == Arithmetic::kMultiply) context.meaning.operands = {{0, WeightRole::kScale}, {1, WeightRole::kScale}};
  give(context, combined(how, context.input(0), context.input(1)));
}

template <Arithmetic how>
void reduce(OpContext& context) {
  const Shape& image = context.shape();
  const Shape& result = context.output().type.shape;
  const bool keeps_axes = context.integer("keep_dims", 0) != 0;
  // That is how a global pooling is converted.
  if (image.rank() > 2 && result.rank() == (keeps_axes ? image.rank() : 2) && result.dim(-1) == image.dim(-1) &&
      Shape(dims_between(result, 1, -1)).element_count() == 1 && is_one_of(context.op, {"MEAN", "REDUCE_MAX"})) {
    context.meaning.op_class = OpClass::kPooling;
    context.meaning.variant = context.op == "MEAN" ? "global average" : "global max";
  }
  give(context, reduced(context.input(0), known_integers(context.input(1)), keeps_axes, how));
}

void reshape(OpContext& context) {
  if (context.shape(1).rank() == 1 || context.attrs.find("new_shape") == nullptr)
    return give(context, reshaped(context.input(0), context.input(1)));
  const Dims sizes = context.attrs.list<int64_t>("new_shape");
  // Early converters wrote a scalar's shape as one zero.
  give(context, reshaped(context.input(0), integer_list(sizes == Dims{0} ? Dims() : sizes)));
}

void slice(OpContext& context) {
  TensorFact part = context.input(0);
  for (int axis = 0; axis < context.shape().rank(); ++axis) {
    const int64_t start = integer_at(context, 1, axis);
    const int64_t size = integer_at(context, 2, axis);
    const int64_t end = size_sum({start, size});
    part = sliced(part, axis, start, size == -1 ? kFarBound : end < 0 ? kOpenInteger : end);
    if (size >= 0) part.type.shape = with_size(part.type.shape, axis, size);
  }
  give(context, part);
}

void strided_slice(OpContext& context) {
  const int64_t count = context.shape(1).dim(0);
  if (!context.shape().has_rank() || count < 0 || count > 31) return;
  TensorFact part = context.input(0);
  int64_t axis = 0;
  for (int64_t place = 0; place < count; ++place) {
    const auto is_set = [&](std::string_view mask, int64_t bit) { return (context.integer(mask, 0) >> bit & 1) != 0; };
    const int64_t start = integer_at(context, 1, place);
    const int64_t step = integer_at(context, 3, place);
    int64_t end = integer_at(context, 2, place);
    if (context.integer("offset", 0) != 0)
      end = known_integer(combined(Arithmetic::kAdd, integer_list({start}), integer_list({end})));
    if (is_set("ellipsis_mask", place)) {
      axis = part.type.shape.rank();
      for (int64_t later = place + 1; later < count; ++later) axis -= is_set("new_axis_mask", later) ? 0 : 1;
    } else if (is_set("new_axis_mask", place)) {
      part = unsqueezed(part, Dims{axis++});
    } else if (is_set("shrink_axis_mask", place)) {
      part = gathered(part, {{DType::kInt64, Shape()}, Dims{is_set("begin_mask", place) ? 0 : start}}, axis);
    } else {
      const int64_t far = step < 0 ? -kFarBound : kFarBound;
      part =
          sliced(part, axis++, is_set("begin_mask", place) ? -far : start, is_set("end_mask", place) ? far : end, step);
    }
  }
  give(context, part);
}

void give_parts(OpContext& context, const TensorFact& whole, int64_t axis, const Dims& sizes, bool drops_axis = false) {
  if (axis == kOpenInteger) return;
  const TensorFacts parts = split_into(whole, axis, sizes);
  for (size_t port = 0; port < parts.size(); ++port)
    give(context, drops_axis ? squeezed(parts[port], Dims{axis}) : parts[port], port);
}

void split_evenly(OpContext& context) {
  const int64_t axis = known_integer(context.input(0));
  const int64_t size =
      axis == kOpenInteger ? kNone : size_quotient(context.shape(1).dim(axis), std::ssize(context.outputs));
  give_parts(context, context.input(1), axis, Dims(context.outputs.size(), size < 0 ? kOpenInteger : size));
}

void split_unevenly(OpContext& context) {
  give_parts(context, context.input(0), known_integer(context.input(2)),
             context.input(1).integers.value_or(Dims(context.outputs.size(), kOpenInteger)));
}

void pad(OpContext& context) {
  Shape shape = context.shape();
  for (int64_t axis = 0; axis < shape.rank(); ++axis)
    shape = padded(shape, axis, integer_at(context, 1, 2 * axis), integer_at(context, 1, 2 * axis + 1));
  context.give(shape);
}

void move_blocks_of_batch(OpContext& context) {
  const bool to_batch = context.op == "SPACE_TO_BATCH_ND";
  const auto negated = [](int64_t amount) { return amount < 0 ? kOpenInteger : -amount; };
  Shape shape = context.shape();
  if (context.shape(1).dim(0) < 0) return;
  for (int64_t axis = 1; axis <= std::min<int64_t>(context.shape(1).dim(0), shape.rank()); ++axis) {
    const int64_t block = integer_at(context, 1, axis - 1);
    const int64_t before = integer_at(context, 2, 2 * axis - 2);
    const int64_t after = integer_at(context, 2, 2 * axis - 1);
    shape = with_size(shape, 0, to_batch ? size_product({shape.dim(0), block}) : size_quotient(shape.dim(0), block));
    shape = to_batch ? with_size(shape, axis, size_quotient(padded(shape, axis, before, after).dim(axis), block))
                     : padded(with_size(shape, axis, size_product({shape.dim(axis), block})), axis, negated(before),
                              negated(after));
  }
  context.give(shape);
}

void move_blocks_of_depth(OpContext& context) {
  const Shape& image = context.shape();
  const int64_t block = context.integer("block_size", kNone);
  const auto scaled = [&](int64_t size, int64_t factor, bool is_depth) {
    return is_depth == (context.op == "SPACE_TO_DEPTH") ? size_product({size, factor}) : size_quotient(size, factor);
  };
  context.give({image.dim(0), scaled(image.dim(1), block, false), scaled(image.dim(2), block, false),
                scaled(image.dim(3), size_product({block, block}), true)});
}

void resize(OpContext& context) {
  context.meaning.variant = context.op == "RESIZE_BILINEAR" ? "bilinear" : "nearest";
  const Shape sizes = shape_from(context.input(1));
  context.give({context.shape().dim(0), sizes.dim(0), sizes.dim(1), context.shape().dim(3)});
}

void look_up(OpContext& context, size_t table, size_t indices) {
  if (context.input(table).is_weight && context.shape(table).rank() == 2 && context.integer("axis", 0) == 0) {
    context.meaning.op_class = OpClass::kEmbedding;
    context.meaning.units = context.shape(table).dim(1);
    context.meaning.operands = {{table, WeightRole::kEmbeddings}};
  }
  give(context, gathered(context.input(table), context.input(indices), context.integer("axis", 0),
                         context.integer("batch_dims", 0)));
}

void one_hot(OpContext& context) {
  const int64_t axis = context.integer("axis", -1);
  context.give(with_size(unsqueezed(context.input(0), Dims{axis}).type.shape, axis, known_integer(context.input(1))));
}

void top_k(OpContext& context) {
  for (const size_t port : {0, 1}) context.give(with_size(context.shape(), -1, known_integer(context.input(1))), port);
}

void reduce_unsorted_segments(OpContext& context) {
  if (!context.shape().has_rank() || context.shape(1).rank() < 1) return;
  context.give(
      with_size(dims_between(context.shape(), context.shape(1).rank() - 1), 0, known_integer(context.input(2))));
}

void broadcast_sizes(OpContext& context) {
  give(context, sizes_of(broadcast_shape(shape_from(context.input(0)), shape_from(context.input(1)))));
}

void real_fourier_transform(OpContext& context) {
  const Shape lengths = shape_from(context.input(1));
  context.give(
      with_size(with_size(context.shape(), -2, lengths.dim(0)), -1, size_sum({size_quotient(lengths.dim(1), 2), 1})));
}

void give_scalar(OpContext& context, int64_t value) {
  give(context, {{DType::kInt32, Shape()}, Dims{value < 0 ? kOpenInteger : value}});
}

template <size_t input>
void take_sizes_from(OpContext& context) {
  context.give(shape_from(context.input(input)));
}

void fill(OpContext& context) { give(context, broadcast_with(context.input(1), shape_from(context.input(0)))); }

void list_arithmetic(OpTable& table) {
  using enum Arithmetic;
  const auto add = [&](OpRule rule, std::string_view ops) { table.add(OpClass::kArithmetic, rule, ops); };
  add(elementwise<kAdd>, "ADD STABLEHLO_ADD FlexAddV2");
  add(elementwise<kSubtract>, "SUB STABLEHLO_SUBTRACT FlexSub");
  add(elementwise<kMultiply>, "MUL STABLEHLO_MULTIPLY FlexMul");
  add(elementwise<kDivide>, "DIV STABLEHLO_DIVIDE FlexRealDiv");
  add(elementwise<kFloorDivide>, "FLOOR_DIV");
  add(elementwise<kFloorModulo>, "FLOOR_MOD");
  add(elementwise<kMinimum>, "MINIMUM STABLEHLO_MINIMUM");
  add(elementwise<kMaximum>, "MAXIMUM STABLEHLO_MAXIMUM");
  add(elementwise<kEqual>, "EQUAL");
  add(elementwise<kNotEqual>, "NOT_EQUAL");
  add(elementwise<kLess>, "LESS");
  add(elementwise<kLessEqual>, "LESS_EQUAL");
  add(elementwise<kGreater>, "GREATER");
  add(elementwise<kGreaterEqual>, "GREATER_EQUAL");
  add(elementwise<kAnd>, "LOGICAL_AND");
  add(elementwise<kOr>, "LOGICAL_OR");
  add(elementwise<kOther>,
      "POW SQUARED_DIFFERENCE ATAN2 BITWISE_XOR RIGHT_SHIFT STABLEHLO_AND STABLEHLO_OR STABLEHLO_POWER "
      "STABLEHLO_REMAINDER STABLEHLO_COMPARE STABLEHLO_SHIFT_LEFT");
  add(keep_shape,
      "ABS ADD_N CEIL COMPLEX_ABS COS CUMSUM EXP FLOOR IMAG LOG LOGICAL_NOT REAL ROUND RSQRT SIGN SIN SQRT SQUARE "
      "STABLEHLO_ABS STABLEHLO_CBRT STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG "
      "STABLEHLO_NEGATE STABLEHLO_RSQRT STABLEHLO_LOGISTIC STABLEHLO_TANH FlexErf FlexErfc");
  add([](OpContext& c) { give(c, combined(kSubtract, {{DType::kInt64, Shape()}, Dims{0}}, c.input(0))); }, "NEG");
  add([](OpContext& c) { give(c, selected(c.input(0), c.input(1), c.input(2))); }, "SELECT_V2");
  add([](OpContext& c) { c.give(c.shape(1)); }, "SELECT STABLEHLO_SELECT STABLEHLO_CLAMP");
  add(real_fourier_transform, "RFFT2D");
  table.add(OpClass::kReduction, reduce<kAdd>, "SUM");
  table.add(OpClass::kReduction, reduce<kMultiply>, "REDUCE_PROD");
  table.add(OpClass::kReduction, reduce<kMinimum>, "REDUCE_MIN REDUCE_ALL");
  table.add(OpClass::kReduction, reduce<kMaximum>, "REDUCE_MAX REDUCE_ANY");
  table.add(OpClass::kReduction, reduce<kOther>, "MEAN ARG_MAX ARG_MIN");
}

void list_moves(OpTable& table) {
  using enum OpClass;
  table.add(kReshape, reshape, "RESHAPE");
  table.add(
      kReshape, [](OpContext& c) { give(c, converted(c.input(0), c.output().type.dtype)); }, "CAST STABLEHLO_CONVERT");
  table.add(
      kReshape, [](OpContext& c) { give(c, transposed(c.input(0), known_integers(c.input(1)))); }, "TRANSPOSE");
  table.add(
      kReshape, [](OpContext& c) { give(c, squeezed(c.input(0), c.attrs.list<int64_t>("squeeze_dims"))); }, "SQUEEZE");
  table.add(
      kReshape, [](OpContext& c) { give(c, unsqueezed(c.input(0), known_integers(c.input(1)))); }, "EXPAND_DIMS");
  table.add(kReshape, move_blocks_of_batch, "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND");
  table.add(kReshape, move_blocks_of_depth, "SPACE_TO_DEPTH DEPTH_TO_SPACE");
  table.add(kReshape, keep_shape, "REVERSE_V2 REVERSE_SEQUENCE DENSIFY");
  table.add(
      kConcat, [](OpContext& c) { give(c, concatenated(c.inputs, c.integer("axis", 0))); }, "CONCATENATION");
  table.add(
      kConcat, [](OpContext& c) { give(c, stacked(c.inputs, c.integer("axis", 0))); }, "PACK");
  table.add(kPad, pad, "PAD PADV2 MIRROR_PAD");
  table.add(kResize, resize, "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR");
  table.add(
      kEmbedding, [](OpContext& c) { look_up(c, 1, 0); }, "EMBEDDING_LOOKUP");
  const auto add = [&](OpRule rule, std::string_view ops) { table.add(kIndexing, rule, ops); };
  add(slice, "SLICE");
  add(strided_slice, "STRIDED_SLICE FlexStridedSlice");
  add(split_evenly, "SPLIT");
  add(split_unevenly, "SPLIT_V");
  add([](OpContext& c) { give_parts(c, c.input(0), c.integer("axis", 0), Dims(c.outputs.size(), 1), true); }, "UNPACK");
  add([](OpContext& c) { look_up(c, 0, 1); }, "GATHER");
  add([](OpContext& c) { c.give(gathered_nd(c.shape(0), c.shape(1))); }, "GATHER_ND");
  add([](OpContext& c) { give(c, tiled(c.input(0), c.input(1))); }, "TILE");
  add([](OpContext& c) { give(c, broadcast_with(c.input(0), shape_from(c.input(1)))); }, "BROADCAST_TO");
  add([](OpContext& c) { c.give({kNone, c.shape().rank()}); }, "WHERE");
  add([](OpContext& c) { c.give(c.shape(), 1); }, "UNIQUE");
  add([](OpContext& c) { c.give(with_size(unsqueezed(c.input(0), Dims{-1}).type.shape, -1, c.shape().dim(-1))); },
      "MATRIX_DIAG");
  add(one_hot, "ONE_HOT");
  add(top_k, "TOPK_V2");
  add(take_sizes_from<1>, "SPARSE_TO_DENSE");
  add(take_sizes_from<2>, "SCATTER_ND");
  add(keep_shape,
      "DYNAMIC_UPDATE_SLICE MATRIX_SET_DIAG STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_SCATTER STABLEHLO_SORT");
}

void list_other_ops(OpTable& table) {
  using enum OpClass;
  table.add(
      kActivation, activate,
      "RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 LEAKY_RELU PRELU ELU GELU HARD_SWISH LOGISTIC TANH SOFTMAX LOG_SOFTMAX");
  table.add(kNormalization, keep_shape, "L2_NORMALIZATION LOCAL_RESPONSE_NORMALIZATION");
  table.add(kQuantize, keep_shape, "QUANTIZE DEQUANTIZE FAKE_QUANT");
  table.mark(&OpTraits::prepares_constant, "DEQUANTIZE DENSIFY");
  table.add(
      kReduction, [](OpContext& c) { c.give(with_size(c.shape(), 0, kNone)); }, "SEGMENT_SUM");
  table.add(kReduction, reduce_unsorted_segments,
            "UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN");
  table.add(
      kShape, [](OpContext& c) { give(c, sizes_of(c.shape())); }, "SHAPE");
  table.add(
      kShape, [](OpContext& c) { give_scalar(c, c.shape().rank()); }, "RANK");
  table.add(
      kShape, [](OpContext& c) { give_scalar(c, c.shape().element_count()); }, "FlexSize");
  table.add(kShape, broadcast_sizes, "BROADCAST_ARGS");
  table.add(kConstant, fill, "FILL");
  table.add(kConstant, keep_shape, "ZEROS_LIKE");
  table.add(
      kConstant, [](OpContext& c) { give(c, range_of(c.input(0), c.input(1), c.input(2))); }, "RANGE");
  table.add(kRandom, take_sizes_from<0>, "RANDOM_UNIFORM RANDOM_STANDARD_NORMAL");
  table.add(
      kRandom, [](OpContext& c) { c.give(with_size(c.shape(), 1, known_integer(c.input(1)))); }, "MULTINOMIAL");
  table.add(kLookup, keep_shape, "BUCKETIZE");
  table.add(
      kLookup, [](OpContext& c) { c.give(c.shape(1)); }, "HASHTABLE_FIND");

  // These multiply nothing, and have the shapes that the file stores. Their bodies work on single elements.
  const OpRule as_stored = [](OpContext&) {};
  table.add(kReduction, as_stored, "REDUCE_WINDOW STABLEHLO_REDUCE STABLEHLO_REDUCE_WINDOW");
  table.add(kLookup, nullptr, "HASHTABLE HASHTABLE_IMPORT HASHTABLE_SIZE HASHTABLE_LOOKUP LSH_PROJECTION SKIP_GRAM");
  table.add(kEmbedding, nullptr, "EMBEDDING_LOOKUP_SPARSE CONCAT_EMBEDDINGS");
  table.add(kIndexing, nullptr,
            "NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 STABLEHLO_BROADCAST_IN_DIM STABLEHLO_SLICE "
            "STABLEHLO_DYNAMIC_SLICE STABLEHLO_GATHER");
  table.add(kReshape, nullptr, "BITCAST STABLEHLO_RESHAPE STABLEHLO_TRANSPOSE");
  table.add(kConcat, nullptr, "STABLEHLO_CONCATENATE");
  table.add(kPad, nullptr, "DILATE STABLEHLO_PAD");
  table.add(kConstant, nullptr, "STABLEHLO_IOTA");
  table.add(kRandom, nullptr, "STABLEHLO_RNG_BIT_GENERATOR");
}

}  // namespace
}  // namespace tracescope::lite

void tracescope::list_tflite_ops(OpTable& table) {
  lite::list_arithmetic(table);
  lite::list_moves(table);
  lite::list_other_ops(table);
  lite::list_layers(table);
  lite::list_control_flow(table);
}
