#include "app/workspace/document/gradient_links.h"

namespace tracescope {
namespace {

struct Place {
  std::string function;
  std::string name;
  bool operator==(const Place&) const = default;
};

std::optional<Place> forward_place(const Graph& graph, NodeId id) {
  const AttrValue name = graph.attr(id, kForwardOpAttr);
  if (!std::holds_alternative<std::string>(name)) return std::nullopt;
  const AttrValue function = graph.attr(id, kForwardFunctionAttr);
  const auto* other = std::get_if<std::string>(&function);
  return Place{other != nullptr ? *other : std::string(graph.name()), std::get<std::string>(name)};
}

bool shares_a_tensor(const Graph& graph, NodeId backward, NodeId forward) {
  return std::ranges::any_of(graph.inputs(backward), [&](Endpoint input) {
    return input.node == forward || (input.node != kNoNode && std::ranges::count(graph.inputs(forward), input) > 0);
  });
}

/// tf.gradients puts backward ops in "gradients/OP_grad/". A tape puts them in "gradient_tape/SCOPE/", where SCOPE is
/// the forward op or its scope; in the second case, the op is the last one there that they share a tensor with.
std::optional<Place> forward_by_name(const Graph& graph, NodeId id) {
  const std::string_view name = graph.node(id).name;
  const size_t start = name.find('/', name.find("gradient"));
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view rest = name.substr(start + 1);
  const auto place_of = [&](NodeId found) {
    return Place{std::string(graph.name()), std::string(graph.node(found).name)};
  };
  const auto marked = graph.find(rest.substr(0, rest.find("_grad/")));
  if (marked && rest.find("_grad/") != std::string_view::npos) return place_of(*marked);
  const std::string_view scope = rest.substr(0, rest.rfind('/') + 1);
  if (const auto same = graph.find(scope.substr(0, scope.size() - 1))) return place_of(*same);
  // Often a sibling, such as the reciprocal in a logarithm's gradient, is what touches the forward tensor.
  std::vector<NodeId> backward = {id};
  for (const Endpoint input : graph.inputs(id)) {
    if (input.node != kNoNode && graph.node(input.node).name.starts_with(name.substr(0, start + 1 + scope.size())))
      backward.push_back(input.node);
  }
  for (const NodeId each : backward) {
    for (NodeId forward = id; forward-- > 0;) {
      const std::string_view other = graph.node(forward).name;
      const bool is_in_scope = other.starts_with(scope) && other.find('/', scope.size()) == std::string_view::npos;
      if (is_in_scope && !graph.inputs(forward).empty() && shares_a_tensor(graph, each, forward))
        return place_of(forward);
    }
  }
  return std::nullopt;
}

}  // namespace

GradientLinks gradient_links(const FlatGraph& flat, OpId op) {
  GradientLinks links;
  const Place own{std::string(flat.graph(op).name()), std::string(flat.node(op).name)};
  std::optional<Place> forward = forward_place(flat.graph(op), flat.node_id(op));
  if (!forward) forward = forward_by_name(flat.graph(op), flat.node_id(op));
  for (const FlatGraph::Instance& instance : flat.instances()) {
    const Graph& graph = *instance.graph;
    const auto found = forward && graph.name() == forward->function ? graph.find(forward->name) : std::nullopt;
    if (found) links.forward.push_back(instance.first_op + *found);
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (forward_place(graph, id) == own) links.backward.push_back(instance.first_op + id);
    }
  }
  return links;
}

}  // namespace tracescope
