#pragma once

#include <unordered_map>
#include <vector>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

/// What each op and tensor is computed from, in a graph and all the functions that it reaches. A call is looked
/// through: its output depends on the body's result, and the body's parameter on the call's input. Control edges count
/// only where they decide whether an op runs. The graphs must outlive it, and it does not follow changes to them.
class Dependencies {
 public:
  /// An op, or one of its outputs.
  using Vertex = int32_t;
  static constexpr Vertex kNoVertex = -1;
  using Marks = std::vector<bool>;

  struct Place {
    OpGraph* graph = nullptr;
    Endpoint endpoint;  ///< Its port is kControlPort for the op itself.
  };

  /// With `heeds_root_controls`, the outermost graph's control edges all count.
  Dependencies(OpGraph& root, bool heeds_root_controls);

  Vertex size() const { return static_cast<Vertex>(places_.size()); }
  /// kNoVertex if there is no such op or output.
  Vertex vertex_of(const OpGraph& graph, Endpoint endpoint) const;
  const Place& place(Vertex vertex) const { return places_[vertex]; }
  /// The op that it is, or is an output of.
  const OpNode& node(Vertex vertex) const { return place(vertex).graph->node(place(vertex).endpoint.node); }
  bool is_op(Vertex vertex) const { return place(vertex).endpoint.is_control(); }
  bool runs_bodies(Vertex op) const { return runs_bodies_[op]; }
  const std::vector<Vertex>& users(Vertex vertex) const { return users_[vertex]; }
  /// The calls, branches and loops that have the graph as a body.
  const std::vector<Vertex>& callers(const OpGraph& graph) const { return facts_.at(&graph).callers; }
  bool heeds_controls(const OpGraph& graph) const { return facts_.at(&graph).heeds_controls; }

  /// Marks `from` and all that it is computed from, and returns what was not marked before. A parameter leads out only
  /// through the calls that are marked, unless `through_every_call`.
  std::vector<Vertex> mark_sources(Vertex from, Marks& marks, bool through_every_call = false) const;

 private:
  struct Source {
    Vertex vertex;
    Vertex only_with = kNoVertex;  ///< A call's input is needed if both the call and its parameter are.
  };
  struct GraphFacts {
    std::vector<Vertex> ops;  ///< Per node and one more. A node's outputs follow it.
    std::vector<Vertex> callers;
    bool heeds_controls = false;
  };

  void number(OpGraph& graph);
  void link(Vertex user, Vertex source, Vertex only_with = kNoVertex);
  void link_op(Vertex op);
  void link_body(Vertex call, const OpGraph& body, bool gives_outputs);

  std::vector<Place> places_;
  std::unordered_map<const OpGraph*, GraphFacts> facts_;
  std::vector<std::vector<Source>> sources_;
  std::vector<std::vector<Vertex>> users_;
  Marks runs_bodies_;
};

}  // namespace tracescope::inline engine
