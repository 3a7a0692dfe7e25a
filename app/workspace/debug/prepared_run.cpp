#include "app/workspace/debug/prepared_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <set>

#include "app/workspace/debug/saved_variables.h"
#include "app/workspace/document/input_values.h"
#include "app/workspace/document/view_request.h"
#include "engine/run/run_setup.h"
#include "engine/tracing/graph_import.h"
#include "formats/graph/op_traits.h"
#include "formats/support/text.h"
#include "viz/graph/folding.h"

namespace tracescope {
namespace {

using RunTensor = PreparedRun::Tensor;

class Preparer {
 public:
  Preparer(const Document& document, const GraphEntry& entry, const RunRequest& request, PreparedRun& run)
      : document_(document),
        entry_(entry),
        request_(request),
        run_(run),
        flat_(*run.flat),
        interface_(find_interface(document, entry, flat_)) {
    for (const FlatGraph::Instance& instance : flat_.instances()) {
      const OpGraph* caller = instance.caller == kNoOp ? nullptr : graphs_[flat_.instance_index(instance.caller)];
      // A function that calls itself is loaded without that callee.
      const bool is_loaded = caller != nullptr && caller->functions().contains(instance.graph->name());
      graphs_.push_back(instance.caller == kNoOp
                            ? run.graph.get()
                            : (is_loaded ? caller->function(instance.graph->name()).get() : nullptr));
    }
    // The graph's own parameters are fed like placeholders.
    run.graph->parameters.clear();
    run.graph->outputs.clear();
  }

  void choose_targets() {
    if (!request_.fetches.empty() && !request_.keeps_outputs) run_.graph->control_outputs.clear();
    if (request_.fetches.empty() || request_.keeps_outputs) add_default_targets();
    for (const std::string& name : request_.fetches) run_.fetches.push_back(locate(name, false));
    for (const RunTensor& fetch : run_.fetches) {
      for (OpId op = fetch.op; op != kNoOp; op = flat_.instance(op).caller)
        graph_of(op).control_outputs.push_back(flat_.node_id(op));
    }
  }

  void feed_given_values() {
    for (const auto& [name, text] : request_.feeds) {
      if (!name.empty()) {
        const RunTensor tensor = locate(name, true);
        feed(tensor, input_value(name, text, expected_type(tensor), request_.seed));
        continue;
      }
      for (const auto& [key, value] : read_arrays(text)) {
        const RunTensor tensor = locate(key, true);
        feed(tensor, checked_input(key, value, expected_type(tensor)));
      }
    }
    if (request_.call >= 0) feed_recorded_call();
  }

  bool needs_saved_variables() {
    bool needs = false;
    for_each_needed_node(*run_.graph,
                         [&](const OpGraph& owner, NodeId id) { needs |= op_traits(owner.node(id).type).is_variable; });
    return needs;
  }

  void fill_other_inputs() {
    std::vector<RunTensor> unfed;
    for_each_needed_node(*run_.graph, [&](const OpGraph& owner, NodeId id) {
      if (&owner != run_.graph.get() || id >= flat_.instances()[0].graph->size() || fed_.contains({id, 0})) return;
      const auto input = std::ranges::find(interface_.inputs, id, &NamedTensor::op);
      const bool is_in_signature = input != interface_.inputs.end() && entry_.module->signature() != nullptr;
      if (op_traits(owner.node(id).type).is_input || is_in_signature)
        unfed.push_back({is_in_signature ? input->name : owner.node(id).name, id, 0});
    });
    std::vector<std::string> lacking;
    for (const RunTensor& tensor : unfed) {
      const TensorType expected = expected_type(tensor);
      // An iterator or the like cannot be made up. The op that uses it has no kernel either.
      if (expected.dtype == DType::kInvalid || expected.dtype == DType::kVariant) {
        feed_tensor(*run_.graph, {tensor.op, 0}, run_.runtime.add_variable({tensor.name, {}, {}}));
      } else if (request_.fill.empty()) {
        lacking.push_back(fmt::format("'{}' ({})", printable(tensor.name), expected.to_string()));
      } else {
        has_made_up_variables |= is_variable(flat_, tensor.op);
        feed(tensor, input_value(tensor.name, request_.fill, expected, request_.seed));
      }
    }
    if (lacking.empty()) return;
    lacking.resize(std::min<size_t>(lacking.size(), 12));
    throw UsageError(
        fmt::format("no value was given for {}; use --feed NAME=VALUE, or --fill random", fmt::join(lacking, ", ")));
  }

  /// After the checkpoint's, which they replace.
  void assign_fed_variables() {
    for (const auto& [name, value] : fed_variables_)
      run_.runtime.named_resources[name] = run_.runtime.add_variable({name, value.type(), value});
  }

  void survey() {
    std::map<const OpGraph*, std::vector<bool>> needed;
    for_each_needed_node(*run_.graph, [&](OpGraph& owner, NodeId id) {
      needed.try_emplace(&owner, owner.size()).first->second[id] = true;
      preload_constant(owner.mutable_node(id));
      if (lacks_kernel(owner, owner.node(id))) ++run_.missing_kernels[owner.node(id).type];
    });
    for (OpId op = 0; op < flat_.size(); ++op) {
      const OpId caller = flat_.instance(op).caller;
      const auto known = needed.find(graphs_[flat_.instance_index(op)]);
      run_.is_needed.push_back(known != needed.end() && known->second[flat_.node_id(op)] &&
                               (caller == kNoOp || run_.is_needed[caller]));
    }
  }

  bool has_made_up_variables = false;

 private:
  OpGraph& graph_of(OpId op) const {
    require(graphs_[flat_.instance_index(op)] != nullptr, "'{}' is in a function that calls itself",
            flat_.node(op).name);
    return *graphs_[flat_.instance_index(op)];
  }
  const OpNode& node_of(OpId op) const { return graph_of(op).node(flat_.node_id(op)); }

  RunTensor locate(const std::string& name, bool is_input) const {
    std::string tensor_name = name;
    if (const ServingSignature* signature = entry_.module->signature()) {
      const auto& tensors = is_input ? signature->inputs : signature->outputs;
      const auto found = std::ranges::find(tensors, name, &ServingSignature::Tensor::key);
      if (found != tensors.end()) tensor_name = found->tensor_name;
    }
    const auto variable = std::ranges::find(interface_.variables, name, &NamedTensor::name);
    if (is_input && variable != interface_.variables.end()) return {name, variable->op, 0};
    const size_t colon = tensor_name.rfind(':');
    int32_t port = 0;
    const char* const end = tensor_name.data() + tensor_name.size();
    const bool has_port = colon != std::string::npos && std::from_chars(&tensor_name[colon + 1], end, port).ptr == end;
    const OpId op = find_op_or_key(has_port ? tensor_name.substr(0, colon) : tensor_name);
    const auto output_count = std::ssize(node_of(op).outputs);
    if (!has_port && !is_input && output_count == 0) return {name, op, kControlPort};
    if (port < 0 || port >= output_count)
      throw UsageError(
          fmt::format("there is no tensor '{}': that op has {}", printable(name), counted(output_count, "output")));
    return {name, op, port};
  }

  OpId find_op_or_key(const std::string& path) const {
    if (const auto top_level = flat_.instances()[0].graph->find(path)) return *top_level;
    try {
      return require_op(flat_, path);
    } catch (const UsageError&) {
      if (entry_.module->signature() == nullptr) throw;
      const auto keys = [](const std::vector<NamedTensor>& tensors) {
        std::string text;
        for (const NamedTensor& tensor : tensors) text += " '" + printable(tensor.name) + "'";
        return text;
      };
      throw UsageError(fmt::format("there is no tensor '{}'; the signature '{}' takes{} and gives{}", printable(path),
                                   entry_.name, keys(interface_.inputs), keys(interface_.outputs)));
    }
  }

  void add_default_targets() {
    const Graph& root = *flat_.instances()[0].graph;
    for (const NamedTensor& output : interface_.outputs) {
      if (output.op != kNoOp && root.node(output.op).op == kResultOp) {
        const Endpoint source = root.inputs(output.op).empty() ? Endpoint() : root.inputs(output.op)[0];
        if (source.node != kNoNode) run_.fetches.push_back({output.name, source.node, source.port});
      } else if (output.op != kNoOp) {
        run_.fetches.push_back(locate(output.name, false));
      }
    }
    // A call of a trace also runs the ops with effects. A read has none.
    const bool is_call =
        entry_.trace >= 0 && entry_.function.empty() && !document_.histories[entry_.history].function.explicit_graph;
    for (NodeId id = 0; id < root.size(); ++id) {
      const OpNode& node = run_.graph->node(id);
      const bool has_effect = is_call && node.is_stateful() && !op_traits(node.type).is_read;
      if (has_effect || (!is_call && root.name().empty() && interface_.outputs.empty() && root.consumers(id).empty()))
        run_.graph->control_outputs.push_back(id);
    }
  }

  /// For a variable, that of its value.
  TensorType expected_type(const RunTensor& tensor) const {
    const auto variable = std::ranges::find(interface_.variables, tensor.op, &NamedTensor::op);
    if (variable != interface_.variables.end()) return variable->type;
    TensorType type = flat_.output_type(tensor.op, tensor.port);
    const auto input = std::ranges::find(interface_.inputs, tensor.op, &NamedTensor::op);
    if (input != interface_.inputs.end()) type.shape = type.shape.merged_with(input->type.shape).value_or(type.shape);
    return type;
  }

  void feed(const RunTensor& tensor, const Array& value) {
    fed_.emplace(tensor.op, tensor.port);
    run_.inputs.push_back({tensor.name, expected_type(tensor), value.type()});
    const OpNode& node = node_of(tensor.op);
    const auto* shared_name =
        op_traits(node.type).is_variable ? node.attrs.find_as<std::string>("shared_name") : nullptr;
    if (shared_name != nullptr) {
      fed_variables_[*shared_name] = value;
    } else {
      const bool needs_handle = is_variable(flat_, tensor.op);
      feed_tensor(graph_of(tensor.op), {flat_.node_id(tensor.op), tensor.port},
                  needs_handle ? run_.runtime.add_variable({tensor.name, value.type(), value}) : value);
    }
  }

  void feed_recorded_call() {
    const TraceLog& log = *document_.log();
    const std::vector<std::string>& names = log.traces[entry_.trace].inputs;
    const std::vector<InputValue> values = load_call_values(log, log.calls[request_.call]);
    require(values.size() == names.size(), "the call's values do not match the trace's inputs");
    std::map<int32_t, Array> handles;
    for (size_t index = 0; index < names.size(); ++index) {
      const auto node = flat_.instances()[0].graph->find(names[index]);
      require(node && node_of(*node).outputs.size() == 1, "the trace's graph has no tensor '{}'", names[index]);
      if (!fed_.emplace(*node, 0).second) continue;
      const auto& [value, variable] = values[index];
      const auto known = std::ranges::find(interface_.variables, *node, &NamedTensor::op);
      if (variable > 0 && !handles.contains(variable))
        handles[variable] = run_.runtime.add_variable(
            {known != interface_.variables.end() ? known->name : names[index], value.type(), value});
      if (variable <= 0 && op_traits(node_of(*node).type).is_placeholder)
        run_.inputs.push_back({names[index], flat_.output_type(*node, 0), value.type()});
      feed_tensor(*run_.graph, {*node, 0}, variable > 0 ? handles[variable] : value);
    }
  }

  const Document& document_;
  const GraphEntry& entry_;
  const RunRequest& request_;
  PreparedRun& run_;
  const FlatGraph& flat_;
  GraphInterface interface_;
  std::vector<OpGraph*> graphs_;  ///< Per instance of the flat graph.
  std::set<std::pair<OpId, int32_t>> fed_;
  std::map<std::string, Array> fed_variables_;
};

}  // namespace

PreparedRun::PreparedRun(const Document& document, const GraphEntry& entry, const RunRequest& request,
                         const std::stop_token& stop)
    : flat(flat_graph_of(entry, true, {})), graph(load_graph(flat->module(), entry.graph())) {
  check_run_length(*graph);
  runtime.replay_seed = request.seed;
  Preparer preparer(document, entry, request, *this);
  preparer.choose_targets();
  preparer.feed_given_values();
  preparer.fill_other_inputs();
  if (preparer.needs_saved_variables() || !request.checkpoint.empty())
    warnings = load_variables(document, entry, request.checkpoint, runtime, stop);
  if (preparer.has_made_up_variables) {
    warnings.emplace_back(entry.function.empty()
                              ? "no values were recorded, so the variables are made up too"
                              : "a function's variables are made up too; run a signature for the saved ones");
  }
  preparer.assign_fed_variables();
  preparer.survey();
}

std::string describe_missing_kernels(const std::map<std::string, int64_t>& counts) {
  std::array<std::vector<std::string>, 2> types;
  for (const auto& [type, count] : counts)
    types[op_traits(type).reaches_outside ? 1 : 0].push_back(printable(shortened(type, 60)) +
                                                             (count > 1 ? fmt::format(" ({})", count) : ""));
  std::string text = types[0].empty() ? "" : fmt::format("No kernel for {}. ", fmt::join(types[0], ", "));
  if (!types[1].empty())
    text +=
        fmt::format("Never run, because it would use files, the network or Python: {}. ", fmt::join(types[1], ", "));
  return text.empty() ? text : text + "The run stops there, unless that op's output is fed.";
}

std::vector<int32_t> replayable_calls(const Document& document, const GraphEntry& entry) {
  std::vector<int32_t> calls;
  if (entry.history < 0) return calls;
  for (const int32_t index : document.histories[entry.history].calls) {
    const CallRecord& call = document.log()->calls[index];
    if (call.trace == entry.trace && call.values >= 0) calls.push_back(index);
  }
  return calls;
}

}  // namespace tracescope
