#include "viz/graph/folding.h"

#include <algorithm>
#include <numeric>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/values/array_text.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline viz {
namespace {

constexpr int64_t kLargestValueShown = 4;
constexpr size_t kChipWidth = 18;

OpId first_data_consumer(const FlatGraph& flat, OpId op) {
  for (const EdgeId id : flat.outputs(op)) {
    if (!flat.edges()[id].is_control()) return flat.edges()[id].to;
  }
  return kNoOp;
}

int64_t data_input_count(const FlatGraph& flat, OpId op) {
  return std::ranges::count_if(flat.inputs(op), [](const FlatGraph::Edge& edge) { return !edge.is_control(); });
}

std::string constant_text(const FlatGraph& flat, OpId op, const std::string& name) {
  const AttrValue value = flat.graph(op).attr(flat.node_id(op), "value");
  const auto* tensor = std::get_if<StoredTensor>(&value);
  if (tensor == nullptr) return "const";
  const Shape& shape = tensor->type().shape;
  if (is_shown_by_value(tensor->type())) {
    try {
      return shortened(array_preview(tensor->load(), kChipWidth + 4), kChipWidth + 4);
    } catch (const FormatError&) {
      return "const";
    }
  }
  if (tensor->type().dtype == DType::kString && shape.rank() == 0) return "string";
  return name + " " + shortened(shape.to_label(), kChipWidth);
}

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
  // Inside its layer, "kernel" says it all. The optimiser sees many of those.
  const bool needs_owner = names.is_model() && names.layer_of(user) == kNoLayer && !scope_part(name).empty();
  const std::string own = shortened(printable(leaf), kChipWidth);
  return needs_owner ? shortened(printable(leaf_part(scope_part(name))), kChipWidth) + "/" + own : own;
}

}  // namespace

bool is_shown_by_value(const TensorType& type) {
  return is_storable(type.dtype) && type.dtype != DType::kString && type.shape.rank() <= 1 &&
         type.shape.element_count() <= kLargestValueShown;
}

Folding fold_constants_and_reads(const FlatGraph& flat, bool enabled) {
  Folding folding{std::vector(flat.size(), kNoOp), std::vector<OpId>(flat.size()), std::vector<bool>(flat.size())};
  std::iota(folding.host.begin(), folding.host.end(), 0);
  std::vector<OpId> folded;
  const auto try_fold = [&](OpId op, OpId origin) {
    // With no consumer to carry its chip, an op keeps its box.
    if (first_data_consumer(flat, op) == kNoOp) return;
    folding.origin[op] = origin;
    folded.push_back(op);
  };
  for (OpId op = 0; enabled && op < flat.size(); ++op) {
    if ((flat.traits(op).is_constant || is_variable(flat, op)) && data_input_count(flat, op) == 0) try_fold(op, op);
  }
  for (size_t next = 0; next < folded.size(); ++next) {
    const OpId op = folded[next];
    for (const EdgeId id : flat.outputs(op)) {
      const FlatGraph::Edge& edge = flat.edges()[id];
      const OpTraits& traits = flat.traits(edge.to);
      if (!edge.is_control() && (traits.passes_on || traits.prepares_constant) && flat.bodies(edge.to).empty() &&
          data_input_count(flat, edge.to) == 1) {
        try_fold(edge.to, folding.origin[op]);
      }
    }
  }
  // A folded consumer comes later in the list than what it reads, so going backwards finds its host settled.
  for (auto op = folded.rbegin(); op != folded.rend(); ++op)
    folding.host[*op] = folding.host[first_data_consumer(flat, *op)];
  return folding;
}

std::string chip_text(const FlatGraph& flat, const Folding& folding, const FlatGraph::Edge& input,
                      const ModelFacts* names) {
  const OpId origin = folding.origin[input.from];
  const std::string name = names != nullptr ? weight_name(*names, origin, input.to) : "";
  if (flat.traits(origin).is_constant)
    return constant_text(flat, origin, name.empty() || !names->is_model() ? "const" : name);
  const TensorType type = flat.output_type(input.from, input.port);
  const bool has_shape = type.dtype != DType::kResource && type.shape.rank() > 0;
  return (name.empty() ? variable_name(flat, origin) : name) +
         (has_shape ? " " + shortened(type.shape.to_label(), kChipWidth) : "");
}

}  // namespace tracescope::inline viz
