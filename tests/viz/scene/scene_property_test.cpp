// What must hold for every graph, every set of simplifications and every set of open scopes.

#include <fmt/format.h>

#include <algorithm>

#include "formats/reader/graph_file.h"
#include "tests/viz/pictures.h"
#include "viz/export/dot_export.h"
#include "viz/graph/focus.h"
#include "viz/outline/sections.h"
#include "viz/scene/box_content.h"
#include "viz/scene/text_metrics.h"

namespace tracescope::testing {
namespace {

constexpr double kTolerance = 1e-6;

void check_every_op_is_shown(const Scene& scene) {
  const Outline& outline = *scene.outline;
  int32_t stored = 0;
  for (OpId op = 0; op < outline.flat().size(); ++op) {
    const Box& box = scene.boxes.at(scene.box_of_op(op));
    const ItemId item = outline.item_of(op);
    REQUIRE((box.item == item || (!box.is_open && outline.contains(box.item, item))));
    if (outline.folding().has_box(op)) REQUIRE(outline.item(item).op == op);
    if (outline.flat().is_stored(op)) ++stored;
  }
  REQUIRE(outline.item(kRootItem).op_count == stored);
}

void check_boxes_nest_without_overlap(const Scene& scene) {
  for (BoxId group = 0; group < std::ssize(scene.boxes); ++group) {
    const Box& outer = scene.boxes[group];
    int children = 0;
    for (BoxId child = group + 1; child < outer.end; child = scene.boxes[child].end, ++children) {
      REQUIRE(outer.rect.contains(scene.boxes[child].rect));
      for (BoxId other = scene.boxes[child].end; other < outer.end; other = scene.boxes[other].end) {
        REQUIRE(!scene.boxes[child].rect.overlaps(scene.boxes[other].rect));
      }
    }
    if (scene.outline->simplifications().group)
      REQUIRE(children <= kMostPlainBoxes + (scene.outline->has_focus() ? 1 : 0));
  }
}

void check_route_joins_its_ends(const Scene& scene, size_t index) {
  const Route& route = scene.routes[index];
  const Rect from = turned(scene.boxes[scene.box_of_item[route.from]].rect, scene.direction);
  const Rect to = turned(scene.boxes[scene.box_of_item[route.to]].rect, scene.direction);
  Point pen = scene.wires[scene.wires_of_route[index].front()].path.front();
  REQUIRE(
      Rect{from.left, from.bottom, from.right, from.bottom}.grown(kTolerance).contains(turned(pen, scene.direction)));
  for (const int32_t wire : scene.wires_of_route[index]) {
    REQUIRE(Rect::at(pen, {}).grown(kTolerance).contains(scene.wires[wire].path.front()));
    pen = scene.wires[wire].path.back();
  }
  REQUIRE(Rect{to.left, to.top, to.right, to.top}.grown(kTolerance).contains(turned(pen, scene.direction)));
}

/// Each edge is on one line between boxes that hold its ends, or is a chip, a mark, or inside a closed box.
void check_edges_are_accounted_for(const Scene& scene) {
  const Outline& outline = *scene.outline;
  const auto& edges = outline.flat().edges();
  std::vector<const Route*> route_of(edges.size());
  for (size_t index = 0; index < scene.routes.size(); ++index) {
    const Route& route = scene.routes[index];
    REQUIRE(route.edges.empty() == (outline.item(route.to).output >= 0));
    check_route_joins_its_ends(scene, index);
    for (const EdgeId id : route.edges) {
      REQUIRE(std::exchange(route_of[id], &route) == nullptr);
      REQUIRE(outline.contains(route.from, outline.item_of(edges[id].from)));
      REQUIRE(outline.contains(route.to, outline.item_of(edges[id].to)));
    }
  }
  std::vector<HiddenEdges> hidden(scene.boxes.size());
  for (EdgeId id = 0; id < std::ssize(edges); ++id) {
    const BoxId from = scene.box_of_op(edges[id].from);
    const BoxId to = scene.box_of_op(edges[id].to);
    const Folding& folding = outline.folding();
    const bool is_control = edges[id].is_control();
    const OpId origin = folding.origin[edges[id].from];
    if (!is_control && (folding.is_side_work[edges[id].to] || (origin != kNoOp && folding.is_side_work[origin]))) {
      REQUIRE(route_of[id] == nullptr);
      continue;
    }
    if (folding.is_folded(edges[id].from) && !is_control) {
      // Only a parameter that nothing uses may hide a chip.
      if (folding.is_plumbing(edges[id].to)) REQUIRE(outline.flat().outputs(edges[id].to).empty());
      if (scene.boxes[to].kind == ItemKind::kOp && folding.has_box(edges[id].to))
        REQUIRE(!scene.boxes[to].chips.empty());
      continue;
    }
    if (from == to && edges[id].from != edges[id].to) continue;
    if (from == to && scene.boxes[from].item != outline.item_of(edges[id].from)) continue;
    const auto needs_mark = [&](OpId end) { return is_control ? folding.has_box(end) : !folding.is_folded(end); };
    if (needs_mark(edges[id].from) && (route_of[id] == nullptr || route_of[id]->from != scene.boxes[from].item))
      ++hidden[from].outgoing;
    if (needs_mark(edges[id].to) && (route_of[id] == nullptr || route_of[id]->to != scene.boxes[to].item))
      ++hidden[to].incoming;
  }
  for (size_t box = 0; box < hidden.size(); ++box) {
    REQUIRE(scene.boxes[box].hidden.incoming == hidden[box].incoming);
    REQUIRE(scene.boxes[box].hidden.outgoing == hidden[box].outgoing);
  }
}

void check_no_wire_crosses_a_box(const Scene& scene) {
  for (BoxId group = 0; group < std::ssize(scene.boxes); ++group) {
    const Box& outer = scene.boxes[group];
    for (const Wire& wire : std::span(scene.wires).subspan(outer.first_wire, outer.wire_count)) {
      for (size_t start = 0; start + 3 < wire.path.size(); start += 3) {
        const Point middle = bezier_point(std::span(wire.path).subspan(start, 4), 0.5);
        bool is_clear = true;
        for (BoxId child = group + 1; child < outer.end; child = scene.boxes[child].end)
          is_clear &= !scene.boxes[child].rect.grown(-1).contains(middle);
        REQUIRE(is_clear);
      }
    }
  }
}

/// A value that passes through plumbing leaves the box that made it, or has reached the output that takes it.
void check_plumbing_is_bypassed(const Outline& outline) {
  for (const FlatGraph::Edge& edge : outline.flat().edges()) {
    const Folding& folding = outline.folding();
    REQUIRE(folding.has_box(folding.host[edge.to]));
    if (edge.is_control() || !folding.is_plumbing(edge.to) || outline.flat().outputs(edge.to).empty()) continue;
    const Terminal* terminal = outline.terminal_at(folding.host[edge.to]);
    REQUIRE((folding.host[edge.to] == folding.host[edge.from] || (terminal != nullptr && terminal->is_output)));
  }
}

void check_random_picture(std::mt19937& random, std::shared_ptr<const Outline> outline, bool has_focus) {
  if (has_focus) {
    const auto flat = std::make_shared<FlatGraph>(outline->flat());
    const OpId centre = flat->instances()[0].graph->size() / 2;
    outline = std::make_shared<Outline>(analyse(flat), outline->simplifications(),
                                        neighbourhood(*flat, outline->folding(), centre, 3));
  }
  ViewState view = ViewState::to_depth(*outline, 0);
  for (ItemId id = 0; id < std::ssize(outline->items()); ++id) view.set_open(*outline, id, random() % 5 != 0);

  const Scene scene = build_scene(outline, view, shared_placer());
  check_every_op_is_shown(scene);
  check_plumbing_is_bypassed(*outline);
  check_boxes_nest_without_overlap(scene);
  check_edges_are_accounted_for(scene);
  check_no_wire_crosses_a_box(scene);
}

/// Boxes are taken away while some have no line coming in. Those of a cycle would stay.
void check_no_cycle(const Scene& scene) {
  std::vector<Route> left = scene.routes;
  for (size_t removed = 1; removed > 0;) {
    std::vector<bool> is_fed(scene.outline->items().size());
    for (const Route& route : left) is_fed[route.to] = true;
    removed = std::erase_if(left, [&](const Route& route) { return !is_fed[route.from]; });
  }
  std::string lines;
  for (const Route& route : left)
    lines += scene.outline->item(route.from).label + ">" + scene.outline->item(route.to).label + " ";
  REQUIRE(lines == "");
}

void check_labels_are_clear(const Scene& scene) {
  std::vector<Rect> taken;
  for (const Box& box : scene.boxes) {
    if (box.is_open) continue;
    taken.push_back(box.rect);
    REQUIRE(text_width(box.title, kTitleSize) <= box.rect.width());
    REQUIRE(text_width(box.subtitle, kSubtitleSize) <= box.rect.width());
    REQUIRE(text_width(box.detail, kSubtitleSize) <= box.rect.width());
  }
  for (const Wire& wire : scene.wires) {
    if (wire.label.empty()) continue;
    CAPTURE(wire.label);
    const Rect place = Rect::at(wire.label_at - Point{0, kSmallTextSize / 2},
                                {text_width(wire.label, kSmallTextSize), kSmallTextSize});
    REQUIRE(std::ranges::none_of(taken, [&](const Rect& other) { return other.overlaps(place); }));
    taken.push_back(place);
  }
}

/// Each has a box of its own outside every group, with its name and a line.
void check_signature_is_shown(const Scene& scene, const ServingSignature& signature) {
  for (const auto* tensors : {&signature.inputs, &signature.outputs}) {
    for (const ServingSignature::Tensor& tensor : *tensors) {
      CAPTURE(tensor.key);
      const auto box = std::ranges::find(scene.boxes, tensor.key, &Box::title);
      REQUIRE(box != scene.boxes.end());
      REQUIRE(box->is_terminal);
      REQUIRE(scene.outline->item(box->item).parent == kRootItem);
      const auto end = tensors == &signature.inputs ? &Route::from : &Route::to;
      const int32_t marked = box->hidden.incoming + box->hidden.outgoing;
      REQUIRE(std::ranges::count(scene.routes, box->item, end) + marked > 0);
    }
  }
}

void check_dot_has_the_same_lines(const Scene& scene) {
  const std::string dot = to_dot(*scene.outline, scene.view);
  size_t count = 0;
  for (size_t at = dot.find(" -> "); at != std::string::npos; at = dot.find(" -> ", at + 1)) ++count;
  REQUIRE(count == scene.routes.size());
}

struct ServedModel {
  std::string text;
  ServingSignature signature;
};

/// A model without cycles that has several inputs and outputs, skip connections, and blocks of layers that share a
/// scope or the start of their names. Later inputs join on the way, and outputs branch off.
ServedModel random_served_model(std::mt19937& random, int layer_count) {
  const auto below = [&](size_t limit) { return random() % limit; };
  const std::string type = "attr { key: 'dtype' value { type: DT_FLOAT } } ";
  const std::string dims = "shape { dim { size: 4 } dim { size: 4 } }";
  const std::string declared = type + "attr { key: 'shape' value { " + dims + " } }";
  const std::string shaped = "attr { key: '_output_shapes' value { list { " + dims + " } } }";
  const std::string model = below(2) == 0 ? "net/" : "";
  const char separator = below(2) == 0 ? '/' : '_';
  ServedModel served;
  const auto add_input = [&] {
    const std::string key = fmt::format("feature_{}", served.signature.inputs.size());
    served.text += node("serving_default_" + key, "Placeholder", {}, declared);
    served.signature.inputs.push_back({key, "serving_default_" + key + ":0", {}});
    return "serving_default_" + key;
  };
  std::vector<std::string> values = {add_input()};
  const auto add = [&](const std::string& name, const std::string& op, const std::vector<std::string>& inputs) {
    served.text += node(name, op, inputs, shaped);
    values.push_back(name);
  };
  for (int index = 0; index < layer_count; ++index) {
    const std::string block = fmt::format("{}block{}{}", model, index / 3, separator);
    const std::string layer = fmt::format("{}dense{}", block, index);
    served.text += node(layer + "/kernel", "VarHandleOp", {}, declared) +
                   node(layer + "/read", "ReadVariableOp", {layer + "/kernel"});
    add(layer + "/MatMul", "MatMul", {values.back(), layer + "/read"});
    if (below(2) == 0) add(layer + "/Relu", "Relu", {values.back()});
    if (below(2) == 0) {
      const std::string other = below(3) == 0 ? add_input() : values[below(values.size())];
      add(fmt::format("{}add{}/add", below(2) == 0 ? block : model, index), "AddV2", {values.back(), other});
    }
    if (below(6) != 0 && index + 1 < layer_count) continue;
    const std::string name = fmt::format("Identity_{}", index);
    served.text += node(name, "Identity", {values.back()}, shaped);
    served.signature.outputs.push_back({fmt::format("score_{}", index), name + ":0", {}});
  }
  return served;
}

}  // namespace

TEST_CASE("the first picture of a served model, and that with one group opened, are true and clear") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const ServedModel model = random_served_model(random, 1 + static_cast<int>(random() % (seed % 4 == 0 ? 60 : 12)));
    const auto outline = outline_from_text(model.text, {}, {nullptr, &model.signature});
    ViewState view = ViewState::first_picture(*outline);
    for (const bool is_first : {true, false}) {
      CAPTURE(is_first);
      const Scene scene =
          build_scene(outline, view, shared_placer(), {}, seed % 3 == 2 ? Direction::kRight : Direction::kDown);
      check_no_cycle(scene);
      check_boxes_nest_without_overlap(scene);
      check_labels_are_clear(scene);
      check_edges_are_accounted_for(scene);
      check_signature_is_shown(scene, model.signature);
      check_dot_has_the_same_lines(scene);
      std::vector<ItemId> closed;
      for (const Box& box : scene.boxes) {
        if (box.kind != ItemKind::kOp && !box.is_open) closed.push_back(box.item);
      }
      if (!closed.empty()) view.set_open(*outline, closed[random() % closed.size()], true);
    }
  }
}

TEST_CASE("random models give sound pictures, and keep the names of their scopes") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto often = [&] { return random() % 5 != 0; };
    Simplifications simplifications{often(), often(), often(), often(), often(), true};
    const std::string text = random_model(random, 1 + static_cast<int>(random() % (seed % 6 == 0 ? 60 : 10)));
    const auto outline = outline_from_text(text, simplifications);
    REQUIRE(outline->draws_model());
    check_random_picture(random, outline, seed % 5 == 1);

    simplifications.model = false;
    const auto plain = outline_from_text(text, simplifications);
    for (ItemId id = 1; id < std::ssize(plain->items()); ++id) {
      if (plain->item(id).scope != kNoScope) REQUIRE(!find_groups(*outline, plain->path(id)).empty());
    }
  }
}

TEST_CASE("random graphs with random open scopes give sound pictures") {
  for (unsigned seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto often = [&] { return random() % 5 != 0; };
    const Simplifications simplifications{often(), often(), often(), often(), often(), often()};
    const int op_count = 1 + static_cast<int>(random() % (simplifications.group && seed % 3 == 0 ? 400 : 70));
    check_random_picture(random, outline_from_text(random_graph(random, op_count), simplifications), seed % 5 == 1);
  }
}

}  // namespace tracescope::testing
