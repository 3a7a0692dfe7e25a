// ONNX's matrix products, recurrent layers and attention, with onnxruntime's fused and quantised forms of them.

#include "formats/graph/ops/onnx_rules.h"

namespace tracescope::onnx_rules {
namespace {

constexpr size_t kNoInput = SIZE_MAX;

/// An operand of FusedMatMul may have its rows on its first axis.
Shape with_batch_first(const Shape& shape, bool has_rows_first) {
  if (!has_rows_first || shape.rank() < 3) return shape;
  Dims dims = shape.dims();
  std::rotate(dims.begin(), dims.begin() + 1, dims.end() - 1);
  return dims;
}

void multiply_by(OpContext& context, size_t operand, const Shape& right, bool transposes_right, size_t bias) {
  const Shape left = with_batch_first(context.shape(), context.integer("transBatchA", 0) != 0);
  const bool transposes_left = context.integer("transA", 0) != 0;
  note_activation(context);
  if (context.op == "GemmFastGelu") context.meaning.activation = "gelu";
  if (context.input(operand).is_weight && right.rank() > 1)
    context.meaning.units = std::max<int64_t>(right.dim(transposes_right ? -2 : -1), 0);
  const bool is_turned = transposes_right && context.shape(operand).rank() == 2;
  note_operands(context, 0, {WeightRole::kKernel});
  if (left.rank() == 2 && !transposes_left) context.meaning.operands.back().axes = {1, 0};
  context.meaning.operands.push_back({operand, WeightRole::kKernel, is_turned ? Dims{1, 0} : Dims()});
  note_operands(context, bias, {WeightRole::kBias});
  give_like(context, multiply_matrices(context, left, right, transposes_left, transposes_right));
}

/// The numbers are those of the inputs that hold the second matrix and the bias.
template <size_t kOperand, size_t kBias>
void multiply(OpContext& context) {
  const std::string_view op = context.op;
  if (op == "QLinearMatMul") give(context, {{context.input(7).type.dtype}});
  if (op == "QGemm") give(context, {{context.input(8).is_given ? context.input(8).type.dtype : DType::kFloat32}});
  if (op == "MatMulInteger" || op == "MatMulInteger16") give(context, {{DType::kInt32}});
  if (op == "MatMulIntegerToFloat") give(context, {{context.input(2).type.dtype}});
  if (op == "GemmFloat8") give(context, {{dtype_in(context, "dtype", DType::kFloat32)}});
  const bool takes_matrices = op.ends_with("Gemm");
  if (takes_matrices && !context.shape().has_rank() && !context.inputs.empty())
    context.inputs[0].type.shape = Shape::of_rank(2);
  const Shape right = with_batch_first(context.shape(kOperand), context.integer("transBatchB", 0) != 0);
  multiply_by(context, kOperand, right, context.integer("transB", 0) != 0, kBias);
}

void multiply_packed(OpContext& context) {
  const Shape right = shape_from(integer_list({context.integer("N", kNone), context.integer("K", kNone)}));
  multiply_by(context, 1, right, context.integer("transB", 1) != 0, 5);
}

void multiply_by_labels(OpContext& context) {
  if (context.inputs.size() < 2) context.meaning.op_class = OpClass::kReduction;
  note_operands(context, 0, {WeightRole::kKernel, WeightRole::kKernel});
  give_like(context, multiply_by_equation(context, context.text("equation"), context.inputs));
}

int64_t sample_count(const OpContext& context) { return context.shape().rank() == 1 ? 1 : context.shape().dim(0); }

void predict(OpContext& context) {
  if (context.op.ends_with("Classifier")) {
    const bool gives_text = !context.attrs.list<std::string>("classlabels_strings").empty();
    give(context, {{gives_text ? DType::kString : DType::kInt64, Dims{sample_count(context)}}});
    give(context, {{DType::kFloat32, Dims{sample_count(context), kNone}}}, 1);
  } else {
    const int64_t targets = std::max(context.integer("n_targets", context.integer("targets", 1)), kNone);
    const DType dtype = context.op == "TreeEnsemble" ? context.input(0).type.dtype : DType::kFloat32;
    give(context, {{dtype, Dims{sample_count(context), targets}}});
  }
  if (context.op.starts_with("SVM")) context.doubt_products();
  if (context.op.starts_with("Linear"))
    context.contract({sample_count(context), std::ssize(context.attrs.list<float>("coefficients"))});
}

void recur(OpContext& context) {
  const bool is_quantised = context.op == "DynamicQuantizeLSTM";
  const bool is_batch_first = context.integer("layout", 0) != 0;
  const int64_t steps = context.shape().dim(is_batch_first ? 1 : 0);
  const int64_t batch = context.shape().dim(is_batch_first ? 0 : 1);
  const int64_t directions = context.text("direction") == "bidirectional" ? 2 : 1;
  const int64_t units = std::max(context.integer("hidden_size", context.shape(2).dim(is_quantised ? 1 : 2)), kNone);
  context.meaning.variant = is_quantised ? "LSTM" : context.op == "RNN" ? "SimpleRNN" : context.op;
  context.meaning.units = std::max<int64_t>(units, 0);
  // An LSTM's gates are in another order than Keras's, which no order of axes mends, and every bias comes in two parts.
  const bool is_as_keras = !context.op.ends_with("LSTM");
  const Dims order = is_quantised ? Dims() : Dims{0, 2, 1};
  context.meaning.operands = {{1, is_as_keras ? WeightRole::kKernel : WeightRole::kOther, order},
                              {2, is_as_keras ? WeightRole::kRecurrentKernel : WeightRole::kOther, order},
                              {3, WeightRole::kOther}};
  context.contract({steps, batch, size_sum({context.shape(1).element_count(), context.shape(2).element_count()})});
  give_like(context, is_batch_first ? Dims{batch, steps, directions, units} : Dims{steps, directions, batch, units});
  for (const size_t port : {1, 2})
    give_like(context, is_batch_first ? Dims{batch, directions, units} : Dims{directions, batch, units}, port);
}

struct Attention {
  int64_t heads = kNone;
  int64_t key_heads = kNone;
  int64_t queries = kNone;
  int64_t keys = kNone;
  int64_t depth = kNone;  ///< Of one head.
  int64_t value_depth = kNone;
};

/// Every query is charged for every key, whatever a mask hides.
void attend(OpContext& context, const Attention& sizes, bool has_heads_apart = false) {
  const int64_t batch = context.shape().dim(0);
  context.meaning.heads = std::max<int64_t>(sizes.heads, 0);
  context.contract({batch, sizes.heads, sizes.queries, sizes.keys, size_sum({sizes.depth, sizes.value_depth})});
  give_like(context, has_heads_apart ? Dims{batch, sizes.heads, sizes.queries, sizes.value_depth}
                                     : Dims{batch, sizes.queries, size_product({sizes.heads, sizes.value_depth})});
  give_like(context, {batch, sizes.heads, sizes.queries, sizes.keys}, 3);
}

void give_caches(OpContext& context, const Attention& sizes, int64_t length) {
  give_like(context, {context.shape().dim(0), sizes.key_heads, length, sizes.depth}, 1);
  give(context,
       {{context.input(context.input(2).is_given ? 2 : 0).type.dtype,
         Dims{context.shape().dim(0), sizes.key_heads, length, sizes.value_depth}}},
       2);
}

int64_t cached_length(const OpContext& context, size_t input) {
  return context.input(input).is_given ? context.shape(input).dim(-2) : 0;
}

int64_t head_count(const OpContext& context, std::string_view attribute) {
  return std::max(context.integer(attribute, kNone), kNone);
}

/// Of a tensor that has its heads side by side on its last axis, or on an axis of their own.
int64_t head_depth(const Shape& shape, int64_t heads) {
  return size_quotient(shape.dim(-1), shape.rank() == 3 ? heads : 1);
}

/// onnxruntime's Attention, which also makes the queries, keys and values.
void project_and_attend(OpContext& context) {
  const bool is_quantised = context.op == "QAttention";
  note_operands(context, 1, {WeightRole::kKernel, WeightRole::kBias});
  const TensorFact widths = list_in(context, "qkv_hidden_sizes");
  const int64_t third = size_quotient(context.shape(1).dim(1), 3);
  const int64_t heads = head_count(context, "num_heads");
  const int64_t length = context.shape().dim(1);
  const bool shares_buffer = context.integer("past_present_share_buffer", 0) != 0;
  const Attention sizes{heads,
                        heads,
                        length,
                        shares_buffer ? kNone : size_sum({length, cached_length(context, is_quantised ? 8 : 4)}),
                        size_quotient(element(widths, 0, third), heads),
                        size_quotient(element(widths, 2, third), heads)};
  context.contract({context.shape().dim(0), length, context.shape(1).element_count()});
  const DType dtype = context.input(is_quantised ? 2 : 0).type.dtype;
  give(context, {{dtype}});
  attend(context, sizes);
  give(context, {{dtype, Dims{2, context.shape().dim(0), heads, sizes.keys, sizes.depth}}}, 1);
}

void attend_as_standard(OpContext& context) {
  if (context.text("domain") == "com.microsoft") return project_and_attend(context);
  if (!context.shape().has_rank()) return context.contract({kNone});
  const bool has_heads_apart = context.shape().rank() == 4;
  const int64_t heads = has_heads_apart ? context.shape().dim(1) : head_count(context, "q_num_heads");
  const int64_t key_heads = has_heads_apart ? context.shape(1).dim(1) : head_count(context, "kv_num_heads");
  const Attention sizes{heads,
                        key_heads,
                        context.shape().dim(-2),
                        size_sum({context.shape(1).dim(-2), cached_length(context, 4)}),
                        head_depth(context.shape(), heads),
                        head_depth(context.shape(2), key_heads)};
  attend(context, sizes, has_heads_apart);
  give_caches(context, sizes, sizes.keys);
}

void attend_with_heads(OpContext& context) {
  note_operands(context, 3, {WeightRole::kBias});
  const int64_t heads = head_count(context, "num_heads");
  // The keys and the values may be packed with what comes before them.
  const Shape& keys = context.shape(context.input(1).is_given ? 1 : 0);
  const int64_t depth = head_depth(context.shape(), heads);
  const int64_t length = size_sum({keys.dim(keys.rank() == 4 ? 2 : 1), cached_length(context, 6)});
  const Attention sizes{heads,
                        heads,
                        context.shape().dim(1),
                        context.input(8).is_given ? kNone : length,
                        depth,
                        context.input(2).is_given ? head_depth(context.shape(2), heads) : depth};
  attend(context, sizes);
  give_caches(context, sizes, sizes.keys);
}

void attend_in_groups(OpContext& context) {
  const int64_t heads = head_count(context, "num_heads");
  const int64_t key_heads = head_count(context, "kv_num_heads");
  const int64_t depth =
      head_depth(context.shape(), context.input(1).is_given ? heads : size_sum({heads, key_heads, key_heads}));
  Attention sizes{heads, key_heads, context.shape().dim(1), kNone, depth, depth};
  // A cache that does not grow is a buffer, and only a run tells how much of it is used.
  const int64_t past = cached_length(context, 3);
  const int64_t total = past == 0 ? sizes.queries : known_integer(context.input(6));
  give_caches(context, sizes, total < 0 || past < 0 ? kNone : std::max(total, past));
  const int64_t present = past == 0 ? total : context.output(1).type.shape.dim(2);
  if (past >= 0 && present > past) sizes.keys = present;
  attend(context, sizes);
}

}  // namespace

void list_products(OpTable& table) {
  table.add(OpClass::kMatMul, multiply<1, kNoInput>,
            "MatMul MatMulInteger MatMulInteger16 FusedMatMul FusedMatMulActivation TransposeMatMul");
  table.add(OpClass::kMatMul, multiply<1, 2>, "Gemm FusedGemm GemmFastGelu GemmFloat8");
  table.add(OpClass::kMatMul, multiply<1, 4>, "DynamicQuantizeMatMul");
  table.add(OpClass::kMatMul, multiply<1, 6>, "MatMulIntegerToFloat");
  table.add(OpClass::kMatMul, multiply<3, kNoInput>, "QLinearMatMul");
  table.add(OpClass::kMatMul, multiply<3, 6>, "QGemm");
  table.add(OpClass::kMatMul, multiply_packed, "MatMulNBits MatMulBnb4");
  table.add(OpClass::kMatMul, multiply_by_labels, "Einsum");
  table.add(OpClass::kDense, predict, "LinearClassifier LinearRegressor");
  table.add(OpClass::kOther, predict,
            "SVMClassifier SVMRegressor TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor");
  table.add(OpClass::kRecurrent, recur, "LSTM GRU RNN DynamicQuantizeLSTM");
  table.add(OpClass::kAttention, attend_as_standard, "Attention");
  table.add(OpClass::kAttention, project_and_attend, "QAttention");
  table.add(OpClass::kAttention, attend_with_heads, "MultiHeadAttention");
  table.add(OpClass::kAttention, attend_in_groups, "GroupQueryAttention");
  table.add(
      OpClass::kAttention, [](OpContext& context) { context.doubt_products(); },
      "DecoderAttention DecoderMaskedMultiHeadAttention DecoderMaskedSelfAttention LongformerAttention "
      "PackedAttention PackedMultiHeadAttention PagedAttention SparseAttention");
}

}  // namespace tracescope::onnx_rules
