// The measurements of scripts/benchmark that need to be inside a process.
//
//   tracescope_bench empty-window    opens a bare OpenGL window, prints a line after its first frame, and waits
//   tracescope_bench scopes FILE     prints the slowest time to open one of the file's largest scopes, and its name

#include <GLFW/glfw3.h>
#include <fmt/core.h>

#include <chrono>
#include <cstdio>

#include "app/workspace/view_request.h"
#include "viz/placer.h"

namespace tracescope {
namespace {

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
    slowest = std::max(slowest, {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
                                 outline->path(group)});
  }
  fmt::print("{:.4f} {}\n", slowest.first, slowest.second);
  return 0;
}

}  // namespace
}  // namespace tracescope

int main(int argc, char** argv) {
  try {
    return argc == 3 ? tracescope::time_scopes(argv[2]) : tracescope::show_empty_window();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
