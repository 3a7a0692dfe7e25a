// ONNX's ops on elements, and its reductions, normalisations and quantisation.

#include <array>
#include <cctype>
#include <cmath>

#include "formats/graph/ops/onnx_rules.h"

namespace tracescope::onnx_rules {
namespace {

using enum WeightRole;

std::string keras_activation(std::string_view op) {
  if (op.starts_with("QLinear")) op.remove_prefix(std::string_view("QLinear").size());
  if (op == "Swish") return "silu";
  if (op == "PRelu") return "prelu";
  if (op == "FastGelu" || op == "BiasGelu") return "gelu";
  std::string name;
  for (const unsigned char letter : op) {
    if (std::isupper(letter) != 0 && !name.empty()) name += '_';
    name += static_cast<char>(std::tolower(letter));
  }
  return name;
}

void keep_type(OpContext& context) { give_like(context, context.shape()); }
void keep_rank(OpContext& context) { give(context, reduced(context.input(0), std::nullopt, true)); }
void pass_on(OpContext& context) { context.output() = context.input(0); }

template <DType kDType>
void keep_shape(OpContext& context) {
  give(context, {{kDType, context.shape()}});
}

void activate(OpContext& context) {
  context.meaning.activation = keras_activation(context.op);
  if (context.meaning.activation == "gelu") note_operands(context, 1, {kBias});
  if (context.op == "PRelu") note_operands(context, 1, {kOther});
  const bool halves = context.op == "BiasSplitGelu";
  give_like(context, with_size(context.shape(), -1, size_quotient(context.shape().dim(-1), halves ? 2 : 1)));
}

void clip(OpContext& context) {
  const auto is_bound = [&](std::string_view name, size_t input, float wanted) {
    const auto* stated = context.attrs.find_as<float>(name);
    return stated != nullptr ? *stated == wanted : context.input(input).floats == std::vector{wanted};
  };
  context.meaning.activation = is_bound("min", 1, 0) && is_bound("max", 2, 6) ? "relu6" : "clip";
  TensorFact result = context.input(0);
  if (context.input(1).is_given) result = combined(Arithmetic::kMaximum, result, context.input(1));
  if (context.input(2).is_given) result = combined(Arithmetic::kMinimum, result, context.input(2));
  keep_type(context);
  context.output().integers = result.integers;
}

/// Exporters use these to compute sizes, so their values are followed.
void map_elements(OpContext& context) {
  TensorFact result = context.input(0);
  const std::string_view op = context.op;
  for (float& value : result.floats) {
    if (op == "Floor" || op == "Ceil") value = op == "Floor" ? std::floor(value) : std::ceil(value);
    if (op == "Neg" || op == "Abs") value = op == "Neg" ? -value : std::abs(value);
    if (op == "Sqrt" || op == "Round") value = op == "Sqrt" ? std::sqrt(value) : std::nearbyint(value);
  }
  for (int64_t& value : result.integers ? std::span(*result.integers) : std::span<int64_t>()) {
    if (value != kOpenInteger) value = op == "Not" ? value == 0 : op == "Neg" ? -value : std::abs(value);
  }
  give(context, result);
}

template <Arithmetic kHow>
void combine_inputs(OpContext& context) {
  TensorFact result = context.input(0);
  const bool truncates = kHow == Arithmetic::kFloorModulo && context.integer("fmod", 0) != 0;
  for (size_t index = 1; index < context.inputs.size(); ++index) {
    // Before version 7, the second input could be stretched along any axis.
    const TensorFact other = context.integer("broadcast", 0) != 0 ? TensorFact{{{}, Shape()}} : context.input(index);
    result = combined(truncates ? Arithmetic::kRemainder : kHow, result, other);
  }
  if (result.type.dtype == DType::kUInt8) result.integers.reset();
  give(context, result);
}

void combine_quantised(OpContext& context) { give_like(context, broadcast_shape(context.shape(), context.shape(3))); }

void choose(OpContext& context) {
  give(context, selected(context.input(0), context.input(1), context.input(context.op == "Where" ? 2 : 4)));
}

void cast(OpContext& context) {
  const DType dtype = dtype_in(context, "to", context.input(1).type.dtype);
  give(context, context.op == "BitCast" ? TensorFact{{dtype, context.shape()}} : converted(context.input(0), dtype));
}

void quantise(OpContext& context) {
  const DType implied = context.input(2).is_given ? context.input(2).type.dtype : DType::kUInt8;
  give(context, {{dtype_in(context, "output_dtype", implied), context.shape()}});
  give(context, {{DType::kFloat32, Shape()}}, 1);
  give(context, {{DType::kUInt8, Shape()}}, 2);
}

void dequantise(OpContext& context) {
  give(context, {{dtype_in(context, "output_dtype", context.input(1).type.dtype), context.shape()}});
}

void drop_out(OpContext& context) {
  keep_type(context);
  context.give(context.shape(), 1);
}

template <Arithmetic kHow>
void reduce(OpContext& context) {
  const TensorFact listed = list_in(context, "axes", context.op.starts_with("QLinear") ? SIZE_MAX : 1);
  const bool takes_all = context.integer("noop_with_empty_axes", 0) == 0;
  const bool keeps_axes = context.integer("keepdims", 1) != 0;
  if (takes_all && !keeps_axes && listed.type.shape == Shape{0}) give_like(context, Shape());
  const auto axes = axes_or_all(listed, takes_all ? context.shape().rank() : 0);
  give(context, reduced(context.input(0), axes, keeps_axes, kHow));
}

void find_extreme(OpContext& context) {
  const TensorFact indices{{DType::kInt64, context.shape()}};
  give(context, reduced(indices, Dims{context.integer("axis", 0)}, context.integer("keepdims", 1) != 0));
}

void take_top(OpContext& context) {
  const int64_t count = context.integer("k", known_integer(context.input(1)));
  const Shape shape = with_size(context.shape(), context.integer("axis", -1), count);
  give_like(context, shape);
  give(context, {{DType::kInt64, shape}}, 1);
}

void measure_loss(OpContext& context) {
  give_like(context, context.text("reduction") == "none" ? context.shape(1) : Shape());
  give_like(context, context.shape(), 1);
}

void take_determinant(OpContext& context) { give(context, reduced(context.input(0), Dims{-2, -1}, false)); }

void note_normalisation(OpContext& context, std::string_view variant, double usual_epsilon = 1e-5) {
  const auto* epsilon = context.attrs.find_as<float>("epsilon");
  context.meaning.variant = variant;
  context.meaning.epsilon = epsilon != nullptr ? *epsilon : usual_epsilon;
}

void normalise_channels(OpContext& context) {
  const bool is_batch = context.op.starts_with("Batch");
  note_normalisation(context, is_batch ? "batch" : context.op.starts_with("Instance") ? "instance" : "group");
  note_operands(context, 1, {kScale, kOffset});
  if (is_batch) note_operands(context, 3, {kMean, kVariance});
  context.meaning.groups = context.integer("num_groups", context.integer("groups", 0));
  if (context.integer("activation", 0) == 1) context.meaning.activation = "silu";
  keep_type(context);
  for (size_t port = 1; port < context.outputs.size(); ++port) give(context, {context.input(3).type}, port);
}

void normalise_layer(OpContext& context) {
  const bool skips = context.op.starts_with("Skip");
  const bool is_centred = context.op == "LayerNormalization" || context.op == "SkipLayerNormalization";
  note_normalisation(context, is_centred ? "layer" : "RMS", skips ? 1e-12 : 1e-5);
  note_operands(context, skips ? 2 : 1, {kScale, is_centred ? kOffset : kBias, kBias});
  keep_type(context);
  give_like(context, context.shape(), 3);
  Shape statistics = context.shape();
  for (int64_t axis = axis_among(context.integer("axis", -1), statistics.rank());
       axis_among(axis, statistics.rank()) >= 0; ++axis)
    statistics = with_size(statistics, axis, 1);
  for (const size_t port : {1, 2})
    give(context, {{dtype_in(context, "stash_type", DType::kFloat32), statistics}}, port);
}

void embed_and_normalise(OpContext& context) {
  note_normalisation(context, "", 1e-12);
  note_operands(context, 2, {kEmbeddings, kEmbeddings, kEmbeddings, kScale, kOffset});
  context.meaning.units = std::max<int64_t>(context.shape(2).dim(1), 0);
  const TensorFact result{{context.input(context.op.starts_with('Q') ? 8 : 2).type.dtype,
                           Dims{context.shape().dim(0), context.shape().dim(1), context.shape(2).dim(1)}}};
  give(context, result);
  give(context, {{DType::kInt32, Dims{context.shape().dim(0)}}}, 1);
  give(context, result, 2);
}

void draw(OpContext& context) {
  const bool has_model = context.input(0).is_given;
  const DType dtype = dtype_in(context, "dtype", has_model ? context.input(0).type.dtype : DType::kFloat32);
  give(context, {{dtype, has_model ? context.shape() : shape_from(list_in(context, "shape"))}});
}

void draw_classes(OpContext& context) {
  const Dims dims = {context.shape().dim(0), std::max(context.integer("sample_size", 1), kNone)};
  give(context, {{dtype_in(context, "dtype", DType::kInt32), dims}});
}

/// The size of a spectrum of that many samples.
int64_t bin_count(const OpContext& context, int64_t length, int64_t usual_onesided) {
  return context.integer("onesided", usual_onesided) != 0 ? size_sum({size_quotient(length, 2), 1})
                                                          : std::max(length, kNone);
}

void transform_signal(OpContext& context) {
  // The default axis changed with version 20, and the two agree only for a batch of plain signals.
  const int64_t usual_axis = context.shape().rank() == 3 ? 1 : kOpenInteger;
  const int64_t axis =
      context.input(2).is_given ? known_integer(context.input(2)) : context.integer("axis", usual_axis);
  if (axis == kOpenInteger || (context.integer("inverse", 0) != 0 && context.integer("onesided", 0) != 0))
    return keep_rank(context);
  const int64_t length = context.input(1).is_given ? known_integer(context.input(1)) : context.shape().dim(axis);
  give_like(context, with_size(with_size(context.shape(), axis, bin_count(context, length, 0)), -1, 2));
}

void transform_frames(OpContext& context) {
  const int64_t length = context.input(2).is_given ? context.shape(2).dim(0) : known_integer(context.input(3));
  const int64_t frames = window_count(context.shape().dim(1), length, known_integer(context.input(1)));
  give_like(context, {context.shape().dim(0), frames, bin_count(context, length, 1), 2});
}

void make_signal_table(OpContext& context) {
  Dims dims = {std::max(known_integer(context.input(0)), kNone)};
  if (context.op == "MelWeightMatrix")
    dims.insert(dims.begin(), bin_count(context, known_integer(context.input(1)), 1));
  give(context, {{dtype_in(context, "output_datatype", DType::kFloat32), dims}});
}

void list_arithmetic(OpTable& table) {
  using enum Arithmetic;
  const auto add = [&](OpRule rule, std::string_view ops) { table.add(OpClass::kArithmetic, rule, ops); };
  add(keep_type,
      "Acos Acosh Asin Asinh Atan Atanh BitwiseNot Cos Cosh CumProd CumSum Erf Exp Log Reciprocal Sign Sin Sinh Tan "
      "RotaryEmbedding BiasAdd Affine ImageScaler Scale Binarizer Imputer");
  add(map_elements, "Abs Ceil Floor Neg Not Round Sqrt");
  add(keep_shape<DType::kBool>, "IsInf IsNaN");
  add(combine_inputs<Arithmetic::kOther>,
      "Pow Mean BitShift BitwiseAnd BitwiseOr BitwiseXor ComplexMul ComplexMulConj");
  add(combine_inputs<kAdd>, "Add Sum");
  add(combine_inputs<kSubtract>, "Sub");
  add(combine_inputs<kMultiply>, "Mul");
  add(combine_inputs<kDivide>, "Div");
  add(combine_inputs<kFloorModulo>, "Mod");
  add(combine_inputs<kMinimum>, "Min");
  add(combine_inputs<kMaximum>, "Max");
  add(combine_inputs<kEqual>, "Equal");
  add(combine_inputs<kNotEqual>, "Xor");
  add(combine_inputs<kLess>, "Less");
  add(combine_inputs<kLessEqual>, "LessOrEqual");
  add(combine_inputs<kGreater>, "Greater");
  add(combine_inputs<kGreaterEqual>, "GreaterOrEqual");
  add(combine_inputs<kAnd>, "And");
  add(combine_inputs<kOr>, "Or");
  add(combine_quantised, "QLinearAdd QLinearMul");
  add(choose, "Where QLinearWhere");
  add(transform_signal, "DFT");
  add(transform_frames, "STFT");
  add(nullptr, "Rfft Irfft MulInteger Adagrad Adam Momentum");
  table.add(OpClass::kReduction, reduce<kAdd>, "ReduceSum");
  table.add(OpClass::kReduction, reduce<kMultiply>, "ReduceProd");
  table.add(OpClass::kReduction, reduce<kMinimum>, "ReduceMin");
  table.add(OpClass::kReduction, reduce<kMaximum>, "ReduceMax");
  table.add(OpClass::kReduction, reduce<Arithmetic::kOther>,
            "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare QLinearReduceMean");
  table.add(OpClass::kReduction, find_extreme, "ArgMax ArgMin");
  table.add(OpClass::kReduction, take_top, "TopK");
  table.add(OpClass::kReduction, take_determinant, "Det");
  table.add(OpClass::kReduction, measure_loss, "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss");
}

void list_elements(OpTable& table) {
  table.add(OpClass::kActivation, activate,
            "Celu Elu Gelu HardSigmoid HardSwish Hardmax LeakyRelu LogSoftmax Mish PRelu Relu Selu Shrink Sigmoid "
            "Softmax Softplus Softsign Swish Tanh ThresholdedRelu BiasGelu BiasSoftmax BiasSplitGelu FastGelu "
            "QuickGelu QLinearLeakyRelu QLinearSigmoid QLinearSoftmax ParametricSoftplus ScaledTanh");
  table.add(OpClass::kActivation, clip, "Clip");
  table.add(OpClass::kNormalization, normalise_channels,
            "BatchNormalization InstanceNormalization GroupNormalization GroupNorm");
  table.add(OpClass::kNormalization, normalise_layer,
            "LayerNormalization RMSNormalization SimplifiedLayerNormalization SkipLayerNormalization "
            "SkipSimplifiedLayerNormalization");
  table.add(OpClass::kNormalization, keep_type, "LRN LpNormalization MeanVarianceNormalization SkipGroupNorm");
  table.add(OpClass::kNormalization, keep_shape<DType::kFloat32>, "Normalizer Scaler");
  table.add(OpClass::kEmbedding, embed_and_normalise, "EmbedLayerNormalization QEmbedLayerNormalization");
  table.add(OpClass::kDropout, drop_out, "Dropout BiasDropout");
  table.add(OpClass::kReshape, pass_on, "Identity MemcpyFromHost MemcpyToHost Optional OptionalGetElement");
  table.add(OpClass::kReshape, cast, "Cast CastLike BitCast");
  table.add(OpClass::kQuantize, quantise, "QuantizeLinear DynamicQuantizeLinear");
  table.add(OpClass::kQuantize, dequantise, "DequantizeLinear");
  table.add(OpClass::kIndexing, keep_type, "ReverseSequence Scatter ScatterElements ScatterND TensorScatter Trilu");
  table.add(OpClass::kRandom, draw, "Bernoulli RandomNormal RandomNormalLike RandomUniform RandomUniformLike");
  table.add(OpClass::kRandom, draw_classes, "Multinomial");
  table.add(OpClass::kConstant, draw, "EyeLike");
  table.add(OpClass::kConstant, make_signal_table, "BlackmanWindow HammingWindow HannWindow MelWeightMatrix");
  table.add(OpClass::kConstant, nullptr, "Constant");
  table.add(OpClass::kLookup, combine_inputs<Arithmetic::kOther>, "StringConcat");
  table.add(OpClass::kLookup, keep_shape<DType::kBool>, "RegexFullMatch");
  table.add(OpClass::kLookup, keep_shape<DType::kInvalid>, "CategoryMapper LabelEncoder MurmurHash3");
  table.add(OpClass::kLookup, keep_rank, "StringNormalizer");
  table.add(OpClass::kLookup, nullptr,
            "StringSplit TfIdfVectorizer Tokenizer ImageDecoder CastMap DictVectorizer FeatureVectorizer OneHotEncoder "
            "ZipMap");
}

}  // namespace

DType dtype_of_number(int64_t number) {
  constexpr std::array kNames = {"",
                                 "float32",
                                 "uint8",
                                 "int8",
                                 "uint16",
                                 "int16",
                                 "int32",
                                 "int64",
                                 "string",
                                 "bool",
                                 "float16",
                                 "float64",
                                 "uint32",
                                 "uint64",
                                 "complex64",
                                 "complex128",
                                 "bfloat16",
                                 "float8_e4m3fn",
                                 "float8_e4m3fnuz",
                                 "float8_e5m2",
                                 "float8_e5m2fnuz",
                                 "uint4",
                                 "int4",
                                 "float4_e2m1fn",
                                 "",
                                 "uint2",
                                 "int2"};
  return dtype_from_name(number > 0 && number < std::ssize(kNames) ? kNames[number] : "").value_or(DType::kInvalid);
}

void give_like(OpContext& context, const Shape& shape, size_t port) {
  give(context, {{context.input(0).type.dtype, shape}}, port);
}

DType dtype_in(const OpContext& context, std::string_view attribute, DType absent) {
  const int64_t number = context.integer(attribute, 0);
  return number != 0 ? dtype_of_number(number) : absent;
}

TensorFact list_in(const OpContext& context, std::string_view attribute, size_t input) {
  return context.input(input).is_given ? context.input(input) : integer_list(context.attrs.list<int64_t>(attribute));
}

int64_t element(const TensorFact& list, size_t index, int64_t absent) {
  if (list.type.shape == Shape{0}) return absent;
  return list.integers && index < list.integers->size() ? (*list.integers)[index] : kOpenInteger;
}

std::optional<Dims> axes_or_all(const TensorFact& list, int64_t count) {
  std::optional<Dims> axes = known_integers(list);
  if (!axes || !axes->empty()) return axes;
  if (count < 0 || count > kLongestFollowedList) return std::nullopt;
  for (int64_t axis = 0; axis < count; ++axis) axes->push_back(axis);
  return axes;
}

void note_activation(OpContext& context) {
  const bool is_relu6 = context.attrs.list<float>("activation_params") == std::vector<float>{0, 6};
  const std::string name = keras_activation(context.text("activation"));
  context.meaning.activation = name == "clip" && is_relu6 ? "relu6" : name;
}

void note_operands(OpContext& context, size_t first, std::initializer_list<WeightRole> roles) {
  for (const WeightRole role : roles) context.meaning.operands.push_back({first++, role});
}

}  // namespace tracescope::onnx_rules

namespace tracescope::inline formats {

void list_onnx_ops(OpTable& table) {
  onnx_rules::list_arithmetic(table);
  onnx_rules::list_elements(table);
  onnx_rules::list_layouts(table);
  onnx_rules::list_images(table);
  onnx_rules::list_products(table);
  onnx_rules::list_control(table);
  // Nothing is known of another op: not what it hands to its subgraphs, nor how often it runs them.
  table.unlisted.is_opaque = true;
  table.unlisted.rule = [](OpContext&) {};
  table.mark(&OpTraits::passes_on, "Identity");
  table.mark(&OpTraits::only_moves, "Identity Cast");
  table.mark(&OpTraits::prepares_constant, "ConstantOfShape Cast QuantizeLinear DequantizeLinear");
}

}  // namespace tracescope::inline formats
