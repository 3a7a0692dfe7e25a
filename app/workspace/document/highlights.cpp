#include "app/workspace/document/highlights.h"

#include <set>

namespace tracescope::inline app {
namespace {

constexpr size_t kMostHiddenEdgesShown = 64;

}  // namespace

void highlight_selection(const Scene& scene, const Selection& selection, Overlay& overlay) {
  overlay.boxes.assign(scene.boxes.size(), Mark::kNone);
  overlay.wires.assign(scene.wires.size(), Mark::kNone);
  overlay.hidden_edges.clear();
  if (selection.item == kNoItem) return;

  const Outline& outline = *scene.outline;
  const FlatGraph& flat = outline.flat();
  const BoxId selected = scene.box_of_item[selection.item];
  const bool is_folded = selection.op != kNoOp && outline.folding().is_folded(selection.op);
  const auto is_inside = [&](OpId op) {
    return is_folded ? outline.folding().origin[op] == outline.folding().origin[selection.op]
                     : outline.contains(selection.item, outline.item_of(op));
  };
  const auto mark_for = [&](EdgeId id) {
    const FlatGraph::Edge& edge = flat.edges()[id];
    if (is_inside(edge.from) == is_inside(edge.to)) return Mark::kNone;
    return is_inside(edge.to) ? Mark::kIncoming : Mark::kOutgoing;
  };

  std::vector<bool> has_own_line(flat.edges().size());
  for (size_t index = 0; index < scene.routes.size(); ++index) {
    const Route& route = scene.routes[index];
    for (const EdgeId id : route.edges) {
      const Mark mark = mark_for(id);
      if (mark == Mark::kNone) continue;
      for (const int32_t wire : scene.wires_of_route[index]) overlay.wires[wire] = mark;
      has_own_line[id] = scene.box_of_op(flat.edges()[id].from) == scene.box_of_item[route.from] &&
                         scene.box_of_op(flat.edges()[id].to) == scene.box_of_item[route.to];
    }
  }

  std::set<std::pair<BoxId, BoxId>> hidden;
  for (const FlatGraph::Edge& edge : flat.edges()) {
    const Mark mark = mark_for(flat.id_of(edge));
    const bool has_folded_end = outline.folding().is_folded(edge.from) || outline.folding().is_folded(edge.to);
    if (mark == Mark::kNone || (has_folded_end && !(is_folded && !edge.is_control()))) continue;
    const std::pair ends(scene.box_of_op(edge.from), scene.box_of_op(edge.to));
    overlay.boxes[mark == Mark::kIncoming ? ends.first : ends.second] = mark;
    const bool needs_line = !has_folded_end && !has_own_line[flat.id_of(edge)] && ends.first != ends.second;
    if (needs_line && !scene.boxes[selected].is_open && hidden.size() < kMostHiddenEdgesShown) hidden.insert(ends);
  }
  overlay.hidden_edges.assign(hidden.begin(), hidden.end());
  overlay.boxes[selected] = Mark::kSelected;
}

}  // namespace tracescope::inline app
