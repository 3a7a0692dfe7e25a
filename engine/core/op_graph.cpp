#include "engine/core/op_graph.h"

#include <atomic>
#include <unordered_set>

#include "engine/core/context.h"
#include "engine/core/runtime.h"
#include "formats/system/text.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

// TensorFlow copies a captured tensor up to this size into the graph, and feeds a larger one on each call.
constexpr int64_t kLargestInlinedCapture = 128;
// A node may gain outputs when it is differentiated, so each reserves ids for more than it can ever have.
constexpr uint64_t kIdsPerNode = uint64_t{1} << 24;

std::atomic<uint64_t> unnamed_capture_count = 0;

OpNode source_node(std::string name, const char* type, ValueInfo info) {
  OpNode node;
  node.name = std::move(name);
  node.type = type;
  node.signature = find_op_signature(type);
  node.def = find_op(type);
  node.attrs.set("dtype", info.type.dtype);
  node.outputs = {std::move(info)};
  node.line = current_source_line();
  return node;
}

}  // namespace

Tensor Capture::outer() const {
  if (eager.exists()) return eager;
  const auto graph = outer_graph.lock();
  if (!graph) fail(ErrorKind::kType, "This function captured a tensor from a trace that has ended");
  return graph->tensor(outer_endpoint);
}

std::shared_ptr<OpGraph> OpGraph::copy(std::string function_name) const {
  auto other = std::make_shared<OpGraph>(*this);
  other->id_ = reserve_ids();
  other->function_name_ = std::move(function_name);
  other->autodiff().call_gradients.reset();
  other->plan_.reset();
  other->ids_.clear();
  other->indexed_count_ = 0;
  return other;
}

Tensors OpGraph::inputs_of(NodeId id) {
  Tensors tensors;
  for (const Endpoint input : nodes_[id].inputs) tensors.push_back(tensor(input));
  return tensors;
}

Tensors OpGraph::outputs_of(NodeId id) {
  Tensors tensors;
  for (int32_t port = 0; port < std::ssize(nodes_[id].outputs); ++port) tensors.push_back(tensor({id, port}));
  return tensors;
}

std::string OpGraph::tensor_name(Endpoint endpoint) const {
  return nodes_[endpoint.node].name + ":" + std::to_string(endpoint.port);
}

std::optional<NodeId> OpGraph::find(std::string_view name) const {
  for (; indexed_count_ < size(); ++indexed_count_) ids_.emplace(nodes_[indexed_count_].name, indexed_count_);
  const auto found = ids_.find(name);
  return found != ids_.end() ? std::optional(found->second) : std::nullopt;
}

NodeId OpGraph::append(OpNode node) {
  node.first_id = reserve_ids(kIdsPerNode);
  nodes_.push_back(std::move(node));
  plan_.reset();
  return size() - 1;
}

std::string OpGraph::unique_name(std::string_view name) {
  std::string full = building_.scope.empty() ? std::string(name) : building_.scope + "/" + std::string(name);
  const std::string key = lowercased(full);
  int64_t suffix = name_uses_[key]++;
  if (suffix == 0) return full;
  while (!name_uses_.emplace(key + "_" + std::to_string(suffix), 1).second) ++suffix;
  return full + "_" + std::to_string(suffix);
}

Tensor OpGraph::add_input_placeholder(std::string_view name, ValueInfo info) {
  const Shape shape = info.type.shape;
  OpNode node = source_node(unique_name(is_valid_op_name(name, building_.scope) ? name : "Placeholder"), "Placeholder",
                            std::move(info));
  node.attrs.set("shape", shape).set("_user_specified_name", std::string(name));
  return tensor({append(std::move(node)), 0});
}

Tensor OpGraph::find_capture(const Tensor& tensor) {
  const auto known = captured_nodes_.find(tensor.id());
  return known != captured_nodes_.end() ? this->tensor({known->second, 0}) : Tensor();
}

Tensor OpGraph::capture(const Tensor& tensor, std::string_view name) {
  if (tensor.graph().get() == this) return tensor;
  if (autodiff_.forward_access != nullptr && tensor.is_symbolic()) {
    if (Tensor inner = autodiff_.forward_access->reach(tensor); inner.exists()) return inner;
  }
  if (Tensor inner = find_capture(tensor); inner.exists()) return inner;
  if (!is_function()) {
    if (tensor.is_symbolic())
      fail(ErrorKind::kValue, "'{}' must be from the same graph as the op that uses it", tensor.name());
    fail(ErrorKind::kRuntime, "Attempting to capture an EagerTensor without building a function");
  }
  return tensor.is_symbolic() ? capture_symbolic(tensor) : capture_eager(tensor, name);
}

Tensor OpGraph::note_capture(const Tensor& outer_tensor, const Tensor& inner) {
  const NodeId placeholder = inner.endpoint().node;
  nodes_[placeholder].capture = static_cast<int32_t>(captures_.size());
  captures_.push_back({outer_tensor.is_symbolic() ? Tensor() : outer_tensor, outer_tensor.graph(),
                       outer_tensor.endpoint(), placeholder});
  captured_nodes_.emplace(outer_tensor.id(), placeholder);
  return inner;
}

Tensor OpGraph::capture_eager(const Tensor& tensor, std::string_view name) {
  const std::string node_name = name.empty() ? std::to_string(++unnamed_capture_count) : std::string(name);
  const Array& value = tensor.value();
  if (!is_storable(value.dtype()) || value.size() > kLargestInlinedCapture) {
    return note_capture(tensor, add_input_placeholder(node_name, input_info(tensor)));
  }
  ValueInfo info = input_info(tensor);
  info.constant = value;
  OpNode node = source_node(unique_name(node_name), "Const", std::move(info));
  node.attrs.set("value", StoredTensor(value));
  return note_capture(tensor, this->tensor({append(std::move(node)), 0}));
}

Tensor OpGraph::capture_symbolic(const Tensor& tensor) {
  for (auto graph = building_.outer.lock(); graph; graph = graph->building().outer.lock()) {
    if (graph == tensor.graph()) return capture_unchecked(tensor);
    // A branch or loop inside a gradient's body may use the forward tensors too.
    const Tensor reached =
        graph->autodiff().forward_access != nullptr ? graph->autodiff().forward_access->reach(tensor) : Tensor();
    if (reached.exists()) return capture_unchecked(reached);
  }
  bool is_inner = false;
  for (auto graph = tensor.graph(); graph && !is_inner; graph = graph->building().outer.lock())
    is_inner = graph.get() == this;
  throw_out_of_scope(tensor, is_inner ? ErrorKind::kInaccessibleTensor : ErrorKind::kType);
}

Tensor OpGraph::capture_unchecked(const Tensor& tensor) {
  if (Tensor inner = find_capture(tensor); inner.exists()) return inner;
  return note_capture(tensor,
                      add_input_placeholder(tensor.graph()->node(tensor.endpoint().node).name, input_info(tensor)));
}

void OpGraph::fix_inputs(std::vector<NodeId> nodes) {
  for (const Capture& captured : captures_) nodes_[captured.placeholder].capture = -1;
  captures_.clear();
  captured_nodes_.clear();
  parameters = std::move(nodes);
}

std::vector<NodeId> OpGraph::inputs() const {
  std::vector<NodeId> all = parameters;
  for (const Capture& captured : captures_) all.push_back(captured.placeholder);
  return all;
}

const std::shared_ptr<OpGraph>& OpGraph::function(std::string_view name) const {
  const auto found = functions_.find(name);
  if (found != functions_.end()) return found->second;
  const auto withheld = withheld_functions_.find(name);
  fail(ErrorKind::kInvalidArgument, "the function '{}' {}", name,
       withheld != withheld_functions_.end() ? withheld->second : "is not in the graph's library");
}

ValueInfo input_info(const Tensor& tensor) {
  ValueInfo info;
  info.type = tensor.type();
  if (tensor.is_symbolic()) {
    const ValueInfo& known = tensor.graph()->info(tensor.endpoint());
    info.held = known.held;
    info.is_trainable = known.is_trainable;
  } else if (info.type.dtype == DType::kResource) {
    info.held = held_type(tensor.value());
    info.is_trainable = is_variable_handle(tensor.value()) && state_of(tensor.value()).is_trainable;
  }
  return info;
}

std::vector<const OpGraph*> reachable_graphs(const OpGraph& graph) {
  std::vector<const OpGraph*> ordered;
  std::unordered_set<const OpGraph*> entered;
  std::vector<std::pair<const OpGraph*, bool>> pending = {{&graph, false}};
  while (!pending.empty()) {
    const auto [current, callees_done] = pending.back();
    pending.pop_back();
    if (callees_done) ordered.push_back(current);
    if (callees_done || !entered.insert(current).second) continue;
    pending.emplace_back(current, true);
    for (const auto& [name, callee] : current->functions()) pending.emplace_back(callee.get(), false);
  }
  return ordered;
}

}  // namespace tracescope::inline engine
