#include "viz/scene/op_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/ops/op_words.h"
#include "formats/graph/scope_names.h"
#include "formats/system/text.h"
#include "viz/scene/chip_text.h"

namespace tracescope::inline viz {
namespace {

constexpr size_t kOperandLength = 16;
constexpr size_t kMostOperands = 3;
constexpr size_t kTypeLength = 40;

/// The label of the box that the input comes from, as it is seen from the op that takes it.
std::string operand_name(const Outline& outline, const FlatGraph::Edge& input) {
  if (outline.folding().is_folded(input.from)) return chip_text(outline, input, {}).name;
  const ItemId source = outline.item_of(input.from);
  const ItemId user = outline.item_of(input.to);
  std::string name;
  if (outline.contains(source, user) || outline.contains(user, source)) {
    name = printable(leaf_part(outline.flat().node(input.from).name));
  } else {
    ItemId seen = outline.child_containing(outline.common_group(source, user), source);
    while (seen != source && is_invented(outline.item(seen).kind)) seen = outline.child_containing(seen, source);
    name = outline.item(seen).label;
  }
  return shortened(name, kOperandLength) + (input.port > 0 ? fmt::format(":{}", input.port) : "");
}

/// For operands that would otherwise read alike, such as two results of one scope: the first part of the op's path that
/// the other's lacks.
std::string distinct_operand_name(const FlatGraph& flat, const FlatGraph::Edge& input, OpId other) {
  const std::string own_path = flat.path(input.from);
  const std::string other_path = flat.path(other);
  std::string_view own_rest = own_path;
  std::string_view other_rest = other_path;
  std::string_view part = take_component(own_rest);
  while (part == take_component(other_rest) && !own_rest.empty()) part = take_component(own_rest);
  return printable(shortened(part, 2 * kOperandLength)) + (input.port > 0 ? fmt::format(":{}", input.port) : "");
}

}  // namespace

OpMeaning drawn_meaning(const Outline& outline, OpId op) {
  const bool is_step =
      outline.draws_model() && outline.facts().role(op) == Role::kModel && outline.flat().is_stored(op);
  const OpClass op_class = outline.flat().traits(op).op_class;
  // TensorFlow Lite fuses an activation into a sum or a concatenation too, and a gather may be an embedding.
  const bool may_say_more = op_class <= OpClass::kReduction || op_class == OpClass::kIndexing ||
                            (op_class <= OpClass::kArithmetic && is_foreign_model(outline.flat()));
  return is_step && may_say_more ? outline.facts().meaning(op) : OpMeaning();
}

std::string computation_text(const FlatGraph& flat, OpId op, const OpMeaning& meaning) {
  const std::string type = printable(shortened(flat.node(op).op, kTypeLength));
  // A Keras class is the author's own word.
  std::string kind = flat.module().dialect() == Dialect::kKeras ? "" : kind_text(meaning);
  const std::string settings = settings_text(meaning, kind.empty() ? type : kind);
  if (kind.empty() || lowercased(kind) == lowercased(type)) kind = type;
  return settings.empty() ? kind : kind + (settings == meaning.activation ? ", " : " ") + settings;
}

std::string formula_text(const Outline& outline, OpId op) {
  const FlatGraph& flat = outline.flat();
  const auto all = flat.inputs(op);
  const auto inputs = all.first(std::ranges::find_if(all, &FlatGraph::Edge::is_control) - all.begin());
  const Notation notation = notation_of(flat.node(op).op);
  if (notation.format.empty() && flat.traits(op).is_update && !inputs.empty())
    return "updates " + operand_name(outline, inputs[0]);
  // In a model, the order of what is joined is left to the inspector.
  const bool is_list = flat.traits(op).op_class == OpClass::kConcat && !outline.draws_model();
  if (!is_list && (notation.format.empty() || inputs.size() != notation.operand_count)) return "";
  const bool is_product = flat.traits(op).op_class == OpClass::kMatMul;
  const auto is_chip = [&](const FlatGraph::Edge& input) { return outline.folding().is_folded(input.from); };
  if (outline.draws_model() && (notation.commutes || (is_product && is_chip(inputs[1])))) return "";

  std::vector<const FlatGraph::Edge*> operands;
  for (size_t index = 0; index < inputs.size() && operands.size() <= kMostOperands; ++index) {
    if (!is_list || input_purpose(flat.node(op).op, flat.module().dialect(), index, inputs.size()).empty())
      operands.push_back(&inputs[index]);
  }
  std::vector<std::string> names;
  names.reserve(operands.size());
  for (const FlatGraph::Edge* operand : operands) names.push_back(operand_name(outline, *operand));
  for (size_t first = 0; first < names.size(); ++first) {
    for (size_t second = first + 1; second < names.size(); ++second) {
      if (names[first] != names[second] || operands[first]->from == operands[second]->from) continue;
      // Two chips stand in their order already.
      if (is_chip(*operands[first]) && is_chip(*operands[second])) continue;
      names[first] = distinct_operand_name(flat, *operands[first], operands[second]->from);
      names[second] = distinct_operand_name(flat, *operands[second], operands[first]->from);
    }
  }
  if (is_list) {
    if (names.size() > kMostOperands) names.back() = "…";
    return fmt::format("[{}]", fmt::join(names, ", "));
  }
  if (is_product) {
    const Attrs attrs = flat.graph(op).attrs(flat.node_id(op));
    for (size_t index = 0; index < names.size(); ++index)
      names[index] += is_transposed_operand(attrs, index) ? ".T" : "";
  }
  names.resize(kMostOperands);
  return fmt::format(fmt::runtime(notation.format), names[0], names[1], names[2]);
}

std::string shape_text(const FlatGraph& flat, OpId op, const Shape& shape) {
  if (flat.module().dialect() != Dialect::kOnnx || shape.is_fully_defined() || !flat.traits(op).is_input)
    return shape.to_label();
  const AttrValue value = flat.graph(op).attr(flat.node_id(op), "dimensions");
  const auto* names = std::get_if<std::vector<std::string>>(&value);
  if (names == nullptr || std::ssize(*names) != shape.rank()) return shape.to_label();
  std::vector<std::string> sizes;
  for (const std::string& name : *names) {
    const int64_t size = shape.dim(std::ssize(sizes));
    sizes.push_back(size >= 0 ? std::to_string(size)
                              : (name.empty() ? "?" : printable(shortened(name, kOperandLength))));
  }
  return sizes.size() == 1 ? "[" + sizes[0] + "]" : fmt::format("{}", fmt::join(sizes, "×"));
}

}  // namespace tracescope::inline viz
