#include "engine/analysis/shape_flow.h"

#include "engine/run/run_setup.h"
#include "engine/tracing/graph_import.h"
#include "engine/tracing/type_flow.h"
#include "formats/graph/op_signature.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/topological_order.h"
#include "formats/system/text.h"

namespace tracescope {
namespace {

constexpr int64_t kLargestLoadedConstant = 256;

/// What the scopes of one flat graph share.
struct FileShapes {
  const FlatGraph& flat;
  const std::map<OpId, Shape>& given;
  std::vector<ValueInfos> infos;  ///< Per op.
  InferredShapes result;
};

/// Such a rule reads no more than the first input and those that are no lists. The full check of a file's inputs would
/// refuse the empty lists that collectives and fused ops have.
void use_shape_rule(OpNode& node) {
  const auto& declared = node.signature->inputs;
  const auto single_count = std::ranges::count(declared, false, &ArgSignature::is_list);
  if (std::ssize(node.inputs) < single_count || (node.inputs.empty() && !declared.empty())) return;
  node.def = find_shape_rule(node.type);
  node.is_foreign = false;
}

/// One instance of a flat graph. Its nodes are decoded one at a time.
class InstanceScope : public FlowScope {
 public:
  InstanceScope(FileShapes& file, const FlatGraph::Instance& instance)
      : file_(file), graph_(*instance.graph), first_(instance.first_op) {}

  std::vector<NodeId> begin(const ValueInfos& arguments) override {
    passed_count_ = static_cast<NodeId>(std::min<int64_t>(graph_.argument_count(), std::ssize(arguments)));
    for (NodeId id = 0; id < graph_.size(); ++id)
      file_.infos[first_ + id] = id < passed_count_ ? ValueInfos{arguments[id]} : ValueInfos();
    const auto producer_of = [&](Endpoint input) {
      if (input.node == kNoNode || input.is_control()) return kNoNode;
      return graph_.traits(input.node).control == ControlKind::kNextIteration ? kNoNode : input.node;
    };
    return topological_order(
        graph_.size(), [&](NodeId id) { return graph_.inputs(id); }, producer_of);
  }

  const OpNode* visit(NodeId id) override {
    if (id < passed_count_) return nullptr;
    node_ = load_node(file_.flat.module(), graph_, id);
    if (node_.outputs.empty()) return &node_;
    if (node_.def == nullptr && node_.signature != nullptr) use_shape_rule(node_);
    if (const auto given = file_.given.find(first_ + id); given != file_.given.end()) {
      (file_.infos[first_ + id] = node_.outputs)[0].type.shape = given->second;
      return nullptr;
    }
    if (op_traits(node_.type).is_constant && node_.outputs[0].type.shape.element_count() <= kLargestLoadedConstant)
      preload_constant(node_);
    return &node_;
  }

  const ValueInfo* known(Endpoint tensor) const override {
    if (tensor.node == kNoNode || tensor.is_control()) return nullptr;
    const ValueInfos& outputs = file_.infos[first_ + tensor.node];
    return tensor.port < std::ssize(outputs) ? &outputs[tensor.port] : nullptr;
  }

  Bodies bodies(NodeId id) override {
    Bodies opened;
    for (const FlatGraph::Instance& body : file_.flat.bodies(first_ + id))
      opened.push_back(std::make_unique<InstanceScope>(file_, body));
    return opened;
  }

  void settle(NodeId id, ValueInfos learnt) override {
    // What a variable holds is often stored only on its reads.
    const bool needs_stored = op_traits(node_.type).is_read && !learnt.empty() && !learnt[0].type.shape.has_rank();
    const bool trusts_stored = file_.given.empty() || node_.inputs.empty() || needs_stored;
    learnt.resize(node_.outputs.size());
    for (size_t port = 0; port < learnt.size(); ++port) {
      const TensorType& stored = node_.outputs[port].type;
      TensorType& type = learnt[port].type;
      if (stored.dtype != DType::kInvalid) type.dtype = stored.dtype;
      if (trusts_stored) type.shape = type.shape.merged_with(stored.shape).value_or(stored.shape);
    }
    file_.infos[first_ + id] = std::move(learnt);
  }

  void reject(NodeId id, const ValueInfos& inputs, const EngineError& error) override {
    const auto lacks_dtype = [](const ValueInfo& input) { return input.type.dtype == DType::kInvalid; };
    if (file_.result.failed_op != kNoOp || std::ranges::any_of(inputs, lacks_dtype)) return;
    file_.result.failed_op = first_ + id;
    file_.result.failure = printable(error.what());
  }

  ValueInfos results() const override {
    ValueInfos all;
    for (int index = 0; index < graph_.result_count(); ++index) {
      const auto inputs = graph_.inputs(graph_.result(index));
      const ValueInfo* info = inputs.empty() ? nullptr : known(inputs[0]);
      all.push_back(info != nullptr ? *info : ValueInfo());
    }
    return all;
  }

 private:
  FileShapes& file_;
  const Graph& graph_;
  OpId first_;
  NodeId passed_count_ = 0;
  OpNode node_;
};

}  // namespace

bool lacks_shapes(const FlatGraph& flat) {
  constexpr OpId kOpsSampled = 200;
  int sampled = 0;
  int lacking = 0;
  for (OpId op = 0; op < flat.size(); op += 1 + flat.size() / kOpsSampled) {
    if (!flat.is_stored(op) || flat.graph(op).inputs(flat.node_id(op)).empty() ||
        flat.graph(op).output_types(flat.node_id(op)).empty())
      continue;
    ++sampled;
    lacking += std::holds_alternative<std::monostate>(flat.graph(op).attr(flat.node_id(op), "_output_shapes")) ? 1 : 0;
  }
  return lacking * 20 > sampled;
}

InferredShapes infer_shapes(const FlatGraph& flat, const std::map<OpId, Shape>& given) {
  FileShapes file{flat, given, std::vector<ValueInfos>(flat.size()), {}};
  InstanceScope root(file, flat.instances()[0]);
  int64_t budget = 32 * static_cast<int64_t>(flat.size()) + 10'000;
  flow_types(root, {}, budget);
  InferredShapes result = std::move(file.result);
  for (const ValueInfos& outputs : file.infos) {
    result.starts.push_back(static_cast<uint32_t>(result.shapes.size()));
    for (const ValueInfo& output : outputs) result.shapes.push_back(budget > 0 ? output.type.shape : Shape::unknown());
  }
  result.starts.push_back(static_cast<uint32_t>(result.shapes.size()));
  result.replaces_stored = !given.empty();
  return result;
}

}  // namespace tracescope
