#include "engine/tracing/shape_inference.h"

#include "engine/run/plan.h"
#include "engine/tracing/type_flow.h"

namespace tracescope::inline engine {
namespace {

// Calls may multiply at each level. Beyond these limits, the shapes of a body's own trace are used.
constexpr int64_t kMostNodesVisited = 1'000'000;
constexpr int kDeepestCall = 32;

void refine(ValueInfo& known, ValueInfo learnt) {
  learnt.type = {known.type.dtype, known.type.shape.merged_with(learnt.type.shape).value_or(known.type.shape)};
  if (learnt.held.dtype == DType::kInvalid) learnt.held = known.held;
  known = std::move(learnt);
}

/// One call of a finished body. It keeps only what differs from the body's own trace. As in TensorFlow, branches and
/// loops keep the shapes that they declare.
class CallScope : public FlowScope {
 public:
  CallScope(const OpGraph& body, int depth) : body_(body), depth_(depth) {}

  std::vector<NodeId> begin(const ValueInfos& arguments) override {
    changed_.clear();
    for (size_t index = 0; const NodeId id : body_.inputs()) {
      if (depth_ > kDeepestCall || index == arguments.size()) break;
      const ValueInfo& given = arguments[index++];
      if (!given.type.shape.accepts(body_.info({id, 0}).type.shape)) settle(id, {given});
    }
    std::vector<NodeId> order;
    if (changed_.empty()) return order;
    for (const Plan::Instruction& instruction : plan_of(body_).instructions) {
      if (instruction.node != kNoNode) order.push_back(instruction.node);
    }
    return order;
  }

  const OpNode* visit(NodeId id) override {
    const OpNode& node = body_.node(id);
    const auto is_changed = [&](Endpoint input) { return changed_.contains(input.node); };
    return node.def != nullptr && std::ranges::any_of(node.inputs, is_changed) ? &node : nullptr;
  }

  const ValueInfo* known(Endpoint tensor) const override {
    const auto found = changed_.find(tensor.node);
    const ValueInfos& outputs = found != changed_.end() ? found->second : body_.node(tensor.node).outputs;
    return tensor.port < std::ssize(outputs) ? &outputs[tensor.port] : nullptr;
  }

  Bodies bodies(NodeId id) override {
    Bodies called;
    for (const auto& [function, role] : bodies_of(body_, body_.node(id))) {
      const auto callee = body_.functions().find(function);
      if (role.empty() && callee != body_.functions().end())
        called.push_back(std::make_unique<CallScope>(*callee->second, depth_ + 1));
    }
    return called;
  }

  void settle(NodeId id, ValueInfos learnt) override {
    if (learnt.empty()) return;
    ValueInfos& outputs = changed_[id] = body_.node(id).outputs;
    for (size_t port = 0; port < std::min(outputs.size(), learnt.size()); ++port)
      refine(outputs[port], std::move(learnt[port]));
  }

  ValueInfos results() const override {
    ValueInfos all;
    for (const Endpoint output : body_.outputs) {
      ValueInfo& result = all.emplace_back();
      if (const ValueInfo* info = output.node != kNoNode ? known(output) : nullptr) {
        result.type = info->type;
        result.held = info->held;
      }
    }
    return all;
  }

 private:
  const OpGraph& body_;
  int depth_;
  std::unordered_map<NodeId, ValueInfos> changed_;
};

}  // namespace

ValueInfos infer_results(const OpGraph& body, const ValueInfos& inputs) {
  int64_t budget = kMostNodesVisited;
  CallScope call(body, 0);
  return flow_types(call, inputs, budget);
}

}  // namespace tracescope::inline engine
