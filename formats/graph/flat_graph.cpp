#include "formats/graph/flat_graph.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "formats/graph/op_signature.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope::inline formats {
namespace {

constexpr int64_t kSmallestOpBudget = 200'000;
constexpr int64_t kSmallestPortBudget = 2'000'000;
constexpr size_t kManyOutputs = 16;

/// Which of the caller's inputs feeds a body's first parameter, or -1 if that is not known for the op.
int first_passed_input(Dialect dialect, const OpTraits& caller, const FlatGraph::Instance& body) {
  // Each of XLA's branches has an operand of its own.
  if (dialect == Dialect::kHlo && caller.is_branching()) return -1;
  return body.role.empty() ? 0 : caller.first_body_input();
}

std::vector<Callee> translated_callees(const Attrs& attrs) {
  std::vector<Callee> found;
  for (const auto& [name, value] : attrs.entries()) {
    if (const auto* body = std::get_if<FunctionName>(&value))
      found.push_back({body->name, name == kCalledFunctionAttr ? "" : name});
  }
  // By name, the body would come before its condition, and `else` before `then`.
  std::ranges::reverse(found);
  return found;
}

}  // namespace

std::vector<Callee> callees(const Module& module, const Graph& graph, NodeId id) {
  if (module.is_translated()) return translated_callees(graph.attrs(id));
  const std::string_view op = graph.node(id).op;
  if (module.find_function(op) != nullptr) return {{std::string(op), ""}};
  std::vector<Callee> found;
  const OpSignature* signature = find_op_signature(op);
  if (signature == nullptr) return found;
  for (const AttrSignature& attr : signature->attrs) {
    if (attr.kind != "func" && attr.kind != "list(func)") continue;
    const AttrValue value = graph.attr(id, attr.name);
    if (const auto* one = std::get_if<FunctionName>(&value)) {
      found.push_back({one->name, graph.traits(id).control == ControlKind::kCall ? "" : attr.name});
    } else if (const auto* many = std::get_if<std::vector<FunctionName>>(&value)) {
      for (const FunctionName& each : *many) found.push_back({each.name, "branch_" + std::to_string(found.size())});
    }
  }
  return found;
}

FlatGraph::FlatGraph(std::shared_ptr<const Module> module, const Graph& root, bool open_calls)
    : module_(std::move(module)) {
  static std::atomic<uint64_t> graphs_made = 0;
  serial_number_ = ++graphs_made;
  add_instance({&root});
  if (open_calls && !module_->functions().empty()) {
    Budget stored{module_->main().size(), 0};
    for (const Graph& function : module_->functions())
      stored = {stored.ops + function.size(), stored.ports + function.port_count()};
    Budget left{std::max(kSmallestOpBudget, 3 * stored.ops) - size(), std::max(kSmallestPortBudget, 3 * stored.ports)};
    // New ops join the end of this loop, so shallow calls get the budget first.
    for (OpId op = 0; op < size(); ++op) open_bodies(op, left);
  }
  input_starts_.reserve(size() + 1);
  for (OpId op = 0; op < size(); ++op) {
    input_starts_.push_back(static_cast<EdgeId>(edges_.size()));
    add_inputs(op);
  }
  input_starts_.push_back(static_cast<EdgeId>(edges_.size()));
  index_outputs();
}

void FlatGraph::add_instance(Instance instance) {
  instance.first_op = size();
  instance_of_.insert(instance_of_.end(), instance.graph->size(), static_cast<int32_t>(instances_.size()));
  instances_.push_back(std::move(instance));
}

void FlatGraph::open_bodies(OpId op, Budget& left) {
  const int depth = instance(op).depth + 1;
  if (depth > kMaxOpenCallDepth || !is_stored(op)) return;
  std::vector<Instance> opened;
  Budget after = left;
  for (auto& [name, role] : callees(*module_, graph(op), node_id(op))) {
    const Graph* body = module_->find_function(name);
    if (body == nullptr) return;
    for (OpId caller = op; caller != kNoOp; caller = instance(caller).caller) {
      if (&graph(caller) == body) return;
    }
    after = {after.ops - body->size(), after.ports - body->port_count()};
    if (body->size() > 0) opened.push_back({body, 0, op, std::move(role), depth});
  }
  if (after.ops < 0 || after.ports < 0) return;
  left = after;
  for (Instance& body : opened) add_instance(std::move(body));
}

std::span<const FlatGraph::Instance> FlatGraph::bodies(OpId op) const {
  return {std::ranges::lower_bound(instances_, op, {}, &Instance::caller),
          std::ranges::upper_bound(instances_, op, {}, &Instance::caller)};
}

FlatGraph::Edge FlatGraph::source_of(OpId first_op, Endpoint input) const {
  const OpId producer = first_op + input.node;
  if (!input.is_control() && is_plain_call(producer)) {
    const Instance& body = bodies(producer)[0];
    if (input.port < body.graph->result_count()) return {body.first_op + body.graph->result(input.port), 0};
  }
  return {producer, input.port};
}

void FlatGraph::add_argument_input(OpId op) {
  const OpId caller = instance(op).caller;
  const int first = caller != kNoOp ? first_passed_input(module_->dialect(), traits(caller), instance(op)) : -1;
  if (first < 0) return;
  const auto passed = graph(caller).inputs(node_id(caller));
  const size_t index = first + node_id(op);
  if (index >= passed.size() || passed[index].is_control() || passed[index].node == kNoNode) return;
  edges_.push_back(source_of(instance(caller).first_op, passed[index]));
  edges_.back().to = op;
}

void FlatGraph::add_inputs(OpId op) {
  if (node_id(op) < graph(op).argument_count()) return add_argument_input(op);
  const auto own_bodies = bodies(op);
  const int first = own_bodies.empty() ? -1 : first_passed_input(module_->dialect(), traits(op), own_bodies[0]);
  int index = 0;
  for (const Endpoint input : graph(op).inputs(node_id(op))) {
    const int parameter = index++ - first;
    const bool enters_body =
        first >= 0 && !input.is_control() && parameter >= 0 && parameter < own_bodies[0].graph->argument_count();
    if (input.node == kNoNode || enters_body) continue;
    edges_.push_back(source_of(instance(op).first_op, input));
    edges_.back().to = op;
  }
  // A branch or loop stays as a box of its own, which collects what its bodies return.
  for (const Instance& body : is_plain_call(op) ? std::span<const Instance>() : own_bodies) {
    for (int result = 0; result < body.graph->result_count(); ++result)
      edges_.push_back({body.first_op + body.graph->result(result), 0, op});
  }
}

void FlatGraph::index_outputs() {
  output_starts_.assign(size() + 1, 0);
  for (const Edge& edge : edges_) ++output_starts_[edge.from + 1];
  std::partial_sum(output_starts_.begin(), output_starts_.end(), output_starts_.begin());
  std::vector<EdgeId> next_slot = output_starts_;
  outputs_.resize(edges_.size());
  for (const Edge& edge : edges_) outputs_[next_slot[edge.from]++] = id_of(edge);
}

std::string FlatGraph::path(OpId op) const {
  std::string text(node(op).name);
  for (; instance(op).caller != kNoOp; op = instance(op).caller) {
    const std::string& role = instance(op).role;
    text.insert(0, std::string(node(instance(op).caller).name) + "/" + role + (role.empty() ? "" : "/"));
  }
  return text;
}

TensorType FlatGraph::output_type(OpId op, int32_t port) const { return output_type(op, port, inferred_); }

TensorType FlatGraph::output_type(OpId op, int32_t port, const InferredShapes& inferred) const {
  TensorType type = stored_type(op, port);
  if (inferred.starts.empty() || port < 0) return type;
  // A result is whatever feeds it.
  for (int hops = 0; hops <= kMaxOpenCallDepth && traits(op).is_result && !inputs(op).empty(); ++hops) {
    port = std::max(inputs(op)[0].port, 0);
    op = inputs(op)[0].from;
  }
  const Shape* shape = inferred.find(op, port);
  if (shape != nullptr && (inferred.replaces_stored() || shape->has_rank())) type.shape = *shape;
  if (shape != nullptr && type.dtype == DType::kInvalid && !inferred.dtypes.empty())
    type.dtype = inferred.dtypes[shape - inferred.shapes.data()];
  return type;
}

bool FlatGraph::is_inferred(OpId op, int32_t port) const {
  if (inferred_.starts.empty()) return false;
  const Shape shape = output_type(op, port).shape;
  return shape.has_rank() && shape != stored_type(op, port).shape;
}

std::optional<TensorType> FlatGraph::declared_type(OpId op, int32_t port) const {
  const auto at_port = [port](const std::vector<TensorType>& types) {
    return port < std::ssize(types) ? std::optional(types[port]) : std::nullopt;
  };
  // An analysis asks about an op and its producers several times in a row, and decoding is most of its work.
  struct Recent {
    uint64_t graph = 0;
    OpId op = kNoOp;
    std::vector<TensorType> types;
  };
  thread_local std::array<Recent, 64> recents;
  Recent& recent = recents[op % recents.size()];
  if (recent.graph == serial_number_ && recent.op == op) return at_port(recent.types);
  std::unique_lock lock(wide_types_->mutex);
  if (const auto kept = wide_types_->by_node.find(&node(op)); kept != wide_types_->by_node.end())
    return at_port(kept->second);
  lock.unlock();
  std::vector<TensorType> types = graph(op).output_types(node_id(op));
  if (types.size() < kManyOutputs) return at_port((recent = {serial_number_, op, std::move(types)}).types);
  lock.lock();
  return at_port(wide_types_->by_node[&node(op)] = std::move(types));
}

TensorType FlatGraph::stored_type(OpId op, int32_t port) const {
  // A result, and often a parameter, says nothing itself and is what feeds it. The bound stops a cycle of them.
  TensorType type;
  for (int hops = 0; hops <= 2 * kMaxOpenCallDepth && port >= 0; ++hops) {
    if (auto declared = declared_type(op, port)) type = std::move(*declared);
    if (is_stored(op) || type.shape.has_rank() || inputs(op).empty() ||
        traits(std::max(instance(op).caller, 0)).control == ControlKind::kWhile)
      break;
    port = inputs(op)[0].port;
    op = inputs(op)[0].from;
  }
  return type;
}

bool is_variable(const FlatGraph& flat, OpId op) {
  const OpTraits& traits = flat.traits(op);
  if (traits.is_variable) return true;
  if (traits.is_argument) return flat.inputs(op).empty() && flat.output_type(op, 0).dtype == DType::kResource;
  if (!traits.is_input) return false;
  const AttrValue dtype = flat.graph(op).attr(flat.node_id(op), "dtype");
  return std::holds_alternative<DType>(dtype) && std::get<DType>(dtype) == DType::kResource;
}

}  // namespace tracescope::inline formats
