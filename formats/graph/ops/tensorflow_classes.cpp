// The class of each of TensorFlow's ops.

#include <algorithm>
#include <array>
#include <vector>

#include "formats/graph/op_signature.h"
#include "formats/graph/ops/dialect_tables.h"

namespace tracescope::inline formats {
namespace {

struct ClassNames {
  OpClass op_class;
  std::string_view ops;
  /// An op that no row names goes to the first row that has a word of its name. That holds only for the ops that
  /// TensorFlow declares, since the name of a custom op proves nothing.
  std::string_view words;
};

constexpr auto kClassNames = std::to_array<ClassNames>({
    {OpClass::kInputOutput,
     "Placeholder PlaceholderV2 PlaceholderWithDefault Print PrintV2 Restore RestoreV2 Save SaveV2 StringFormat",
     "Dataset Iterator Queue Summary Parse Decode Reader"},
    // These only sound like the classes below.
    {OpClass::kOther, "", "ConvertTo CudnnRNNCanonical CudnnRNNParams EncodeJpeg ThreadPool"},
    {OpClass::kConstant, "Const Fill OneHot OnesLike Range ZerosLike", ""},
    {OpClass::kRandom, "", "Random StandardNormal TruncatedNormal"},
    {OpClass::kVariable, "VarHandleOp VarIsInitializedOp", "Variable Assign Apply Resource"},
    {OpClass::kLookup, "", "Table"},
    {OpClass::kRecurrent, "", "GRU LSTM RNN"},
    {OpClass::kDepthwiseConv, "", "DepthwiseConv"},
    {OpClass::kConv, "", "Conv"},
    {OpClass::kMatMul, "", "Dot Einsum MatMul Matmul"},
    {OpClass::kArithmetic,
     "Abs Add AddN AddV2 Ceil Cos Div DivNoNan Equal Erf Erfc Exp Expm1 Floor FloorDiv FloorMod Log Log1p Maximum "
     "Minimum Mul Neg NotEqual Pow RealDiv Reciprocal Round Rsqrt Select SelectV2 Sign Sin Sqrt Square "
     "SquaredDifference Sub Tan",
     "Bias Greater Less Logical"},
    {OpClass::kActivation, "Elu Selu", "Relu Sigmoid Softmax Softplus Softsign Swish Tanh"},
    {OpClass::kPooling, "", "Pool"},
    {OpClass::kNormalization, "LRN", "BatchNorm InstanceNorm LayerNorm"},
    {OpClass::kReduction, "All Any ArgMax ArgMin Cumprod Cumsum EuclideanNorm L2Loss Max Mean Min Prod Sum TopK TopKV2",
     "Reduce Segment"},
    {OpClass::kShape, "BroadcastArgs BroadcastGradientArgs ConcatOffset Rank Shape ShapeN Size TensorListLength",
     "ElementShape JpegShape"},
    {OpClass::kIndexing, "Split SplitV Tile Unpack Where", "Broadcast Gather Scatter Slice TensorArray TensorList"},
    {OpClass::kReshape, "Cast ExpandDims Identity IdentityN Reshape Reverse ReverseV2 Squeeze StopGradient Transpose",
     "Shape"},
    {OpClass::kConcat, "Pack", "Concat"},
    {OpClass::kPad, "", "Pad"},
    {OpClass::kResize, "", "Resize"},
    {OpClass::kControl, "Assert LoopCond NoOp", "Call While"},
});

}  // namespace

void list_tensorflow_classes(OpTable& table) {
  struct Word {
    std::string_view text;
    size_t row;
  };
  // Each capital of a name is compared only with the words that start with it, so that a program starts quickly.
  std::array<std::vector<Word>, 'Z' - 'A' + 1> by_capital;
  for (size_t row = 0; row < kClassNames.size(); ++row) {
    table.add(kClassNames[row].op_class, nullptr, kClassNames[row].ops);
    for (const std::string_view word : split(kClassNames[row].words, ' '))
      by_capital[word[0] - 'A'].push_back({word, row});
  }
  for (const std::string_view op : declared_ops()) {
    if (table.find(op).op_class != OpClass::kOther) continue;
    size_t row = kClassNames.size();
    for (size_t start = 0; start < op.size(); ++start) {
      if (op[start] < 'A' || op[start] > 'Z') continue;
      for (const Word& word : by_capital[op[start] - 'A']) {
        if (op.substr(start).starts_with(word.text)) row = std::min(row, word.row);
      }
    }
    if (row < kClassNames.size()) table.add(kClassNames[row].op_class, nullptr, op);
  }
}

}  // namespace tracescope::inline formats
