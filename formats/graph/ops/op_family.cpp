#include "formats/graph/ops/op_family.h"

#include <array>
#include <unordered_map>

#include "formats/system/text.h"

namespace tracescope {
namespace {

struct FamilyWords {
  OpFamily family;
  std::string_view name;
  std::string_view ops;        ///< Whole op types, without any version suffix.
  std::string_view fragments;  ///< For the op types that no family lists.
};

constexpr std::array<FamilyWords, kOpFamilyCount> kFamilies = {{
    {OpFamily::kOther, "other", "", ""},
    {OpFamily::kInputOutput, "input and output",
     "Input InputLayer Placeholder PlaceholderWithDefault _Arg _Retval Print StringFormat Save Restore",
     "Dataset Iterator Queue Summary Parse Decode Reader"},
    {OpFamily::kConstant, "constant or random", "Const Fill ZerosLike OnesLike Range OneHot TruncatedNormal", "Random"},
    {OpFamily::kVariable, "variable", "VarHandleOp VarIsInitializedOp", "Variable Assign Apply Resource Table"},
    {OpFamily::kLinear, "matrix or convolution",
     "Einsum Dense Gemm Embedding Bidirectional FULLY_CONNECTED dot convolution",
     "MatMul Conv LSTM GRU RNN Attention CONV MATMUL"},
    {OpFamily::kArithmetic, "arithmetic",
     "Add AddN Sub Mul Div RealDiv DivNoNan FloorDiv FloorMod Pow Neg Abs Sign Square Sqrt Rsqrt Reciprocal Exp Expm1 "
     "Log Log1p Sin Cos Tan Erf Erfc Floor Ceil Round Maximum Minimum SquaredDifference Equal NotEqual Select Multiply "
     "Subtract Rescaling ADD SUB MUL DIV NEG RSQRT MAXIMUM MINIMUM SQUARED_DIFFERENCE fusion add subtract multiply "
     "divide negate maximum minimum exponential log sqrt rsqrt power compare select",
     "Bias Less Greater Logical"},
    {OpFamily::kActivation, "activation", "Elu Selu Gelu Clip Activation LOGISTIC TANH GELU HARD_SWISH tanh logistic",
     "ReLU RELU SOFTMAX Swish Relu Sigmoid Tanh Softmax Softplus Softsign"},
    {OpFamily::kReduction, "reduction, pooling or norm",
     "Sum Mean Max Min Prod All Any ArgMax ArgMin Cumsum Cumprod TopK L2Loss LRN MEAN SUM reduce reduce-window",
     "Pool Norm Segment Reduce POOL"},
    {OpFamily::kShape, "shape and indexing",
     "Identity IdentityN StopGradient Cast Size Rank Reshape ExpandDims Squeeze Transpose Tile Pack Unpack Split "
     "SplitV Reverse Where Flatten Unsqueeze Permute RESHAPE TRANSPOSE SHAPE PACK CAST CONCATENATION GATHER PAD "
     "STRIDED_SLICE bitcast broadcast concatenate convert copy get-tuple-element pad reshape slice transpose tuple",
     "Shape Slice Concat Pad Gather Scatter Broadcast Resize TensorList TensorArray"},
    {OpFamily::kControl, "control flow",
     "NoOp If StatelessIf Case StatelessCase Switch Merge Enter Exit NextIteration LoopCond Assert Loop Scan IF WHILE "
     "CALL_ONCE call conditional while",
     "While Call"},
}};

std::string_view without_version(std::string_view op) {
  const bool has_version = op.size() > 2 && op[op.size() - 2] == 'V' && op.back() >= '2' && op.back() <= '9';
  return has_version ? op.substr(0, op.size() - 2) : op;
}

}  // namespace

OpFamily op_family(std::string_view op) {
  static const auto index = [] {
    std::pair<std::unordered_map<std::string_view, OpFamily>, std::vector<std::pair<std::string_view, OpFamily>>> words;
    for (const FamilyWords& entry : kFamilies) {
      for (const std::string_view whole : split(entry.ops, ' ')) words.first.emplace(whole, entry.family);
      for (const std::string_view fragment : split(entry.fragments, ' '))
        words.second.emplace_back(fragment, entry.family);
    }
    return words;
  }();
  if (const auto listed = index.first.find(without_version(op)); listed != index.first.end()) return listed->second;
  for (const auto& [fragment, family] : index.second) {
    if (op.find(fragment) != std::string_view::npos) return family;
  }
  return OpFamily::kOther;
}

std::string_view family_name(OpFamily family) { return kFamilies[static_cast<size_t>(family)].name; }

}  // namespace tracescope
