#include "engine/tracing/xla_obstacle.h"

#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {
namespace {

bool has_xla_kernel(const OpGraph& graph, const OpNode& node) {
  const OpTraits& traits = op_traits(node.type);
  if (traits.is_pipeline || traits.reaches_outside) return false;
  // XLA drops an assertion, with the texts that lead to it.
  if (traits.is_constant || traits.is_input || traits.control != ControlKind::kNone || traits.is_assertion) return true;
  const auto is_text = [](const ValueInfo& value) { return value.type.dtype == DType::kString; };
  return std::ranges::none_of(node.outputs, is_text) &&
         std::ranges::none_of(node.inputs, [&](Endpoint input) { return is_text(graph.info(input)); });
}

}  // namespace

std::string find_xla_obstacle(const OpGraph& body) {
  for (const OpGraph* compiled : reachable_graphs(body)) {
    for (const OpGraph* graph : compiled->is_compiled ? reachable_graphs(*compiled) : std::vector<const OpGraph*>()) {
      // As in TensorFlow, also an op that no result needs.
      for (NodeId id = 0; id < graph->size(); ++id) {
        const OpNode& node = graph->node(id);
        if (has_xla_kernel(*graph, node)) continue;
        return fmt::format(
            "{} has jit_compile=True, but XLA has no kernel for {} '{}': it takes no strings, Python "
            "callbacks or datasets. Move that op out of the compiled function",
            compiled->label(), node.type, node.name);
      }
    }
  }
  return "";
}

}  // namespace tracescope::inline engine
