#include "engine/analysis/layer_description.h"

#include <fmt/format.h>

#include "formats/system/text.h"
#include "formats/trace/model_notes.h"

namespace tracescope::inline engine {
namespace {

/// The class that Keras has for a layer of that meaning; empty if it has none.
std::string keras_class_for(const FlatGraph& flat, const LayerMeaning& found) {
  if (found.main_op == kNoOp || !found.is_plain) return "";
  const OpMeaning& meaning = found.meaning;
  const auto inputs = flat.inputs(found.main_op);
  const int rank = inputs.empty() ? -1 : flat.output_type(inputs[0].from, std::max(inputs[0].port, 0)).shape.rank();
  const auto axes = meaning.window.empty() ? rank - 2 : std::ssize(meaning.window);
  const auto over_axes = [&](std::string_view name, std::string_view ending = "") {
    return axes > 0 ? fmt::format("{}{}D{}", name, axes, ending) : "";
  };
  switch (meaning.op_class) {
    case OpClass::kAttention: return "MultiHeadAttention";
    case OpClass::kRecurrent: {
      const auto cells = std::ranges::count(found.weights, WeightRole::kRecurrentKernel, &LayerWeight::role);
      return (cells == 2 ? "Bidirectional " : "") + meaning.variant;
    }
    case OpClass::kConvTranspose: return over_axes("Conv", "Transpose");
    case OpClass::kSeparableConv:
    case OpClass::kDepthwiseConv:
    case OpClass::kConv: return over_axes(class_name(meaning.op_class));
    case OpClass::kNormalization: return meaning.variant.empty() ? "" : camel_cased(meaning.variant) + "Normalization";
    case OpClass::kPooling: {
      return meaning.variant.empty() ? "" : over_axes(camel_cased(meaning.variant) + "Pooling");
    }
    case OpClass::kPad: return over_axes("ZeroPadding");
    case OpClass::kConcat: return "Concatenate";
    case OpClass::kArithmetic: {
      const auto is_constant = [&](const FlatGraph::Edge& edge) { return flat.traits(edge.from).is_constant; };
      if (!found.weights.empty() || std::ranges::any_of(inputs, is_constant)) return "";
      const Primitive primitive = primitive_of(flat, found.main_op);
      return primitive == Primitive::kAdd ? "Add" : (primitive == Primitive::kMultiply ? "Multiply" : "");
    }
    case OpClass::kReshape: return flat.node(found.main_op).op == "Reshape" ? "Reshape" : "";
    case OpClass::kDense:
    case OpClass::kEmbedding:
    case OpClass::kDropout:
    case OpClass::kActivation: return std::string(class_name(meaning.op_class));
    default: return "";
  }
}

/// Whether the op is in the body of a loop that belongs to its own layer.
bool is_in_own_loop(const ModelFacts& facts, OpId op) {
  const FlatGraph& flat = facts.flat();
  for (OpId caller = flat.instance(op).caller; caller != kNoOp; caller = flat.instance(caller).caller) {
    if (flat.traits(caller).control == ControlKind::kWhile) return facts.layer_of(caller) == facts.layer_of(op);
  }
  return false;
}

}  // namespace

LayerDescription describe_layer(const ModelFacts& facts, const Layer& layer, const LayerMeaning& found) {
  const FlatGraph& flat = facts.flat();
  LayerDescription description;
  if (found.main_op != kNoOp) description.main_op = printable(flat.node(found.main_op).op);
  const bool has_noted_type = layer.note != nullptr && !layer.note->type.empty();
  description.is_type_recorded = has_noted_type || flat.module().is_translated();
  if (has_noted_type) {
    description.type = printable(layer.note->type);
  } else if (!flat.module().is_translated()) {
    description.type = keras_class_for(flat, found);
  } else if (found.step_count == 1) {
    description.type = description.main_op;
  }
  if (found.is_plain) description.settings = settings_text(found.meaning, description.type);
  if (layer.note == nullptr) return description;
  // No op's meaning has the layer inside a wrapper, a dropout's rate, or the size of a custom layer.
  const bool lacks_size = description.settings.empty();
  for (const auto& [key, value] : layer.note->settings) {
    if (key == "layer" || key == "rate" || (lacks_size && (key == "units" || key == "filters")))
      description.settings.insert(0, printable(value) + (description.settings.empty() ? "" : ", "));
  }
  return description;
}

LayerDescription describe_layer(const ModelFacts& facts, LayerId layer) {
  const Layer& described = facts.layers()[layer];
  LayerMeaning found = described.is_model ? LayerMeaning() : infer_meaning(facts, described.ops, described.output);
  LayerDescription description = describe_layer(facts, described, found);
  if (!description.type.empty() || found.main_op == kNoOp) return description;
  if (found.meaning.op_class == OpClass::kDense && is_in_own_loop(facts, found.main_op)) {
    // The size of one product does not tell the units of a cell.
    found.meaning = {OpClass::kRecurrent};
    description.settings.clear();
  }
  // No single op stands for a layer of these classes.
  if (found.meaning.op_class <= OpClass::kSeparableConv) {
    description.type = class_name(found.meaning.op_class);
    description.is_type_recorded = false;
  }
  return description;
}

}  // namespace tracescope::inline engine
