#include "app/workspace/export/html_export.h"

#include <nlohmann/json.hpp>

#include <cmath>

#include "app/workspace/document/history_text.h"
#include "app/workspace/document/op_details.h"
#include "formats/support/error.h"
#include "formats/support/text.h"
#include "formats/support/unsafe_characters.h"

namespace tracescope {
namespace {

using Json = nlohmann::json;

// A page holds every op, at about 300 bytes each, and a browser must parse it whole.
constexpr OpId kMostOps = 150'000;
constexpr size_t kMostEdgesPerWire = 24;
constexpr size_t kMostLinesPerOp = 40;

Json point_json(Point point, Point origin) {
  return {std::lround(point.x - origin.x), std::lround(point.y - origin.y)};
}

Json box_json(const Scene& scene, BoxId id, const Coloring& coloring, const Palette& palette, Point origin) {
  const Box& box = scene.boxes[id];
  Json json = {
      {"item", box.item},
      {"at", point_json(box.rect.corner(), origin)},
      {"size", point_json(box.rect.size(), {})},
      {"title", box.title},
      {"subtitle", box.subtitle},
      {"hue", (coloring.hues.empty() ? palette.hues[static_cast<size_t>(box.family)] : coloring.hues[id]).hex()}};
  if (scene.outline->item(box.item).op != kNoOp) json["op"] = scene.outline->item(box.item).op;
  if (box.is_terminal) json["terminal"] = true;
  if (!box.detail.empty()) json["detail"] = box.detail;
  if (box.plumbing_count > 0) json["plumbing"] = box.plumbing_count;
  for (const Chip& chip : box.chips)
    json["chips"].push_back({chip.text, std::lround(chip.left), std::lround(chip.width), chip.is_variable});
  if (box.hidden.incoming + box.hidden.outgoing > 0) json["hidden"] = {box.hidden.incoming, box.hidden.outgoing};
  return json;
}

/// Adds the groups of one depth, as they are with their children closed. The page makes room when one opens.
void add_groups(const Scene& scene, int depth, const ExportOptions& options, Json& groups) {
  const Coloring coloring = color_boxes(scene, options.color_by);
  std::vector<std::vector<EdgeId>> edges(scene.wires.size());
  for (size_t route = 0; route < scene.routes.size(); ++route) {
    for (const int32_t wire : scene.wires_of_route[route]) {
      const auto& own = scene.routes[route].edges;
      edges[wire].insert(edges[wire].end(), own.begin(),
                         own.begin() + static_cast<int64_t>(std::min(own.size(), kMostEdgesPerWire)));
    }
  }
  for (BoxId id = 0; id < std::ssize(scene.boxes); ++id) {
    const Box& box = scene.boxes[id];
    if (!box.is_open || scene.outline->item(box.item).depth != depth) continue;
    const Point origin = box.rect.corner();
    Json group = {{"size", point_json(box.rect.size(), {})}, {"boxes", Json::array()}, {"wires", Json::array()}};
    for (BoxId child = id + 1; child < box.end; child = scene.boxes[child].end)
      group["boxes"].push_back(box_json(scene, child, coloring, *options.palette, origin));
    for (int32_t index = box.first_wire; index < box.first_wire + box.wire_count; ++index) {
      const Wire& wire = scene.wires[index];
      Json json = {{"edges", edges[index]}, {"control", wire.is_control}, {"arrow", wire.has_arrow}};
      for (const Point point : wire.path) json["path"].push_back(point_json(point, origin));
      if (!wire.label.empty()) json.update({{"label", wire.label}, {"labelAt", point_json(wire.label_at, origin)}});
      group["wires"].push_back(std::move(json));
    }
    groups[std::to_string(box.item)] = std::move(group);
  }
}

/// Its path, type, box, inputs and details.
Json op_json(const Outline& outline, OpId op) {
  const FlatGraph& flat = outline.flat();
  Json inputs = Json::array();
  for (const FlatGraph::Edge& edge : flat.inputs(op).first(std::min(flat.inputs(op).size(), kMostLinesPerOp)))
    inputs.push_back(edge.from);
  Json lines = Json::array();
  for (const DetailLine& line : output_lines(flat, op, kMostLinesPerOp))
    lines.push_back("output " + line.text + (line.detail.empty() ? "" : ": " + line.detail));
  for (const DetailLine& line : attribute_lines(flat, op, AttributeChoice::kStoredAndPublic))
    lines.push_back(line.text + ": " + shortened(line.detail, 200));
  return {printable(shortened(flat.path(op), 1000)), printable(shortened(flat.node(op).op, 200)), outline.item_of(op),
          std::move(inputs), std::move(lines)};
}

Json history_json(const Document& document) {
  Json functions = Json::array();
  for (const FunctionHistory& history : document.histories) {
    if (history.function.origin == FunctionOrigin::kInternal || history.function.explicit_graph) continue;
    Json rows = Json::array();
    for (const auto& positions : history.rows) {
      HistoryRow row = describe_row(document, history, positions);
      row.causes.insert(row.causes.begin(), {row.numbers + " " + row.signature, row.cost});
      row.causes.insert(row.causes.end(), {row.likeness, row.harmless});
      rows.push_back(row.causes);
    }
    for (const Finding& finding : history.findings) rows.push_back(std::vector<std::string>{"Note", finding.text});
    for (const Cure& cure : history.cures) rows.push_back(std::vector<std::string>{"Cure", cure.text, cure.code});
    functions.push_back(
        {{"name", printable(history.function.name) + ": " + counted(std::ssize(history.traces), "trace")},
         {"rows", std::move(rows)}});
  }
  return functions;
}

}  // namespace

std::string to_html(const std::shared_ptr<const Outline>& outline, const ViewState& view, const ExportOptions& options,
                    Placer& placer, const std::stop_token& stop) {
  if (outline->flat().size() > kMostOps) {
    throw FormatError("a page holds at most " + with_commas(kMostOps) + " ops, and this graph has " +
                      with_commas(outline->flat().size()) + " with its calls opened. Export it as .svg, or export " +
                      "one scope as .pb and make a page of that");
  }
  Json data = {
      {"title", options.title}, {"dark", options.palette == &dark_palette()},
      {"root", options.scope},  {"ops", Json::array()},
      {"open", Json::array()},  {"history", options.document ? history_json(*options.document) : Json::array()}};
  data["rightwards"] = options.direction == Direction::kRight;
  int deepest = 0;
  for (ItemId id = 0; id < std::ssize(outline->items()); ++id) {
    data["parents"].push_back(outline->item(id).parent);
    if (outline->item(id).is_group()) deepest = std::max<int>(deepest, outline->item(id).depth);
    if (view.is_open(id)) data["open"].push_back(id);
  }
  for (int depth = 0; depth <= deepest; ++depth)
    add_groups(build_scene(outline, ViewState::to_depth(*outline, depth), placer, stop, options.direction), depth,
               options, data["groups"]);
  for (OpId op = 0; op < outline->flat().size(); ++op) data["ops"].push_back(op_json(*outline, op));

  // With no "<" in it, nothing in the data can end its script element.
  std::string encoded;
  for (const char letter : with_json_escapes(data.dump(-1, ' ', false, Json::error_handler_t::replace)))
    encoded += letter == '<' ? "\\u003c" : std::string(1, letter);
  constexpr std::string_view kSlot = "@DATA@";
  std::string page(page_template());
  return page.replace(page.find(kSlot), kSlot.size(), encoded);
}

}  // namespace tracescope
