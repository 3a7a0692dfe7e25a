#include "viz/figure/figure_dot.h"

#include <fmt/format.h>

#include <map>

#include "viz/figure/figure_paint.h"

namespace tracescope {
namespace {

/// As text in an HTML-like label, where Graphviz also expands escapes such as \N.
std::string markup_text(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    const bool is_special = byte == '<' || byte == '>' || byte == '&' || byte == '"' || byte == ']';
    escaped += is_special ? fmt::format("&#{};", static_cast<int>(byte)) : std::string(byte == '\\' ? 2 : 1, byte);
  }
  // An element may not be empty.
  return escaped.empty() ? " " : escaped;
}

std::string dot_node(const Part& part, PartId id) {
  const bool is_terminal = part.kind == PartKind::kTerminal;
  std::string label = "<b>" + markup_text(is_terminal ? part.name : part.type) + "</b>";
  if (!part.settings.empty()) label += " " + markup_text(part.settings);
  for (const Part::Follower& follower : part.followers) label += "<br/>+ " + markup_text(follower.label);
  label += "<br/>" + markup_text((is_terminal ? part.type : part.name) + "  " + part.shape);
  const Color hue = part_hue(part.kind, light_palette());
  return fmt::format("n{} [label=<{}>, color=\"{}\", fillcolor=\"{}\"];\n", id, label, hue.hex(),
                     light_palette().fill_for(hue).hex());
}

std::string dot_caption(const Diagram& diagram) {
  const std::vector<PartKind> kinds = kinds_in(diagram);
  std::string table = R"(<table border="0"><tr>)";
  for (const PartKind kind : kinds) {
    table += fmt::format(R"(<td bgcolor="{}">{}</td>)", light_palette().fill_for(part_hue(kind, light_palette())).hex(),
                         part_kind_name(kind));
  }
  table += fmt::format(R"(</tr><tr><td colspan="{}"><b>{}</b>)", kinds.size(), markup_text(diagram.heading));
  for (const std::string& note : diagram.notes) table += "<br/>" + markup_text(note);
  return table + "</td></tr></table>";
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

std::string to_dot(const Figure& figure) {
  const Diagram& diagram = figure.diagram;
  std::string text = fmt::format(
      "digraph {{\n  graph [rankdir={}, newrank=true, ranksep=0.25, fontname=\"Inter\", fontsize=11, label=<{}>];\n"
      "  node [shape=box, style=\"rounded,filled\", fontname=\"Inter\", fontsize=10];\n"
      "  edge [color=\"{}\", arrowsize=0.6];\n",
      figure.direction == Direction::kDown ? "TB" : "LR", dot_caption(diagram), light_palette().line.hex());
  auto block = diagram.blocks.begin();
  for (PartId id = 0; id < std::ssize(diagram.parts); ++id) {
    const bool is_framed = block != diagram.blocks.end() && id >= block->first;
    if (is_framed && id == block->first) {
      const std::string title = block->title + (block->count > 1 ? fmt::format(" ×{}", block->count) : "") +
                                (block->difference.empty() ? "" : ", " + block->difference);
      text += fmt::format("  subgraph cluster_{} {{ label=<{}>; labelloc=t; labeljust=l; style=rounded;\n", id,
                          markup_text(title));
    }
    text += (is_framed ? "    " : "  ") + dot_node(diagram.parts[id], id);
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

}  // namespace tracescope
