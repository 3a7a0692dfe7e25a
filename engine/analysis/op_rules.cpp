#include "engine/analysis/op_rules.h"

#include "engine/analysis/layer_meaning.h"
#include "formats/graph/op_signature.h"
#include "formats/system/error.h"

namespace tracescope::inline engine {
namespace {

/// `fact_of(op, port)` says what is known of a tensor. `read` is given the context after the rule has run.
template <typename FactOf, typename Read>
auto run_rule(const FlatGraph& flat, OpId op, FactOf fact_of, Read read) {
  TensorFacts inputs;
  for (const FlatGraph::Edge& edge : flat.inputs(op)) {
    if (!edge.is_control()) inputs.push_back(fact_of(edge.from, edge.port));
  }
  TensorFacts outputs(flat.graph(op).output_types(flat.node_id(op)).size());
  for (int32_t port = 0; port < std::ssize(outputs); ++port) outputs[port] = fact_of(op, port);
  const Attrs attrs = flat.graph(op).attrs(flat.node_id(op));
  OpContext context(flat.node(op).op, attrs, std::move(inputs), std::move(outputs));
  context.meaning.op_class = flat.traits(op).op_class;
  try {
    flat.traits(op).rule(context);
  } catch (const FormatError&) {
    context.multiply_adds = {0, Gap::kSize};
  }
  return read(context);
}

}  // namespace

Amount products_of(const FlatGraph& flat, const Costs& costs, OpId op) {
  const OpTraits& traits = flat.traits(op);
  if (traits.is_opaque && !flat.is_plain_call(op)) return {0, Gap::kNoRule};
  if (!flat.bodies(op).empty()) return {};
  if (!traits.body_attrs().empty()) return {0, Gap::kClosedCall};
  if (traits.calls_python || flat.node(op).op == "SymbolicGradient") return {0, Gap::kNoRule};
  if (traits.is_listed && traits.op_class != OpClass::kOther && !multiplies(traits.op_class)) return {};
  if (traits.rule == nullptr) {
    const bool is_foreign =
        !traits.is_listed && (flat.module().is_translated() || find_op_signature(flat.node(op).op) == nullptr);
    return {0, is_foreign || multiplies(traits.op_class) ? Gap::kNoRule : Gap::kNothing};
  }
  bool assumes_batch = false;
  const auto at_batch_of_one = [&](OpId source, int32_t port) {
    if (source == op) source = cropped_result(flat, op);
    assumes_batch |= !flat.output_type(source, port).shape.is_fully_defined();
    return TensorFact{costs.sized_type(source, port)};
  };
  Amount products = run_rule(flat, op, at_batch_of_one, [](const OpContext& context) { return context.multiply_adds; });
  products.assumes_batch = costs.has_open_batch && assumes_batch && products.value > 0;
  return products;
}

OpMeaning meaning_of(const ModelFacts& facts, OpId op) {
  const FlatGraph& flat = facts.flat();
  if (flat.traits(op).rule == nullptr || !flat.bodies(op).empty()) return {flat.traits(op).op_class};
  const auto as_shown = [&](OpId source, int32_t port) {
    if (const WeightId weight = facts.weight_of(source); weight != kNoWeight && port == 0) {
      // A graph need not store the shape of a variable's read.
      const TensorType type = flat.output_type(source, port);
      const bool is_known = type.shape.has_rank() && type.dtype != DType::kResource;
      return TensorFact{.type = is_known ? type : facts.weights()[weight].type, .is_weight = true};
    }
    return TensorFact{.type = flat.output_type(source, port),
                      .is_weight = stored_operand(facts, source).weight != kNoWeight};
  };
  return run_rule(flat, op, as_shown, [](OpContext& context) {
    std::erase_if(context.meaning.operands,
                  [&](const auto& operand) { return !context.input(operand.input).is_weight; });
    for (OpMeaning::Operand& operand : context.meaning.operands)
      operand.input = std::ranges::count(std::span(context.inputs).first(operand.input), true, &TensorFact::is_given);
    if (context.meaning.op_class == OpClass::kMatMul &&
        std::ranges::count(context.inputs, true, &TensorFact::is_weight) > 0)
      context.meaning.op_class = OpClass::kDense;
    return std::move(context.meaning);
  });
}

}  // namespace tracescope::inline engine
