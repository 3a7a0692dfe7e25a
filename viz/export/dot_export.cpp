#include "viz/export/dot_export.h"

#include <fmt/format.h>

#include <map>
#include <unordered_set>

#include "formats/system/text.h"
#include "viz/export/dot_text.h"
#include "viz/scene/box_content.h"

namespace tracescope::inline viz {
namespace {

class DotWriter {
 public:
  DotWriter(const Outline& outline, const ViewState& view, ItemId root)
      : outline_(outline), view_(view), root_(root), ids_(outline.items().size()) {}

  std::string write(Direction direction) {
    text_ =
        "digraph {\n  graph [compound=true, newrank=true, fontname=\"Inter\", fontsize=11, labeljust=l];\n"
        "  node [shape=box, style=\"rounded,filled\", fontname=\"Inter\", fontsize=11];\n"
        "  edge [fontname=\"Inter\", fontsize=9, color=\"" +
        palette_.line.hex() + "\"];\n";
    if (direction == Direction::kRight) text_ += "  rankdir=LR;\n";
    std::vector<ItemId> open_ends;
    for (ItemId id = std::max(root_, 1); id < outline_.item(root_).end;) {
      const bool is_open = view_.is_open(id);
      write_item(id, is_open, open_ends.size() + 1);
      if (is_open) open_ends.push_back(outline_.item(id).end);
      id = is_open ? id + 1 : outline_.item(id).end;
      for (; !open_ends.empty() && open_ends.back() == id; open_ends.pop_back())
        text_.append(2 * open_ends.size(), ' ') += "}\n";
    }
    write_edges();
    return text_ + "}\n";
  }

 private:
  /// Names can repeat in a damaged graph, and a group can be named like an op.
  std::string unique_id(const std::string& name) {
    std::string id = dot_id(name);
    while (!taken_.insert(id).second) id = dot_id(fmt::format("{} ({})", name, ++repeats_));
    return id;
  }

  void write_item(ItemId id, bool is_open, size_t indent) {
    const Box box = describe_box(outline_, id, is_open);
    text_.append(2 * indent, ' ');
    if (is_open) {
      text_ += fmt::format("subgraph cluster_{} {{ label={}; style=\"rounded{}\"; color=\"{}\";\n", id,
                           dot_label({box.title}), is_invented(box.kind) ? ",dashed" : "", palette_.line.hex());
      return;
    }
    const Item& item = outline_.item(id);
    ids_[id] = unique_id(item.is_group() ? outline_.path(id) + "/" : printable(outline_.flat().path(item.op)));
    std::vector<std::string> lines = {box.title, box.subtitle, box.detail};
    if (item.part == Role::kBookkeeping && outline_.simplifications().detach)
      lines.emplace_back("its edges are not drawn");
    if (box.plumbing_count > 0) lines.push_back("with " + counted(box.plumbing_count, "plumbing op"));
    for (const Chip& chip : box.chips) lines.push_back("∘ " + chip.text);
    text_ += dot_box(ids_[id], lines, palette_.hues[static_cast<size_t>(box.family)], palette_,
                     item.is_group() ? ", peripheries=2" : (box.is_terminal ? ", shape=oval" : ""));
  }

  /// DOT has no edge to a cluster, only an edge to a node inside it that is clipped at its border.
  std::pair<ItemId, std::string> attach(ItemId end, std::string_view attribute) const {
    if (!view_.is_open(end)) return {end, ""};
    ItemId inner = end;
    while (inner < outline_.item(end).end && ids_[inner].empty()) ++inner;
    return {inner < outline_.item(end).end ? inner : kNoItem, fmt::format("{}=cluster_{}, ", attribute, end)};
  }

  bool is_bookkeeping(ItemId id) const {
    while (id != kRootItem && !outline_.item(id).part) id = outline_.item(id).parent;
    return outline_.item(id).part == Role::kBookkeeping;
  }

  void write_edges() {
    const FlatGraph& flat = outline_.flat();
    // dot routes lines itself, so each goes all the way to its box. Detached ones are there, but do not shape the
    // layout.
    std::map<std::tuple<ItemId, ItemId, bool, EdgeId>, std::vector<EdgeId>> lines;
    for (const FlatGraph::Edge& edge : flat.edges()) {
      const EdgeId id = flat.id_of(edge);
      const Folding& folding = outline_.folding();
      if (folding.is_folded(edge.from) || folding.is_folded(edge.to) || outline_.fate(id) == EdgeFate::kInside)
        continue;
      if (edge.is_control() && !(folding.has_box(edge.from) && folding.has_box(edge.to))) continue;
      const ItemId from = view_.visible_item(outline_, outline_.item_of(edge.from));
      const ItemId to = view_.visible_item(outline_, outline_.item_of(edge.to));
      if ((from == to && outline_.item(from).is_group()) || !outline_.contains(root_, from) ||
          !outline_.contains(root_, to))
        continue;
      // Bookkeeping both feeds and follows the other parts, so its lines would close cycles that the graph lacks.
      if (outline_.fate(id) == EdgeFate::kDetached && is_bookkeeping(from) != is_bookkeeping(to)) continue;
      lines[{from, to, outline_.fate(id) == EdgeFate::kDetached, outline_.simplifications().bundle ? 0 : id}].push_back(
          id);
    }
    for (const auto& [key, edges] : lines) {
      const auto [from, tail] = attach(std::get<0>(key), "ltail");
      const auto [to, head] = attach(std::get<1>(key), "lhead");
      if (from == kNoItem || to == kNoItem) continue;
      std::string attributes = tail + head;
      if (std::ranges::all_of(edges, [&](EdgeId id) { return flat.edges()[id].is_control(); }))
        attributes += "style=dashed, ";
      if (std::get<2>(key)) attributes += "constraint=false, color=\"" + palette_.border.hex() + "\", ";
      const std::string label = edge_label(flat, edges);
      if (!label.empty()) attributes += "label=" + dot_label({" " + label}) + ", ";
      if (!attributes.empty()) attributes = " [" + attributes.substr(0, attributes.size() - 2) + "]";
      text_ += fmt::format("  {} -> {}{};\n", ids_[from], ids_[to], attributes);
    }
  }

  const Outline& outline_;
  const ViewState& view_;
  ItemId root_;
  const Palette& palette_ = light_palette();
  std::vector<std::string> ids_;
  std::unordered_set<std::string> taken_;
  int64_t repeats_ = 1;
  std::string text_;
};

}  // namespace

std::string to_dot(const Outline& outline, const ViewState& view, ItemId root, Direction direction) {
  return DotWriter(outline, view, root).write(direction);
}

}  // namespace tracescope::inline viz
