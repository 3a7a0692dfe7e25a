#include "engine/model/graph_interface.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "formats/graph/op_traits.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

int64_t saturating_sum(int64_t total, int64_t more) {
  return __builtin_add_overflow(total, more, &total) ? std::numeric_limits<int64_t>::max() : total;
}

std::string_view outermost_scope(const Node& node) { return node.name.substr(0, node.name.find('/')); }

/// Whether the name is `base`, or what TensorFlow makes of it when it is taken: `base_1`, `base_2` and so on.
bool is_numbered(std::string_view name, std::string_view base) {
  if (!name.starts_with(base)) return false;
  name.remove_prefix(base.size());
  return name.empty() || (name[0] == '_' && name.find_first_not_of("0123456789", 1) == std::string_view::npos);
}

bool belongs_to_saver(const Node& node) {
  const std::string_view scope = outermost_scope(node);
  return is_numbered(scope, "save") || scope == "saver_filename";
}

/// Savers, initialisers, gradients and summaries have dead ends of their own, which are not the model's.
bool is_plumbing(const Node& node) {
  const OpTraits& traits = op_traits(node.op);
  return belongs_to_saver(node) || node.name.find("gradient") != std::string_view::npos || traits.is_summary ||
         traits.is_update || traits.is_constant || traits.is_read || node.op == "VarIsInitializedOp";
}

/// A handle has no shape of its own, so ask the variable's declaration, or else the first op that reads it.
TensorType variable_type(const FlatGraph& flat, OpId op) {
  const Attrs attrs = flat.graph(op).attrs(flat.node_id(op));
  const auto* dtype = attrs.find_as<DType>("dtype");
  const auto* shape = attrs.find_as<Shape>("shape");
  if (dtype != nullptr && shape != nullptr && *dtype != DType::kResource) return {*dtype, *shape};
  for (std::vector<OpId> holders = {op}; !holders.empty();) {
    const OpId holder = holders.back();
    holders.pop_back();
    for (const EdgeId id : flat.outputs(holder)) {
      const OpId user = flat.edges()[id].to;
      if (op_traits(flat.node(user).op).is_read && !flat.edges()[id].is_control()) return flat.output_type(user, 0);
      if (flat.node(user).op == kArgumentOp && user > holder) holders.push_back(user);
    }
  }
  return {};
}

std::string variable_name(const FlatGraph& flat, OpId op) {
  const AttrValue recorded = flat.graph(op).attr(flat.node_id(op), "_variable_name");
  const auto* name = std::get_if<std::string>(&recorded);
  const std::string_view own = flat.node(op).name;
  // A captured variable is named after its first read, and only the start of that tells variables apart.
  return name != nullptr ? *name : std::string(own.substr(0, own.rfind("/ReadVariableOp")));
}

/// The outermost scopes whose results the model goes on to use. A dead end inside one is a leftover.
std::set<std::string_view> scopes_that_feed_on(const Graph& graph) {
  std::set<std::string_view> scopes;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_plumbing(graph.node(id))) continue;
    for (const Endpoint input : graph.inputs(id)) {
      if (input.node == kNoNode || input.is_control()) continue;
      const std::string_view scope = outermost_scope(graph.node(input.node));
      if (scope != outermost_scope(graph.node(id)) && scope != graph.node(input.node).name) scopes.insert(scope);
    }
  }
  return scopes;
}

void add_likely_outputs(const FlatGraph& flat, GraphInterface& interface) {
  const Graph& graph = *flat.instances()[0].graph;
  for (int index = 0; index < graph.result_count(); ++index) {
    const OpId op = graph.result(index);
    interface.outputs.push_back({std::string(graph.node(op).name), flat.output_type(op, 0), op});
  }
  if (!graph.name().empty()) return;

  std::vector<OpId> dead_ends;
  for (OpId op = 0; op < graph.size(); ++op) {
    const Node& node = graph.node(op);
    const bool is_dead_end = graph.consumers(op).empty() && !graph.inputs(op).empty();
    if (is_dead_end && !is_plumbing(node) && !node.name.ends_with("/read")) dead_ends.push_back(op);
  }
  // A graph from tf.function ends in ops of just these names.
  const auto is_returned = [&](OpId op) { return is_numbered(graph.node(op).name, "Identity"); };
  if (std::ranges::any_of(dead_ends, is_returned)) std::erase_if(dead_ends, std::not_fn(is_returned));
  const auto feeding = dead_ends.size() > 1 ? scopes_that_feed_on(graph) : std::set<std::string_view>();
  const auto is_leftover = [&](OpId op) { return feeding.contains(outermost_scope(graph.node(op))); };
  if (!std::ranges::all_of(dead_ends, is_leftover)) std::erase_if(dead_ends, is_leftover);
  for (const OpId op : dead_ends) {
    int32_t port = 0;
    for (TensorType& type : graph.output_types(op))
      interface.outputs.push_back({graph.input_name({op, port++}), std::move(type), op});
  }
}

std::vector<NamedTensor> signature_tensors(const FlatGraph& flat,
                                           const std::vector<ServingSignature::Tensor>& tensors) {
  std::vector<NamedTensor> named;
  for (const ServingSignature::Tensor& tensor : tensors) {
    const auto found = flat.instances()[0].graph->find_tensor(tensor.tensor_name);
    named.push_back({tensor.key, tensor.type, found ? found->node : kNoOp});
  }
  return named;
}

void count_parameters(const FlatGraph& flat, GraphInterface& interface) {
  for (const NamedTensor& variable : interface.variables) {
    const int64_t count = variable.type.shape.element_count();
    if (count == kNone) ++interface.variables_without_shape;
    interface.parameter_count = saturating_sum(interface.parameter_count, std::max<int64_t>(count, 0));
  }
  interface.is_frozen = interface.variables.empty();
  for (OpId op = 0; interface.is_frozen && op < flat.instances()[0].graph->size(); ++op) {
    const TensorType type = op_traits(flat.node(op).op).is_constant ? flat.output_type(op, 0) : TensorType();
    if (dtype_name(type.dtype).find("float") != std::string_view::npos && type.shape.rank() > 0) {
      interface.parameter_count =
          saturating_sum(interface.parameter_count, std::max<int64_t>(type.shape.element_count(), 0));
    }
  }
}

}  // namespace

GraphInterface find_interface(const FlatGraph& flat, const ServingSignature* signature,
                              const std::vector<std::string>* traced_outputs) {
  const Graph& graph = *flat.instances()[0].graph;
  GraphInterface interface;
  for (OpId op = 0; op < graph.size(); ++op) {
    const Node& node = graph.node(op);
    if (is_variable(flat, op)) {
      interface.variables.push_back({variable_name(flat, op), variable_type(flat, op), op});
    } else if ((op_traits(node.op).is_placeholder || node.op == kArgumentOp) && !belongs_to_saver(node)) {
      interface.inputs.push_back({std::string(node.name), flat.output_type(op, 0), op});
    }
  }
  if (signature != nullptr) {
    interface.inputs = signature_tensors(flat, signature->inputs);
    interface.outputs = signature_tensors(flat, signature->outputs);
  } else if (traced_outputs != nullptr) {
    for (const std::string& name : *traced_outputs) {
      if (const auto output = graph.find_tensor(name)) {
        interface.outputs.push_back(
            {graph.input_name(*output), flat.output_type(output->node, output->port), output->node});
      }
    }
  } else {
    add_likely_outputs(flat, interface);
  }
  count_parameters(flat, interface);
  return interface;
}

std::string describe_parameters(const GraphInterface& interface) {
  if (interface.is_frozen)
    return interface.parameter_count == 0 ? "none" : with_commas(interface.parameter_count) + " in constants";
  std::string text = fmt::format("{} in {}", with_commas(interface.parameter_count),
                                 counted(std::ssize(interface.variables), "variable"));
  if (interface.variables_without_shape > 0)
    text += fmt::format(", not counting {} of unknown shape", interface.variables_without_shape);
  return text;
}

}  // namespace tracescope
