#include "engine/tracing/trace_cache.h"

#include <atomic>
#include <chrono>
#include <numeric>

#include "engine/autodiff/tape.h"
#include "engine/building/apply_op.h"
#include "engine/building/body.h"
#include "engine/core/context.h"
#include "engine/run/executor.h"
#include "engine/tracing/recording.h"
#include "engine/tracing/xla_obstacle.h"
#include "formats/graph/ops/op_table.h"
#include "formats/values/signature_match.h"

namespace tracescope::inline engine {
namespace {

std::atomic<bool> run_eagerly = false;
thread_local bool is_saving = false;
constexpr uint64_t kSavingTable = UINT64_MAX;

/// "Model.<lambda>" becomes "<lambda>".
std::string short_name(const std::string& qualified) { return qualified.substr(qualified.rfind('.') + 1); }

Tensors add_parameters(OpGraph& body, const Signature& signature, std::span<const CallInput> inputs) {
  const std::vector<const ArgumentType*> types = graph_inputs(signature);
  require(types.size() == inputs.size(), "a call's inputs do not match its signature");
  std::vector<size_t> order(inputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t index) { return inputs[index].order; });

  Tensors placeholders(inputs.size());
  for (const size_t index : order) {
    ValueInfo info;
    info.type = types[index]->is_graph_input() ? types[index]->tensor : TensorType{types[index]->handle_dtype(), {}};
    if (types[index]->kind == ArgumentType::Kind::kVariable) {
      info.held = std::exchange(info.type, {DType::kResource, {}});
      info.is_trainable = inputs[index].tensor.exists() && input_info(inputs[index].tensor).is_trainable;
    }
    placeholders[index] = body.add_input_placeholder(inputs[index].name, std::move(info));
  }
  for (const Tensor& placeholder : placeholders) body.parameters.push_back(placeholder.endpoint().node);
  return placeholders;
}

/// Runs as much of an unfinished trace as a new variable's initial value needs, on the call's own arguments.
Array compute_initial_value(const Tensor& initial, const OpGraph& body, std::span<const CallInput> inputs) {
  if (const Array* known = initial.constant()) return *known;
  const OpGraph& graph = *initial.graph();
  std::vector<Endpoint> feeds;
  Arrays values;
  const auto feed = [&](NodeId placeholder, const Tensor& tensor) {
    if (!tensor.exists() || tensor.is_symbolic()) return;
    feeds.push_back({placeholder, 0});
    values.push_back(tensor.value());
  };
  for (size_t index = 0; &graph == &body && index < inputs.size(); ++index)
    feed(body.parameters[index], inputs[index].tensor);
  for (const Capture& capture : graph.captures()) feed(capture.placeholder, capture.eager);

  const Plan plan(graph, feeds, std::vector{initial.endpoint()}, {});
  for (const Plan::Instruction& instruction : plan.instructions) {
    if (instruction.node == kNoNode) continue;
    const OpNode& node = graph.node(instruction.node);
    if (!op_traits(node.type).is_input || instruction.kind == Plan::Kind::kFed) continue;
    fail(ErrorKind::kValue, "A tf.Variable's initial value depends on '{}', which has no value while tracing",
         node.name);
  }
  const EngineLock lock = lock_shared_state();
  return Executor(plan, std::move(values), eager_runtime()).finish()[0];
}

bool has_unknown_shape(const Signature& signature) {
  return std::ranges::any_of(graph_inputs(signature),
                             [](const auto* type) { return !type->tensor.shape.is_fully_defined(); });
}

}  // namespace

void run_functions_eagerly(bool enabled) { run_eagerly = enabled; }
bool functions_run_eagerly() { return run_eagerly; }
void trace_for_saving(bool enabled) { is_saving = enabled; }

TraceCache::TraceCache(FunctionRecord description, Signature input_signature)
    : description_(std::move(description)), input_signature_(std::move(input_signature)) {}

Signature TraceCache::apply_input_signature(const Signature& signature) const {
  Signature fixed = signature;
  for (const ArgumentType& declared : input_signature_) {
    const auto given = std::ranges::find(fixed, declared.name, &ArgumentType::name);
    if (given == fixed.end() || !accepts(declared, *given)) {
      fail(ErrorKind::kType, "The call of {} does not fit its input_signature: '{}' must be {}, but it is {}",
           description_.name, declared.name, declared.to_string(),
           given == fixed.end() ? "missing" : given->to_string());
    }
    *given = declared;
  }
  return fixed;
}

std::shared_ptr<ConcreteFunction> TraceCache::find(const Table& table, const Signature& signature) {
  if (const auto exact = table.by_key.find(signature_key(signature)); exact != table.by_key.end()) return exact->second;
  std::shared_ptr<ConcreteFunction> best;
  for (const auto& candidate : table.with_unknown_shapes) {
    if (accepts(candidate->signature, signature) && (!best || accepts(best->signature, candidate->signature))) {
      best = candidate;
    }
  }
  return best;
}

TraceCache::Lookup TraceCache::find_or_trace(const CallArguments& arguments, const Body& body) {
  Signature fixed;
  if (!input_signature_.empty()) fixed = apply_input_signature(arguments.signature);
  const Signature& requested = input_signature_.empty() ? arguments.signature : fixed;

  const EngineLock lock = take_lock(*mutex_);
  const auto caller = current_explicit_graph();
  Table& table = tables_[caller ? caller->id() : (is_saving ? kSavingTable : 0)];
  if (auto cached = find(table, requested)) return {std::move(cached), false};

  Signature signature = requested;
  if (description_.reduce_retracing && input_signature_.empty()) {
    for (const auto& earlier : table.all) signature = relaxed(signature, earlier->signature).value_or(signature);
  }
  auto function = trace(signature, arguments.inputs, body);
  if (function->created_variables) function = trace(signature, arguments.inputs, body);

  table.all.push_back(function);
  table.by_key[signature_key(signature)] = function;
  if (has_unknown_shape(signature)) table.with_unknown_shapes.push_back(function);
  return {std::move(function), true};
}

std::shared_ptr<ConcreteFunction> TraceCache::trace(const Signature& signature, std::span<const CallInput> inputs,
                                                    const Body& body) {
  const auto start = std::chrono::steady_clock::now();
  auto function = std::make_shared<ConcreteFunction>();
  function->graph = new_function_body(short_name(description_.name));
  function->signature = signature;
  function->owner_id = id_;
  function->owner = description_;
  function->traced_at = current_source_line();
  OpGraph& graph = *function->graph;
  {
    const GraphGuard tracing(function->graph);
    const TapePause unrecorded;
    const VariableCreationGuard creation([&](const Tensor& initial) {
      if (!traces_.empty()) {
        fail(ErrorKind::kValue,
             "tf.function only supports singleton tf.Variables created on the first call, and {} creates one on a "
             "later trace. Create it outside the function, or only when it does not exist yet.",
             description_.name);
      }
      function->created_variables = true;
      return compute_initial_value(initial, graph, inputs);
    });
    const Tensors placeholders = add_parameters(graph, signature, inputs);
    for (const NodeId parameter : graph.parameters) graph.mutable_node(parameter).line = description_.defined_at;
    std::vector<Operand> results = body(placeholders);
    const NodeId first_added = graph.size();
    finish_body(graph, std::move(results));
    for (NodeId id = first_added; id < graph.size(); ++id) graph.mutable_node(id).line = description_.defined_at;
  }
  graph.is_compiled = description_.jit_compile;
  function->xla_obstacle = find_xla_obstacle(graph);
  function->seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  traces_.push_back(function);
  if (Recording* recording = Recording::active()) recording->trace(*function);
  return function;
}

std::vector<std::shared_ptr<ConcreteFunction>> TraceCache::traces() const {
  const EngineLock lock = take_lock(*mutex_);
  return traces_;
}

size_t TraceCache::trace_count() const {
  const EngineLock lock = take_lock(*mutex_);
  return traces_.size();
}

void TraceCache::record_failure(Signature signature, std::string error, SourceLine raised_at) const {
  if (Recording* recording = Recording::active())
    recording->failure(id_, description_, std::move(signature), std::move(error), raised_at);
}

void TraceCache::record_rejection(std::string reason) const {
  if (Recording* recording = Recording::active()) recording->rejection(id_, description_, std::move(reason));
}

}  // namespace tracescope::inline engine
