#include "app/workspace/workspace.h"

#include <thread>

#include "app/workspace/script/script_runner.h"
#include "app/workspace/settings.h"
#include "tests/viz/pictures.h"

namespace tracescope::testing {
namespace {

template <typename Condition>
void update_until(Workspace& workspace, Condition is_done) {
  for (int round = 0; round < 30'000 && !is_done(); ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    workspace.update();
  }
  REQUIRE(is_done());
}

void settle(Workspace& workspace) {
  update_until(workspace, [&] { return workspace.activity().empty() && !workspace.is_running(); });
}

}  // namespace

TEST_CASE("a script is traced, and its open scopes carry over from trace to trace") {
  Workspace workspace([] {});
  workspace.open(program_folder() / "examples/three_layers.py");
  settle(workspace);
  REQUIRE(workspace.error().empty());
  workspace.toggle(group_named(*workspace.scene()->outline, "Layer2"));
  settle(workspace);
  workspace.show_graph(2);
  settle(workspace);
  CHECK(workspace.entry()->name == "network#3");
  CHECK(workspace.scene()->view.is_open(group_named(*workspace.scene()->outline, "Layer2")));

  workspace.debug(&Debugger::resume);
  settle(workspace);
  CHECK(workspace.scene()->outline->flat().node(workspace.selection().op).name == "Identity");
  CHECK(!workspace.overlay().values.empty());
}

TEST_CASE("a file that fails to open leaves the last good one on show") {
  const TemporaryFolder folder;
  Workspace workspace([] {});
  workspace.open(folder.add("good.pbtxt", node("a", "NoOp")));
  settle(workspace);
  workspace.open(folder.add("bad.pbtxt", "node {"));
  settle(workspace);
  check_contains(workspace.error(), "bad.pbtxt: ");
  CHECK(workspace.document()->path.filename() == "good.pbtxt");
}

TEST_CASE("a file is reloaded when it is replaced") {
  const TemporaryFolder folder;
  Workspace workspace([] {});
  workspace.open(folder.add("graph.pbtxt", node("a", "NoOp")));
  settle(workspace);
  folder.add("graph.pbtxt", node("a", "NoOp") + node("b", "NoOp"));
  update_until(workspace, [&] { return workspace.scene()->outline->flat().size() == 2; });
}

TEST_CASE("an endless script can be cancelled, and the next file still opens") {
  const TemporaryFolder folder;
  Workspace workspace([] {});
  workspace.open(folder.add("endless.py", "open(__file__ + '.started', 'w').close()\nwhile True: pass\n"));
  update_until(workspace, [&] { return std::filesystem::exists(folder / "endless.py.started"); });
  workspace.cancel();
  workspace.open(folder.add("graph.pbtxt", node("a", "NoOp")));
  settle(workspace);
  CHECK(workspace.scene() != nullptr);
}

TEST_CASE("settings survive a round trip, and damaged ones fall back to defaults") {
  const TemporaryFolder folder;
  Settings settings;
  settings.dark = true;
  settings.note_recent("/a/größe.pb");
  save_settings(folder / "new/settings.json", settings);
  CHECK(load_settings(folder / "new/settings.json") == settings);
  for (const char* damaged :
       {"", "[1]", "{\"theme\":", R"({"text_scale": -5, "left_width": "wide", "recent_files": 3})"}) {
    CHECK(load_settings(folder.add("damaged.json", damaged)) == Settings());
  }
}

TEST_CASE("the frozen sample of the settings opens whole") {
  const Settings settings = load_settings(data_file("settings1.json"));
  CHECK(settings == Settings{true, 1.25F, 10, 30, 8, {"/models/model.pb"}});
}

}  // namespace tracescope::testing
