#include "tests/viz/pictures.h"
#include "viz/export/dot_export.h"
#include "viz/export/svg_export.h"

namespace tracescope::testing {
namespace {

std::string diamond() {
  return node("x", "Placeholder") + node("S/left", "Neg", {"x"}) + node("S/right", "Abs", {"x"}) +
         node("y", "AddV2", {"S/left", "S/right"});
}

Scene open_scene(const std::string& text, Placer& placer) {
  const auto outline = outline_from_text(text);
  return build_scene(outline, ViewState::to_depth(*outline, 99), placer);
}

std::filesystem::path fake_worker(const TemporaryFolder& folder, const std::string& body) {
  auto path = folder.add("worker", "#!/bin/sh\n" + body + "\n");
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return path;
}

const std::string kFork = node("x", "Placeholder") + node("a", "Neg", {"x"}) + node("b", "Abs", {"x"});

}  // namespace

TEST_CASE("an edge into an open scope reaches the op that it feeds") {
  const Scene scene = open_scene(diamond(), shared_placer());
  CHECK(scene.routes.size() == 4);
  for (const Route& route : scene.routes) CHECK(!scene.outline->item(route.to).is_group());
  CHECK(scene.box_at(scene.boxes.back().rect.centre()) == std::ssize(scene.boxes) - 1);
}

TEST_CASE("Graphviz places the boxes, the same way each time") {
  Placer other;
  const Scene scene = open_scene(kFork, shared_placer());
  CHECK(scene.plain_layout_count == 0);
  CHECK(to_svg(scene) == to_svg(open_scene(kFork, other)));
}

TEST_CASE("a worker that crashes, hangs, lies or is missing costs only the nice layout") {
  for (const char* body : {"kill -SEGV $$", "exec sleep 60",
                           R"(printf '\003\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0'; exec sleep 60)", "exit 127"}) {
    const TemporaryFolder folder;
    Placer placer(fake_worker(folder, body), std::chrono::milliseconds(100));
    const Scene scene = open_scene(kFork, placer);
    CHECK(scene.plain_layout_count == 1);
    CHECK(!scene.boxes[2].rect.overlaps(scene.boxes[3].rect));
  }
  Placer missing("/nonexistent/worker");
  CHECK(open_scene(kFork, missing).plain_layout_count == 1);
}

TEST_CASE("a layout can be cancelled") {
  const auto outline = outline_from_text(kFork);
  const std::stop_source stop;
  stop.request_stop();
  CHECK_THROWS_AS((void)build_scene(outline, ViewState::first_picture(*outline), shared_placer(), stop.get_token()),
                  Cancelled);
}

TEST_CASE("DOT has a cluster per open scope and bundles the edges of a closed one") {
  const auto outline = outline_from_text(diamond());
  check_contains(to_dot(*outline, ViewState::to_depth(*outline, 1)), "subgraph cluster_2 { label=\"S\"");
  check_contains(to_dot(*outline, ViewState::to_depth(*outline, 0)),
                 R"("S/" -> "y" [label=" 2 tensors", penwidth=1.4])");
}

TEST_CASE("names stay text in SVG") {
  const std::string svg = to_svg(open_scene(node("<a href='x'>&\x01", "Op"), shared_placer()));
  check_contains(svg, "&lt;a href='x'&gt;&amp;\\x01</text>");
}

}  // namespace tracescope::testing
