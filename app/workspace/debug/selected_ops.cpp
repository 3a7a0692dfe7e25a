#include "app/workspace/debug/selected_ops.h"

#include "formats/graph/ops/op_table.h"
#include "formats/system/text.h"

namespace tracescope::inline app {

std::vector<OpId> result_ops(const Outline& outline, const Selection& selection) {
  if (selection.op != kNoOp) return {selection.op};
  if (selection.item == kNoItem) return {};
  const FlatGraph& flat = outline.flat();
  const ModelFacts& facts = outline.facts();
  const auto is_inside = [&](OpId op) { return outline.contains(selection.item, outline.item_of(op)); };
  const LayerId layer = outline.item(selection.item).layer;
  if (const OpId output = layer != kNoLayer ? facts.layers()[layer].output : kNoOp; output != kNoOp) return {output};

  std::vector<OpId> all;
  std::vector<OpId> computing;
  std::vector<OpId> leaving;
  for (OpId op = 0; op < flat.size(); ++op) {
    if (!is_inside(op) || !flat.is_stored(op)) continue;
    all.push_back(op);
    // These run wherever they are first needed, so they say nothing of when the group does.
    if (facts.weight_of(op) != kNoWeight || flat.traits(op).is_constant) continue;
    computing.push_back(op);
    const auto leaves = [&](EdgeId id) {
      // The result of a body is no step of a run, so the op that feeds it takes its place.
      const FlatGraph::Edge& edge = flat.edges()[id];
      const auto is_used_outside = [&](EdgeId next) { return !is_inside(flat.edges()[next].to); };
      return !edge.is_control() &&
             (!is_inside(edge.to) ||
              (!flat.is_stored(edge.to) && std::ranges::any_of(flat.outputs(edge.to), is_used_outside)));
    };
    if (std::ranges::any_of(flat.outputs(op), leaves)) leaving.push_back(op);
  }
  if (!leaving.empty()) return leaving;
  return computing.empty() ? all : computing;
}

std::string breakpoint_for(const Outline& outline, const Selection& selection) {
  const std::vector<OpId> results = result_ops(outline, selection);
  if (results.empty()) return outline.path(selection.item);
  std::string last = outline.flat().path(results.back());
  if (selection.op != kNoOp) return last;
  std::string scope = outline.path(selection.item);
  if (last.starts_with(scope + "/")) return scope;
  return last;
}

std::string name_of_selection(const Outline& outline, const Selection& selection) {
  return selection.op != kNoOp ? printable(outline.flat().path(selection.op)) : outline.drawn_path(selection.item);
}

}  // namespace tracescope::inline app
