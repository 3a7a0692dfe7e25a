// The measurements of scripts/benchmark that need to be inside a process.
//
//   tracescope_bench empty-window    opens a bare OpenGL window, prints a line after its first frame, and waits
//   tracescope_bench scopes FILE     prints the slowest time to open one of the file's largest scopes, and its name
//   tracescope_bench runs FILE       prints the seconds that each of several runs or replays takes, without loading
//   tracescope_bench steps FILE      runs to the end, and then steps all the way back

#include <GLFW/glfw3.h>
#include <fmt/format.h>

#include <chrono>
#include <cstdio>

#include "app/workspace/debug/debugger.h"
#include "app/workspace/debug/kept_calls.h"
#include "app/workspace/document/view_request.h"
#include "viz/layout/placer.h"

namespace tracescope {
namespace {

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int show_empty_window() {
  if (glfwInit() == GLFW_FALSE) return 1;
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 2);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_DEPTH_BITS, 0);
  glfwWindowHint(GLFW_STENCIL_BITS, 0);
  GLFWwindow* const window = glfwCreateWindow(1500, 940, "empty", nullptr, nullptr);
  if (window == nullptr) return 1;
  glfwMakeContextCurrent(window);
  glClear(GL_COLOR_BUFFER_BIT);
  glfwSwapBuffers(window);
  std::puts("drawn");
  std::fflush(stdout);
  std::getchar();
  return 0;
}

int time_scopes(const std::string& path) {
  constexpr size_t kScopesTried = 100;
  const auto document = open_document(path);
  const auto outline = outline_of(document->graphs[document->find_graph("")], {});
  std::vector<ItemId> groups;
  for (ItemId id = 1; id < std::ssize(outline->items()); ++id) {
    if (outline->item(id).is_group()) groups.push_back(id);
  }
  std::ranges::stable_sort(groups, std::greater(), [&](ItemId id) { return outline->item(id).op_count; });
  groups.resize(std::min(groups.size(), kScopesTried));

  std::pair<double, std::string> slowest;
  for (const ItemId group : groups) {
    // A new placer each time, so that the cache holds only the view from which the scope is opened.
    Placer placer;
    ViewState view = ViewState::first_picture(*outline);
    view.reveal(*outline, group);
    view.set_open(*outline, group, false);
    (void)build_scene(outline, view, placer);
    const auto start = std::chrono::steady_clock::now();
    view.open_through_wrappers(*outline, group);
    (void)build_scene(outline, view, placer);
    slowest = std::max(slowest, {seconds_since(start), outline->path(group)});
  }
  fmt::print("{:.4f} {}\n", slowest.first, slowest.second);
  return 0;
}

int time_runs(const std::string& path) {
  const auto document = open_document(path);
  RunRequest request;
  request.fill = "random";
  if (document->has_calls()) request.call = default_call(*document, document->graphs[document->find_graph("")], false);
  for (int round = 0; round < 12; ++round) {
    Debugger debugger(PreparedRun(*document, document->graphs[document->find_graph("")], request), {0, 0});
    const auto start = std::chrono::steady_clock::now();
    debugger.resume();
    debugger.advance(std::chrono::steady_clock::time_point::max());
    if (!debugger.current()->error.empty()) throw UsageError(debugger.current()->error);
    fmt::print("{:.4f}\n", seconds_since(start));
  }
  return 0;
}

int time_steps(const std::string& path) {
  const auto document = open_document(path);
  RunRequest request;
  request.fill = "random";
  if (const auto replayable = replayable_calls(*document, document->graphs[document->find_graph("")]);
      !replayable.empty())
    request.call = replayable[0];
  Debugger debugger(PreparedRun(*document, document->graphs[document->find_graph("")], request));
  int64_t most_bytes = 0;
  const auto timed = [&](auto command) {
    const auto start = std::chrono::steady_clock::now();
    command();
    while (debugger.is_running()) {
      debugger.advance(std::chrono::steady_clock::now() + std::chrono::milliseconds(1));
      most_bytes = std::max(most_bytes, debugger.stepper().history_bytes());
    }
    return seconds_since(start);
  };
  const double whole = timed([&] { debugger.resume(); });
  const int64_t length = debugger.stepper().position();
  double slowest = 0;
  for (int64_t step = 0; step < length; ++step) slowest = std::max(slowest, timed([&] { debugger.back(); }));
  fmt::print("{} steps in {:.2f} s, history at most {} MiB, slowest step back {:.1f} ms\n", length, whole,
             most_bytes >> 20, slowest * 1000);
  return 0;
}

}  // namespace
}  // namespace tracescope

int main(int argc, char** argv) {
  try {
    if (argc == 3 && std::string_view(argv[1]) == "runs") return tracescope::time_runs(argv[2]);
    if (argc == 3 && std::string_view(argv[1]) == "steps") return tracescope::time_steps(argv[2]);
    return argc == 3 ? tracescope::time_scopes(argv[2]) : tracescope::show_empty_window();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
