#include "app/workspace/gradient_links.h"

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

}  // namespace

GradientLinks gradient_links(const FlatGraph& flat, OpId op) {
  GradientLinks links;
  const Place own{std::string(flat.graph(op).name()), std::string(flat.node(op).name)};
  const std::optional<Place> forward = forward_place(flat.graph(op), flat.node_id(op));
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
