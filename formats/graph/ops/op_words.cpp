#include "formats/graph/ops/op_words.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <unordered_map>

#include "formats/graph/op_signature.h"
#include "formats/graph/scope_names.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

/// "leakyrelu" for both "LeakyReLU" and "leaky_relu".
std::string bare_letters(std::string_view name) {
  std::string letters = lowercased(name);
  std::erase(letters, '_');
  return letters;
}

std::string_view declared_input_purpose(std::string_view op, size_t position, size_t count) {
  const OpSignature* signature = find_op_signature(op);
  if (signature == nullptr) return "";
  const std::vector<ArgSignature>& inputs = signature->inputs;
  // An input that comes after a list is found by counting from the end.
  const auto is_single = [](std::span<const ArgSignature> some) {
    return std::ranges::none_of(some, &ArgSignature::is_list);
  };
  std::string_view name;
  if (position < inputs.size() && is_single(std::span(inputs).first(position + 1))) {
    name = inputs[position].name;
  } else if (const size_t rest = count - position; rest <= inputs.size() && is_single(std::span(inputs).last(rest))) {
    name = inputs[inputs.size() - rest].name;
  }
  if (is_one_of(name, {"reduction_indices", "dim", "dimension", "split_dim", "concat_dim"})) return "axis";
  if (name == "dims" && op == "Fill") return "shape";
  const bool is_plain = name.size() == 1 && name != "k";
  return is_plain || is_one_of(name, {"input", "tensor", "value", "features", "data", "resource", "ref"}) ? "" : name;
}

std::string_view foreign_input_purpose(std::string_view op, size_t position) {
  static const auto by_op = [] {
    std::unordered_map<std::string_view, std::vector<std::string_view>> made;
    for (const auto& [purposes, ops] :
         {std::pair(",shape", "Reshape Expand RESHAPE BROADCAST_TO"),
          {"shape", "ConstantOfShape FILL TRANSPOSE_CONV"},
          {",axes", "Squeeze Unsqueeze ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL2"},
          {",axis", "CumSum CUMSUM MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD REDUCE_ANY REDUCE_ALL ARG_MAX ARG_MIN"},
          {",axis", "EXPAND_DIMS REVERSE_V2"},
          {"axis", "SPLIT"},
          {",sizes,axis", "SPLIT_V"},
          {",sizes", "Split"},
          {",indices", "Gather GatherElements GatherND GATHER GATHER_ND"},
          {",starts,ends,axes,steps", "Slice"},
          {",begin,size", "SLICE"},
          {",begin,end,strides", "STRIDED_SLICE"},
          {",paddings,value", "Pad PAD PADV2 MIRROR_PAD"},
          {",perm", "TRANSPOSE"},
          {",multiples", "Tile TILE"},
          {",min,max", "Clip"},
          {",k", "TopK TOPK_V2"},
          {"start,limit,delta", "Range RANGE"},
          {",roi,scales,sizes", "Resize"},
          {",size", "RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR"},
          {",scale,zero", "QuantizeLinear DequantizeLinear"}}) {
      for (const std::string_view name : split(ops, ' ')) made.emplace(name, split(purposes, ','));
    }
    return made;
  }();
  const auto found = by_op.find(op);
  return found != by_op.end() && position < found->second.size() ? found->second[position] : "";
}

}  // namespace

std::string camel_cased(std::string_view variant) {
  if (variant == "rms") return "RMS";
  std::string name;
  for (const std::string_view word : split(variant, ' ')) {
    if (word.empty()) continue;
    name += static_cast<char>(std::toupper(static_cast<unsigned char>(word[0])));
    name += word.substr(1);
  }
  return name;
}

std::string kind_text(const OpMeaning& meaning) {
  switch (meaning.op_class) {
    case OpClass::kRecurrent: return printable(meaning.variant);
    case OpClass::kNormalization:
      return meaning.variant.empty() ? "" : printable(camel_cased(meaning.variant)) + "Norm";
    case OpClass::kPooling: return meaning.variant.empty() ? "" : printable(camel_cased(meaning.variant)) + "Pool";
    case OpClass::kResize: return meaning.variant.empty() ? "" : "Resize " + printable(meaning.variant);
    case OpClass::kActivation: return printable(meaning.activation);
    // The class also has products that are no matrix products, such as Einsum.
    case OpClass::kMatMul: return "";
    default: return meaning.op_class <= OpClass::kEmbedding ? std::string(class_name(meaning.op_class)) : "";
  }
}

std::string settings_text(const OpMeaning& meaning, std::string_view type) {
  std::vector<std::string> words;
  const auto add_steps = [&](std::string_view label, const Dims& steps) {
    if (std::ranges::count(steps, 1) == std::ssize(steps)) return;
    const bool is_uniform = std::ranges::count(steps, steps[0]) == std::ssize(steps);
    words.push_back(fmt::format("{} {}", label, fmt::join(std::span(steps).first(is_uniform ? 1 : steps.size()), "×")));
  };
  const bool is_depthwise = meaning.op_class == OpClass::kDepthwiseConv;
  const bool has_units = meaning.op_class <= OpClass::kEmbedding && !is_depthwise && meaning.heads <= 0;
  if (meaning.heads > 0) words.push_back(counted(meaning.heads, "head"));
  if (meaning.units > 0 && has_units) words.push_back(std::to_string(meaning.units));
  if (!meaning.window.empty() && std::ranges::min(meaning.window) > 0)
    words.push_back(fmt::format("{}", fmt::join(meaning.window, "×")));
  add_steps("stride", meaning.strides);
  add_steps("dilation", meaning.dilations);
  if (meaning.groups > 1 && meaning.op_class != OpClass::kSeparableConv && !is_depthwise)
    words.push_back(counted(meaning.groups, "group"));
  if (!meaning.activation.empty() && meaning.activation != "linear" && meaning.op_class != OpClass::kRecurrent &&
      bare_letters(meaning.activation) != bare_letters(type)) {
    words.push_back(meaning.activation);
  }
  return words.empty() ? "" : printable(fmt::format("{}", fmt::join(words, ", ")));
}

std::string_view weight_role_name(WeightRole role) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"kernel", "kernel", "recurrent kernel", "embeddings", "bias", "scale", "offset", "mean", "variance", ""});
  static_assert(kNames.size() == static_cast<size_t>(WeightRole::kOther) + 1);
  return kNames[static_cast<size_t>(role)];
}

Notation notation_of(std::string_view op) {
  static const auto by_op = [] {
    std::unordered_map<std::string_view, Notation> made;
    const auto add = [&](const Notation& notation, std::string_view ops) {
      for (const std::string_view name : split(ops, ' ')) made.emplace(name, notation);
    };
    add({"{0} + {1}", 2, true}, "Add AddV2 ADD");
    add({"{0} * {1}", 2, true}, "Mul MUL");
    add({"{0} − {1}", 2}, "Sub SUB Subtract subtract");
    add({"{0} / {1}", 2}, "Div RealDiv DivNoNan Xdivy TruncateDiv DIV Divide TrueDivide divide");
    add({"{0} // {1}", 2}, "FloorDiv FLOOR_DIV FloorDivide");
    add({"{0} % {1}", 2}, "Mod FloorMod TruncateMod FLOOR_MOD");
    add({"{0} ** {1}", 2}, "Pow POW Power power");
    add({"{0} @ {1}", 2}, "MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 BATCH_MATMUL Matmul");
    add({"{0} < {1}", 2}, "Less LESS");
    add({"{0} <= {1}", 2}, "LessEqual LessOrEqual LESS_EQUAL");
    add({"{0} > {1}", 2}, "Greater GREATER");
    add({"{0} >= {1}", 2}, "GreaterEqual GreaterOrEqual GREATER_EQUAL");
    add({"{0} << {1}", 2}, "LeftShift");
    add({"{0} >> {1}", 2}, "RightShift RIGHT_SHIFT");
    add({"{1} if {0} else {2}", 3}, "Select SelectV2 Where SELECT SELECT_V2");
    add({"({0}, {1})", 2}, "Atan2 ATAN2 Complex Cross Xlogy Xlog1py Igamma Igammac Zeta Polygamma MatrixSolve Einsum");
    add({"{0} = {1}", 2}, "Assign AssignVariableOp ASSIGN_VARIABLE");
    add({"{0} += {1}", 2}, "AssignAdd AssignAddVariableOp");
    add({"{0} −= {1}", 2}, "AssignSub AssignSubVariableOp");
    return made;
  }();
  const auto found = by_op.find(op);
  return found != by_op.end() ? found->second : Notation();
}

std::string_view input_purpose(std::string_view op, Dialect dialect, size_t position, size_t count) {
  if (dialect == Dialect::kTensorFlow) return declared_input_purpose(op, position, count);
  return dialect == Dialect::kOnnx || dialect == Dialect::kTfLite ? foreign_input_purpose(op, position) : "";
}

bool is_transposed_operand(const Attrs& attrs, size_t position) {
  using Names = std::array<std::string_view, 2>;
  return std::ranges::any_of(position == 0 ? Names{"transpose_a", "adj_x"} : Names{"transpose_b", "adj_y"},
                             [&](std::string_view name) {
                               const bool* flag = attrs.find_as<bool>(name);
                               return flag != nullptr && *flag;
                             });
}

}  // namespace tracescope::inline formats
