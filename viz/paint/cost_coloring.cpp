#include "viz/paint/cost_coloring.h"

#include <array>
#include <cmath>
#include <set>

#include "formats/facts/op_times.h"
#include "formats/system/text.h"

namespace tracescope::inline viz {
namespace {

constexpr Color kUnknownCostHue = Color::rgb(0x56b4e9);

void add_output_bytes(const Scene& scene, const Costs& costs, std::vector<Amount>& amounts) {
  const Outline& outline = *scene.outline;
  const FlatGraph& flat = outline.flat();
  for (OpId op = 0; op < flat.size(); ++op) {
    const BoxId box = scene.box_of_op(op);
    if (scene.boxes[box].is_open || outline.folding().is_folded(op)) continue;
    const Item& item = outline.item(scene.boxes[box].item);
    if (item.layer != kNoLayer) {
      const Layer& layer = outline.facts().layers()[item.layer];
      if (layer.output != kNoOp && scene.box_of_op(layer.output) == box) {
        if (op == layer.output) amounts[box] = costs.output_bytes(op, layer.output_port);
        continue;
      }
    }
    if (item.is_group() ? outline.facts().weight_of(op) != kNoWeight : item.op != op) continue;
    std::set<int32_t> ports;
    if (!item.is_group() || flat.outputs(op).empty()) ports.insert(0);
    for (const EdgeId id : flat.outputs(op)) {
      const FlatGraph::Edge& edge = flat.edges()[id];
      if (!edge.is_control() && scene.box_of_op(edge.to) != box) ports.insert(edge.port);
    }
    for (const int32_t port : ports) amounts[box] += costs.output_bytes(op, port);
  }
}

std::vector<Amount> costs_of_boxes(const Scene& scene, const Costs& costs, ColorBy mode) {
  const Outline& outline = *scene.outline;
  std::vector<Amount> amounts(scene.boxes.size());
  if (mode == ColorBy::kOutputBytes) {
    add_output_bytes(scene, costs, amounts);
    return amounts;
  }
  for (OpId op = 0; op < outline.flat().size(); ++op) {
    const BoxId box = scene.box_of_op(op);
    if (scene.boxes[box].is_open) continue;
    amounts[box] += mode == ColorBy::kParameters ? costs.parameters[op] : costs.multiply_adds[op];
  }
  // A shared layer has its weights at every call, not only at the first.
  for (size_t box = 0; mode == ColorBy::kParameters && box < amounts.size(); ++box) {
    const LayerId layer = outline.item(scene.boxes[box].item).layer;
    if (layer != kNoLayer && !scene.boxes[box].is_open && outline.facts().layers()[layer].same_as != kNoLayer)
      amounts[box] = {outline.facts().layers()[layer].parameters};
  }
  return amounts;
}

}  // namespace

Color hue_of_share(double share) {
  constexpr std::array kStops = {Color::rgb(0xa9afb8), Color::rgb(0xe0b000), Color::rgb(0xd52b1e)};
  // The root keeps small shares apart from none.
  const double place = 2 * std::sqrt(share);
  return place < 1 ? kStops[0].mixed_with(kStops[1], place) : kStops[1].mixed_with(kStops[2], place - 1);
}

Coloring color_by_profile(const Scene& scene) {
  const OpTimes& times = *scene.outline->facts().times();
  std::vector<double> seconds(scene.boxes.size());
  for (OpId op = 0; op < std::ssize(times.seconds); ++op) seconds[scene.box_of_op(op)] += times.seconds[op];
  double most = 0;
  for (size_t box = 0; box < seconds.size(); ++box) most = std::max(most, scene.boxes[box].is_open ? 0 : seconds[box]);
  Coloring coloring;
  for (BoxId box = 0; box < std::ssize(seconds); ++box) {
    const bool has_time = !scene.boxes[box].is_open && seconds[box] > 0;
    coloring.hues.push_back(hue_of_share(has_time ? seconds[box] / most : 0));
    if (has_time) coloring.badges[box] = duration_text(seconds[box]);
  }
  coloring.legend = {{duration_text(most) + " per call, by TensorFlow's profiler", hue_of_share(1)},
                     {duration_text(most / 4), hue_of_share(0.25)},
                     {"none, or too brief to be timed", hue_of_share(0)}};
  return coloring;
}

Coloring color_by_model_cost(const Scene& scene, const Costs& costs, ColorBy mode) {
  const std::vector<Amount> amounts = costs_of_boxes(scene, costs, mode);
  const auto text_of = mode == ColorBy::kOutputBytes ? short_bytes : short_count;
  Amount most;
  for (const Amount& amount : amounts) {
    most.value = std::max(most.value, amount.value);
    most.assumes_batch |= amount.assumes_batch;
  }
  Coloring coloring;
  std::set<std::string> doubts;
  for (BoxId box = 0; box < std::ssize(amounts); ++box) {
    const Amount& amount = amounts[box];
    const double share = amount.value > 0 ? static_cast<double>(amount.value) / static_cast<double>(most.value) : 0;
    coloring.hues.push_back(amount.is_known() ? hue_of_share(share) : kUnknownCostHue);
    if (!amount.is_zero()) coloring.badges[box] = text_of(amount);
    if (!amount.is_known()) doubts.insert(costs.basis(amount));
  }
  if (most.value > 0) {
    const char* const noun = mode == ColorBy::kParameters
                                 ? " parameters"
                                 : (mode == ColorBy::kMultiplyAdds ? " multiply-adds" : " of output");
    coloring.legend.emplace_back(text_of(most) + noun + (most.assumes_batch ? " " + costs.basis(most) : ""),
                                 hue_of_share(1));
  }
  if (most.value >= 4) coloring.legend.emplace_back(text_of({most.value / 4}), hue_of_share(0.25));
  coloring.legend.emplace_back("none", hue_of_share(0));
  for (const std::string& doubt : doubts) coloring.legend.emplace_back(doubt, kUnknownCostHue);
  return coloring;
}

}  // namespace tracescope::inline viz
