#include "viz/scene/chip_text.h"

#include <algorithm>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/ops/op_words.h"
#include "formats/graph/scope_names.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/values/array_text.h"

namespace tracescope::inline viz {
namespace {

constexpr size_t kChipWidth = 18;

std::string variable_name(const FlatGraph& flat, OpId op) {
  const AttrValue recorded = flat.graph(op).attr(flat.node_id(op), "_variable_name");
  const auto* known = std::get_if<std::string>(&recorded);
  std::string_view name = known != nullptr ? *known : flat.node(op).name;
  // TensorFlow names a captured variable after the op that first used it, which says nothing about the variable.
  if (name.ends_with("resource")) return "var";
  name.remove_prefix(name.rfind('/') + 1);
  return shortened(printable(name), kChipWidth);
}

/// Empty if all that is known is a name that TensorFlow made up.
std::string weight_name(const ModelFacts& names, OpId origin, OpId user) {
  const WeightId id = names.weight_of(origin);
  if (id == kNoWeight) return "";
  const std::string_view name = names.weights()[id].name;
  const std::string_view node_name = names.flat().node(origin).name;
  const std::string_view leaf = leaf_part(name);
  if (node_name.ends_with("resource") && node_name.starts_with(name)) return "";
  if (is_one_of(without_last_counter(leaf), {"Const", "unknown"})) return "";
  // TensorFlow Lite's converter names a weight after the instruction that held it.
  if (is_foreign_model(names.flat()) && mentions_any(leaf, {"arith.constant", "pseudo_"})) return "weight";
  // Inside its layer, "kernel" says it all. The optimiser sees many of those.
  const bool needs_owner = names.is_model() && !is_foreign_model(names.flat()) && names.layer_of(user) == kNoLayer &&
                           !scope_part(name).empty();
  const std::string own = shortened(printable(leaf), kChipWidth);
  return needs_owner ? shortened(printable(leaf_part(scope_part(name))), kChipWidth) + "/" + own : own;
}

std::string purpose_of(const FlatGraph& flat, const FlatGraph::Edge& input) {
  const auto inputs = flat.inputs(input.to);
  int64_t position = &input - inputs.data();
  const auto count = std::ranges::count(inputs, false, &FlatGraph::Edge::is_control);
  if (input.is_control() || position >= count) return "";
  if (is_foreign_model(flat)) {
    const AttrValue absent = flat.graph(input.to).attr(flat.node_id(input.to), kAbsentInputsAttr);
    if (const auto* places = std::get_if<std::vector<int64_t>>(&absent)) {
      for (const int64_t place : *places) position += place <= position ? 1 : 0;
    }
  }
  return std::string(input_purpose(flat.node(input.to).op, flat.module().dialect(), position, count));
}

/// `name` is empty for a constant that is no weight.
ChipText constant_text(const FlatGraph& flat, const FlatGraph::Edge& input, OpId origin, const std::string& name) {
  const AttrValue value = flat.graph(origin).attr(flat.node_id(origin), "value");
  const auto* tensor = std::get_if<StoredTensor>(&value);
  if (tensor == nullptr) return {"", "const"};
  const std::string purpose = name.empty() ? purpose_of(flat, input) : name;
  const TensorType& type = tensor->type();
  // An op on the way may have made a large tensor of a few numbers, as one that fills a shape does.
  if (origin != input.from && is_shown_by_value(type)) {
    const Shape given = flat.output_type(input.from, input.port).shape;
    if (given.element_count() > type.shape.element_count())
      return {"", purpose.empty() ? "const" : purpose, shortened(given.to_label(), kChipWidth)};
  }
  if (is_shown_by_value(type)) {
    try {
      return {purpose, shortened(array_preview(tensor->load(), kChipWidth + 4), kChipWidth + 4)};
    } catch (const FormatError&) {
      return {"", "const"};
    }
  }
  if (type.dtype == DType::kString && type.shape.rank() == 0) return {"", "string"};
  return {"", purpose.empty() ? "const" : purpose, shortened(type.shape.to_label(), kChipWidth)};
}

}  // namespace

std::string ChipText::joined() const {
  return (purpose.empty() ? "" : purpose + "=") + name + (shape.empty() ? "" : " · " + shape);
}

ChipText chip_text(const Outline& outline, const FlatGraph::Edge& input, const OpMeaning& meaning) {
  const FlatGraph& flat = outline.flat();
  const OpId origin = outline.folding().origin[input.from];
  std::string name = outline.simplifications().model ? weight_name(outline.facts(), origin, input.to) : "";
  const auto position = static_cast<size_t>(&input - flat.inputs(input.to).data());
  const auto operand = std::ranges::find(meaning.operands, position, &OpMeaning::Operand::input);
  if (operand != meaning.operands.end() && operand->role != WeightRole::kOther &&
      (name.empty() || is_foreign_model(flat)))
    name = weight_role_name(operand->role);
  if (flat.traits(origin).is_constant) return constant_text(flat, input, origin, outline.draws_model() ? name : "");
  const TensorType type = flat.output_type(input.from, input.port);
  const bool has_shape = type.dtype != DType::kResource && type.shape.rank() > 0;
  return {"", name.empty() ? variable_name(flat, origin) : name,
          has_shape ? shortened(type.shape.to_label(), kChipWidth) : ""};
}

bool is_foreign_model(const FlatGraph& flat) {
  return flat.module().dialect() == Dialect::kTfLite || flat.module().dialect() == Dialect::kOnnx;
}

}  // namespace tracescope::inline viz
