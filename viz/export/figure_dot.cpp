#include "viz/export/figure_dot.h"

#include <fmt/format.h>

#include <map>

#include "viz/export/dot_text.h"
#include "viz/figure/figure_paint.h"

namespace tracescope::inline viz {
namespace {

std::string dot_node(const Part& part, PartId id, const Palette& palette) {
  const bool is_terminal = part.kind == PartKind::kTerminal;
  std::vector lines = {(is_terminal ? part.name : part.type) + (part.settings.empty() ? "" : " " + part.settings)};
  for (const Part::Follower& follower : part.followers) lines.push_back("+ " + follower.label);
  lines.push_back((is_terminal ? part.type : part.name) + "  " + part.shape);
  return dot_box(fmt::format("n{}", id), lines, part_hue(part.kind, palette), palette);
}

/// Each box names its class, so the caption needs no legend.
std::string dot_caption(const Diagram& diagram) {
  std::vector<std::string> lines = diagram.notes;
  lines.insert(lines.begin(), diagram.heading);
  return dot_label(lines);
}

/// Unseen points in one rank, one at the start of each column or row, keep those in order.
std::string dot_band_starts(const Figure& figure) {
  std::map<int32_t, PartId> first_parts;
  for (PartId id = 0; id < std::ssize(figure.bands); ++id) first_parts.try_emplace(figure.bands[id], id);
  if (first_parts.size() < 2) return "";
  std::string points;
  std::string ties;
  for (const auto& [band, id] : first_parts) {
    points += fmt::format("{}start{}", points.empty() ? "" : " -> ", band);
    ties += fmt::format("  start{} -> n{} [style=invis, weight=100];\n", band, id);
  }
  return "  { rank=same; node [style=invis, shape=point]; edge [style=invis]; " + points + "; }\n" + ties;
}

}  // namespace

std::string to_dot(const Figure& figure, const Palette& palette) {
  const Diagram& diagram = figure.diagram;
  std::string text = fmt::format(
      "digraph {{\n  graph [rankdir={}, newrank=true, ranksep=0.25, fontname=\"Inter\", fontsize=11, label={}];\n"
      "  node [shape=box, style=\"rounded,filled\", fontname=\"Inter\", fontsize=10];\n"
      "  edge [arrowsize=0.6];\n{}",
      figure.direction == Direction::kDown ? "TB" : "LR", dot_caption(diagram), dot_theme(palette));
  auto block = diagram.blocks.begin();
  for (PartId id = 0; id < std::ssize(diagram.parts); ++id) {
    const bool is_framed = block != diagram.blocks.end() && id >= block->first;
    if (is_framed && id == block->first) {
      const std::string title = block->title + (block->count > 1 ? fmt::format(" ×{}", block->count) : "") +
                                (block->difference.empty() ? "" : ", " + block->difference);
      text += fmt::format("  subgraph cluster_{} {{ label={}; labelloc=t; labeljust=l; style=rounded;\n", id,
                          dot_label({title}));
    }
    text += (is_framed ? "    " : "  ") + dot_node(diagram.parts[id], id, palette);
    if (!is_framed || id + 1 < block->end) continue;
    text += "  }\n";
    ++block;
  }
  for (PartId id = 0; id < std::ssize(diagram.parts); ++id) {
    for (const PartId source : diagram.parts[id].sources)
      text += fmt::format("  n{} -> n{}{};\n", source, id,
                          figure.bands[source] == figure.bands[id] ? "" : " [constraint=false]");
  }
  return text + dot_band_starts(figure) + "}\n";
}

}  // namespace tracescope::inline viz
