#pragma once

#include <vector>

#include "viz/outline/view_state.h"

namespace tracescope::inline viz {

/// At most this many boxes inside an open group are wired to its border, in each direction.
inline constexpr int kMostPorts = 8;

/// The edges that one line stands for. An end is a visible box, or an open group on whose border the line stops
/// because too many lines would cross it. The line to an output box has no edges.
struct Route {
  ItemId from = kNoItem;
  ItemId to = kNoItem;
  bool is_control = false;
  std::vector<EdgeId> edges;
};

/// Edges of a visible box that no line reaches it with.
struct HiddenEdges {
  int32_t incoming = 0;
  int32_t outgoing = 0;
};

/// The lines of one view. Every drawn edge is in exactly one route, unless both its ends are in one closed box.
struct Routing {
  std::vector<Route> routes;
  std::vector<ItemId> visible;      ///< Per item: itself, or the closed group that hides it.
  std::vector<HiddenEdges> hidden;  ///< Per item.
};

Routing route_edges(const Outline& outline, const ViewState& view);

}  // namespace tracescope::inline viz
