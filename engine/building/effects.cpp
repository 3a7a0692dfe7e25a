#include "engine/building/effects.h"

#include <set>

#include "engine/building/apply_op.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline engine {
namespace {

/// Random ops are stateful, but TensorFlow neither orders them nor runs one whose result is unused.
bool has_effects(const OpNode& node) { return node.is_stateful() && !op_traits(node.type).is_random; }

bool only_reads(const OpNode& node, size_t input) {
  if (op_traits(node.type).only_reads) return true;
  const auto* read_only = node.attrs.find_as<std::vector<int64_t>>("_read_only_resource_inputs");
  return read_only != nullptr && std::ranges::binary_search(*read_only, static_cast<int64_t>(input));
}

/// For each input of the body, whether it is a variable that the body may change.
std::vector<bool> written_inputs(const OpGraph& body) {
  std::vector<bool> is_written(body.size());
  for (NodeId id = 0; id < body.size(); ++id) {
    const OpNode& node = body.node(id);
    for (size_t index = 0; index < node.inputs.size(); ++index) {
      const Endpoint input = node.inputs[index];
      if (body.info(input).type.dtype == DType::kResource && !only_reads(node, index)) is_written[input.node] = true;
    }
  }
  std::vector<bool> result;
  for (const NodeId input : body.inputs()) result.push_back(is_written[input]);
  return result;
}

struct ResourceUses {
  NodeId last_write = kNoNode;
  std::vector<NodeId> reads_since;
};

/// A dataset's function runs only when some later op takes elements. So that op uses what the function captured.
class PipelineResources {
 public:
  /// The resources that the node uses through its datasets and iterators. Give it the nodes in their order.
  std::set<std::pair<NodeId, int32_t>> visit(const OpGraph& body, NodeId id) {
    const OpNode& node = body.node(id);
    if (carried_.empty() && !op_traits(node.type).is_pipeline) return {};
    std::set<std::pair<NodeId, int32_t>> used;
    for (const Endpoint input : node.inputs) {
      if (const auto found = carried_.find(input.node); found != carried_.end())
        used.insert(found->second.begin(), found->second.end());
    }
    if (op_traits(node.type).container == ContainerUse::kStartIterator) carried_[node.inputs[1].node] = used;
    if (node.outputs.size() != 1 || node.outputs[0].type.dtype != DType::kVariant || !op_traits(node.type).is_pipeline)
      return used;
    std::set<std::pair<NodeId, int32_t>>& own = carried_[id] = used;
    for (const Endpoint input : node.inputs) {
      if (body.info(input).type.dtype == DType::kResource) own.emplace(input.node, input.port);
    }
    return used;
  }

 private:
  std::map<NodeId, std::set<std::pair<NodeId, int32_t>>> carried_;
};

}  // namespace

void order_effects(OpGraph& body) {
  std::vector<bool> is_consumed(body.size());
  for (NodeId id = 0; id < body.size(); ++id) {
    for (const Endpoint input : body.node(id).inputs) is_consumed[input.node] = true;
  }

  std::map<std::pair<NodeId, int32_t>, ResourceUses> resources;
  NodeId last_other_effect = kNoNode;
  PipelineResources pipelines;
  for (NodeId id = 0; id < body.size(); ++id) {
    OpNode& node = body.mutable_node(id);
    if (has_effects(node) && (!op_traits(node.type).only_reads || is_consumed[id])) body.control_outputs.push_back(id);

    std::set<NodeId> waits_for(node.control_inputs.begin(), node.control_inputs.end());
    bool uses_resource = false;
    for (size_t index = 0; index < node.inputs.size(); ++index) {
      const Endpoint input = node.inputs[index];
      if (body.info(input).type.dtype != DType::kResource) continue;
      uses_resource = true;
      ResourceUses& uses = resources[{input.node, input.port}];
      waits_for.insert(uses.last_write);
      if (only_reads(node, index)) {
        uses.reads_since.push_back(id);
      } else {
        waits_for.insert(uses.reads_since.begin(), uses.reads_since.end());
        uses = {id, {}};
      }
    }
    for (const auto& resource : pipelines.visit(body, id)) {
      ResourceUses& uses = resources[resource];
      waits_for.insert(uses.last_write);
      waits_for.insert(uses.reads_since.begin(), uses.reads_since.end());
      uses = {id, {}};
    }
    if (has_effects(node) && !uses_resource) waits_for.insert(std::exchange(last_other_effect, id));
    waits_for.erase(kNoNode);
    waits_for.erase(id);
    node.control_inputs.assign(waits_for.begin(), waits_for.end());
  }

  if (body.control_outputs.empty() || body.outputs.empty()) return;
  const NodeId barrier = apply_op("NoOp", {}).node;
  body.mutable_node(barrier).control_inputs = body.control_outputs;
  for (const Endpoint output : body.outputs) {
    OpNode& node = body.mutable_node(output.node);
    if (op_traits(node.type).is_identity && !is_consumed[output.node]) node.control_inputs.push_back(barrier);
  }
}

std::vector<int64_t> read_only_inputs(const Tensors& inputs, size_t first,
                                      std::initializer_list<const OpGraph*> bodies) {
  std::vector<int64_t> positions;
  for (size_t index = first; index < inputs.size(); ++index) {
    if (inputs[index].dtype() == DType::kResource) positions.push_back(static_cast<int64_t>(index));
  }
  for (const OpGraph* body : bodies) {
    if (positions.empty()) break;
    const std::vector<bool> is_written = written_inputs(*body);
    std::erase_if(positions, [&](int64_t position) { return is_written[position - first]; });
  }
  return positions;
}

bool has_stateful_op(const OpGraph& body) {
  for (NodeId id = 0; id < body.size(); ++id) {
    if (body.node(id).is_stateful()) return true;
  }
  return false;
}

}  // namespace tracescope::inline engine
