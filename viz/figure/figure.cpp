#include "viz/figure/figure.h"

#include <fmt/format.h>

#include "formats/system/text.h"
#include "viz/figure/blocks.h"
#include "viz/figure/page_layout.h"
#include "viz/figure/parts.h"

namespace tracescope::inline viz {
namespace {

/// Above this, detail is given up if that helps.
constexpr size_t kMostLegibleBoxes = 150;
/// Up to this, a graph that is no model keeps every op.
constexpr size_t kMostOpsByChoice = 60;
constexpr size_t kMostPartsToCondense = 20'000;
constexpr int kDeepestClosedScope = 6;
/// Fewer boxes than this say nothing of a graph that has many.
constexpr int64_t kFewestTellingBoxes = 3;

int64_t inner_part_count(const Diagram& diagram) {
  return std::ssize(diagram.parts) - std::ranges::count(diagram.parts, PartKind::kTerminal, &Part::kind);
}

/// From the finest to the coarsest.
std::vector<Grain> grains_for(const Subject& subject, bool has_layers) {
  using enum Grain::Unit;
  const bool prefers_ops = !subject.facts().is_model() && subject.ops().size() <= kMostOpsByChoice;
  std::vector<Grain> grains = {{has_layers && !prefers_ops ? kLayer : kOp}};
  // Each try takes time, so only those are made that can differ.
  const ModelFacts& facts = subject.facts();
  int model_depth = 0;
  int scope_depth = 0;
  for (const OpId op : subject.ops()) {
    int depth = -1;
    for (LayerId layer = facts.layer_of(op); layer != kNoLayer; layer = facts.layers()[layer].parent) ++depth;
    model_depth = std::max(model_depth, has_layers ? depth : 0);
    const auto slashes = static_cast<int>(std::ranges::count(facts.flat().node(op).name, '/'));
    scope_depth = std::max(scope_depth, slashes + facts.flat().instance(op).depth);
  }
  for (const auto& [unit, deepest] : {std::pair(kLayer, model_depth), {kScope, scope_depth}}) {
    for (int depth = std::min(deepest, kDeepestClosedScope); depth > 0; --depth) grains.push_back({unit, depth});
  }
  return grains;
}

/// A model of one layer has layers, but the scope of one layer is asked for to see its ops.
bool has_layers_to_draw(const Subject& subject) {
  const ModelFacts& facts = subject.facts();
  LayerId only = kNoLayer;
  for (const OpId op : subject.ops()) {
    const LayerId layer = facts.layer_of(op);
    if (layer == kNoLayer || facts.layers()[layer].is_model) continue;
    if (only != kNoLayer && only != layer) return true;
    only = layer;
  }
  return only != kNoLayer && !subject.has_scope() && !facts.describe(only).type.empty();
}

Diagram choose_diagram(const Subject& subject, const std::stop_token& stop) {
  std::optional<Diagram> smallest;
  bool is_finest = true;
  for (const Grain grain : grains_for(subject, has_layers_to_draw(subject))) {
    if (stop.stop_requested()) throw Cancelled();
    const std::optional<Diagram> whole = find_parts(subject, grain, kMostPartsToCondense);
    const bool is_telling =
        std::exchange(is_finest, false) || (whole && inner_part_count(*whole) >= kFewestTellingBoxes);
    if (!whole || !is_telling) continue;
    for (const Likeness likeness : {Likeness::kSameSettings, Likeness::kAnySettings}) {
      Diagram diagram = *whole;
      condense(diagram, likeness);
      if (diagram.parts.size() <= kMostLegibleBoxes) return diagram;
      if (!smallest || diagram.parts.size() < smallest->parts.size()) smallest = std::move(diagram);
    }
  }
  if (smallest && smallest->parts.size() <= kMostFigureBoxes) return std::move(*smallest);
  throw UsageError(fmt::format(
      "this graph is too large for a figure: even with repeats drawn once and scopes closed, it needs more than {} "
      "boxes. Choose one scope of it, or export the ordinary view",
      kMostFigureBoxes));
}

}  // namespace

Figure make_figure(const ModelFacts& facts, const FigureRequest& request, Placer& placer, const std::stop_token& stop) {
  const Subject subject(facts, request.scope);
  if (subject.ops().empty()) throw UsageError("there is nothing to draw in a figure: no op here computes anything");
  Diagram diagram = choose_diagram(subject, stop);
  if (diagram.heading.empty()) diagram.heading = request.title;
  constexpr size_t kLongestText = 40;
  diagram.heading = shortened(diagram.heading, 2 * kLongestText);
  for (Part& part : diagram.parts) {
    for (std::string* text : {&part.name, &part.type, &part.settings, &part.shape})
      *text = shortened(*text, kLongestText);
    for (Part::Follower& follower : part.followers) follower.label = shortened(follower.label, kLongestText);
  }
  for (Block& block : diagram.blocks) {
    for (std::string* text : {&block.title, &block.last_shape}) *text = shortened(*text, kLongestText);
  }
  return place_figure(std::move(diagram), request.direction, placer, stop);
}

}  // namespace tracescope::inline viz
