// A picture that flows to the right has the boxes and routes of one that flows down, in places that are as sound.

#include <algorithm>

#include "tests/viz/pictures.h"
#include "viz/scene/box_content.h"
#include "viz/scene/text_metrics.h"

namespace tracescope::testing {
namespace {

constexpr double kSlack = 1e-6;

void check_only_places_differ(const Scene& right, const Scene& down) {
  REQUIRE(right.box_of_item == down.box_of_item);
  REQUIRE(right.wires_of_route == down.wires_of_route);
  REQUIRE(std::ranges::equal(right.routes, down.routes, {}, &Route::edges, &Route::edges));
  REQUIRE(std::ranges::equal(right.boxes, down.boxes, [](const Box& one, const Box& other) {
    return one.hidden.incoming == other.hidden.incoming && one.hidden.outgoing == other.hidden.outgoing &&
           (one.is_open || (std::abs(one.rect.width() - other.rect.width()) < kSlack &&
                            std::abs(one.rect.height() - other.rect.height()) < kSlack));
  }));
}

void check_routes_run_from_side_to_side(const Scene& scene) {
  for (size_t index = 0; index < scene.routes.size(); ++index) {
    const Rect& from = scene.boxes[scene.box_of_item[scene.routes[index].from]].rect;
    const Rect& to = scene.boxes[scene.box_of_item[scene.routes[index].to]].rect;
    Rect start{from.right, from.top, from.right, from.bottom};
    for (const int32_t wire : scene.wires_of_route[index]) {
      REQUIRE(start.grown(kSlack).contains(scene.wires[wire].path.front()));
      start = Rect::at(scene.wires[wire].path.back(), {});
    }
    REQUIRE(Rect{to.left, to.top, to.left, to.bottom}.grown(kSlack).contains(start));
  }
}

void check_group_keeps_its_contents_apart(const Scene& scene, BoxId id) {
  const Box& group = scene.boxes[id];
  Rect below_header = group.rect;
  below_header.top += id == 0 ? 0 : kHeaderHeight;
  std::vector<Rect> taken;
  const auto is_free = [&](const Rect& place) {
    return std::ranges::none_of(taken, [&](const Rect& other) { return other.grown(-kSlack).overlaps(place); });
  };
  for (BoxId child = id + 1; child < group.end; child = scene.boxes[child].end) {
    REQUIRE(below_header.contains(scene.boxes[child].rect));
    REQUIRE(is_free(scene.boxes[child].rect));
    taken.push_back(scene.boxes[child].rect);
  }
  for (const Wire& wire : std::span(scene.wires).subspan(group.first_wire, group.wire_count)) {
    for (size_t start = 0; start + 3 < wire.path.size(); start += 3)
      REQUIRE(is_free(Rect::at(bezier_point(std::span(wire.path).subspan(start, 4), 0.5), {})));
    if (!wire.label.empty())
      REQUIRE(is_free(Rect::at(wire.label_at - Point{0, 5}, {text_width(wire.label, kSmallTextSize), 10})));
  }
}

}  // namespace

TEST_CASE("random graphs give sound pictures in the direction right") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int op_count = 1 + static_cast<int>(random() % (seed % 6 == 0 ? 300 : 70));
    const auto outline =
        outline_from_text(random_graph(random, op_count), seed % 6 == 1 ? Simplifications::none() : Simplifications());
    ViewState view = ViewState::to_depth(*outline, 0);
    for (ItemId id = 0; id < std::ssize(outline->items()); ++id) view.set_open(*outline, id, random() % 5 != 0);

    const Scene scene = build_scene(outline, view, shared_placer(), {}, Direction::kRight);
    check_only_places_differ(scene, build_scene(outline, view, shared_placer()));
    check_routes_run_from_side_to_side(scene);
    for (BoxId id = 0; id < std::ssize(scene.boxes); ++id) {
      if (scene.boxes[id].is_open) check_group_keeps_its_contents_apart(scene, id);
    }
  }
}

TEST_CASE("in the direction right, a chain leaves room for its shapes") {
  const std::string shaped =
      "attr { key: '_output_shapes' value { list { shape { dim { size: 1024 } dim { size: 224 } dim { size: 224 } } } "
      "} }";
  const auto outline = outline_from_text(node("a", "Placeholder", {}, shaped) + node("b", "Neg", {"a"}));
  const Scene scene = build_scene(outline, ViewState::to_depth(*outline, 0), shared_placer(), {}, Direction::kRight);
  const Rect &first = scene.boxes[scene.box_of_op(0)].rect, &second = scene.boxes[scene.box_of_op(1)].rect;
  CHECK(first.centre().y == second.centre().y);
  const Wire& wire = scene.wires.at(0);
  CHECK(wire.label == "1024×224×224");
  CHECK(wire.label_at.x > first.right);
  CHECK(wire.label_at.x + text_width(wire.label, kSmallTextSize) < second.left);
}

}  // namespace tracescope::testing
