#include "engine/model/shape_flow.h"

#include "engine/core/evaluate.h"
#include "engine/run/run_setup.h"
#include "engine/tracing/graph_import.h"
#include "formats/support/text.h"

// The recursion here follows opened calls, so it is at most kMaxOpenCallDepth deep.

namespace tracescope {
namespace {

// A loop's shapes only ever get vaguer, which takes a round for each variable that passes the vagueness on.
constexpr int kMostRounds = 8;
constexpr int64_t kLargestLoadedConstant = 256;

bool have_same_value(const Array& first, const Array& second) {
  return first.has_value() && first.data() == second.data() && first.type() == second.type();
}

/// Makes `known` true of `other` as well. Returns whether that changed it.
bool relax(ValueInfo& known, const ValueInfo& other) {
  const ValueInfo before = known;
  known.type.shape = known.type.shape.relaxed_with(other.type.shape);
  known.held.shape = known.held.shape.relaxed_with(other.held.shape);
  if (!have_same_value(known.constant, other.constant)) known.constant = {};
  if (known.partial != other.partial) known.partial.reset();
  return known.type != before.type || known.held != before.held || known.partial != before.partial ||
         known.constant.has_value() != before.constant.has_value();
}

/// Producers first, but for the edges that close a cycle.
std::vector<NodeId> producers_first(const Graph& graph) {
  std::vector<NodeId> order;
  std::vector<bool> is_seen(graph.size());
  std::vector<std::pair<NodeId, size_t>> path;
  for (NodeId start = 0; start < graph.size(); ++start) {
    if (!is_seen[start]) path.emplace_back(start, 0);
    is_seen[start] = true;
    while (!path.empty()) {
      const NodeId id = path.back().first;
      if (path.back().second == graph.inputs(id).size()) {
        order.push_back(id);
        path.pop_back();
        continue;
      }
      const Endpoint input = graph.inputs(id)[path.back().second++];
      if (input.node == kNoNode || input.is_control() || is_seen[input.node] ||
          graph.node(input.node).op == "NextIteration")
        continue;
      is_seen[input.node] = true;
      path.emplace_back(input.node, 0);
    }
  }
  return order;
}

class ShapeFlow {
 public:
  ShapeFlow(const FlatGraph& flat, const std::map<OpId, Shape>& given)
      : flat_(flat), given_(given), infos_(flat.size()), budget_(32 * static_cast<int64_t>(flat.size()) + 10'000) {}

  InferredShapes run() {
    flow_through(flat_.instances()[0], {});
    for (const ValueInfos& outputs : infos_) {
      result_.starts.push_back(static_cast<uint32_t>(result_.shapes.size()));
      for (const ValueInfo& output : outputs)
        result_.shapes.push_back(budget_ > 0 ? output.type.shape : Shape::unknown());
    }
    result_.starts.push_back(static_cast<uint32_t>(result_.shapes.size()));
    result_.replaces_stored = !given_.empty();
    return std::move(result_);
  }

 private:
  /// Returns what is known of its results. A TensorFlow 1 loop needs several passes.
  ValueInfos flow_through(const FlatGraph::Instance& instance, const ValueInfos& arguments) {
    const Graph& graph = *instance.graph;
    const std::vector<NodeId> order = producers_first(graph);
    for (const NodeId id : order) infos_[instance.first_op + id].clear();
    for (int round = 0; round <= kMostRounds && (budget_ -= graph.size()) > 0; ++round) {
      bool has_loop = false;
      bool has_changed = round == 0;
      for (const NodeId id : order) {
        const OpId op = instance.first_op + id;
        ValueInfos outputs = id < std::min<int64_t>(graph.argument_count(), std::ssize(arguments))
                                 ? ValueInfos{arguments[id]}
                                 : outputs_of(op);
        const bool is_merge = graph.node(id).op == "Merge" && !outputs.empty();
        if (is_merge && round == kMostRounds) outputs[0].type.shape = Shape::unknown();
        has_changed |= is_merge && !infos_[op].empty() && relax(infos_[op][0], outputs[0]);
        has_loop |= graph.node(id).op == "NextIteration";
        infos_[op] = std::move(outputs);
      }
      if (!has_loop || !has_changed) break;
    }
    ValueInfos results;
    for (int index = 0; index < graph.result_count(); ++index) {
      const ValueInfos inputs = inputs_of(instance.first_op + graph.result(index));
      results.push_back(inputs.empty() ? ValueInfo() : inputs[0]);
    }
    return results;
  }

  /// Those that are not known yet, which is how a loop's back edge starts, are left out.
  ValueInfos inputs_of(OpId op) const {
    ValueInfos inputs;
    for (const Endpoint input : flat_.graph(op).inputs(flat_.node_id(op))) {
      if (input.is_control() || input.node == kNoNode) continue;
      const ValueInfos& outputs = infos_[flat_.instance(op).first_op + input.node];
      if (input.port < std::ssize(outputs)) inputs.push_back(outputs[input.port]);
    }
    return inputs;
  }

  ValueInfos outputs_of(OpId op) {
    OpNode node = load_node(flat_.module(), flat_.graph(op), flat_.node_id(op));
    ValueInfos outputs = node.outputs;
    if (const auto given = given_.find(op); given != given_.end() && !outputs.empty()) {
      outputs[0].type.shape = given->second;
      return outputs;
    }
    ValueInfos inputs = inputs_of(op);
    const ValueInfos learnt =
        flat_.bodies(op).empty() ? apply_rule(op, node, inputs) : flow_into_bodies(op, std::move(inputs));
    const bool trusts_stored = given_.empty() || node.inputs.empty();
    for (size_t port = 0; port < outputs.size(); ++port) {
      const TensorType stored = outputs[port].type;
      outputs[port] = port < learnt.size() ? learnt[port] : ValueInfo();
      TensorType& type = outputs[port].type;
      if (stored.dtype != DType::kInvalid) type.dtype = stored.dtype;
      if (trusts_stored) type.shape = type.shape.merged_with(stored.shape).value_or(stored.shape);
    }
    return outputs;
  }

  ValueInfos apply_rule(OpId op, OpNode& node, const ValueInfos& inputs) {
    if (node.type == "Merge") node.attrs.set("N", static_cast<int64_t>(inputs.size()));
    if (node.def == nullptr || node.signature == nullptr ||
        (inputs.size() != node.inputs.size() && node.type != "Merge"))
      return {};
    if (node.type == "Const" && node.outputs[0].type.shape.element_count() <= kLargestLoadedConstant)
      preload_constant(node);
    try {
      ValueInfos outputs = infer_outputs(node, inputs);
      // What a variable holds is often stored only on its reads.
      if (node.type == "ReadVariableOp" && !outputs[0].type.shape.has_rank())
        outputs[0].type.shape = node.outputs[0].type.shape;
      return outputs;
    } catch (const EngineError& error) {
      const bool knows_dtypes =
          std::ranges::none_of(inputs, [](const ValueInfo& input) { return input.type.dtype == DType::kInvalid; });
      if (result_.failed_op == kNoOp && error.kind() != ErrorKind::kUnsupported && knows_dtypes) {
        result_.failed_op = op;
        result_.failure = printable(error.what());
      }
      return {};
    }
  }

  ValueInfos flow_into_bodies(OpId op, ValueInfos inputs) {
    const auto bodies = flat_.bodies(op);
    const std::string_view type = flat_.node(op).op;
    if (flat_.is_plain_call(op)) return flow_through(bodies[0], inputs);
    if (type.ends_with("While") && bodies.size() == 2) return flow_around_loop(bodies[0], bodies[1], std::move(inputs));
    const bool is_branching = (type.ends_with("If") || type.ends_with("Case")) && !inputs.empty();
    const ValueInfos arguments = is_branching ? ValueInfos(inputs.begin() + 1, inputs.end()) : ValueInfos();
    ValueInfos outputs = flow_through(bodies[0], arguments);
    for (const FlatGraph::Instance& body : bodies.subspan(1)) {
      const ValueInfos other = flow_through(body, arguments);
      for (size_t port = 0; port < outputs.size(); ++port)
        relax(outputs[port], port < other.size() ? other[port] : ValueInfo());
    }
    return is_branching ? outputs : ValueInfos();
  }

  ValueInfos flow_around_loop(const FlatGraph::Instance& condition, const FlatGraph::Instance& body,
                              ValueInfos values) {
    for (int round = 0, has_changed = 1; has_changed != 0 && round <= kMostRounds; ++round) {
      for (ValueInfo& value : values) {
        if (round == kMostRounds) relax(value, {});
      }
      const ValueInfos results = flow_through(body, values);
      has_changed = 0;
      for (size_t index = 0; index < values.size(); ++index)
        has_changed += relax(values[index], index < results.size() ? results[index] : ValueInfo()) ? 1 : 0;
    }
    flow_through(condition, values);
    return values;
  }

  const FlatGraph& flat_;
  const std::map<OpId, Shape>& given_;
  std::vector<ValueInfos> infos_;
  /// Loops within loops multiply their rounds.
  int64_t budget_;
  InferredShapes result_;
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
  return ShapeFlow(flat, given).run();
}

}  // namespace tracescope
