#pragma once

#include <imgui.h>

#include <string>
#include <string_view>

namespace tracescope::inline app {

/// Lets tests and benchmarks find things in the real window. If TRACESCOPE_PROBE names a file, each frame replaces it
/// with lines of "name<tab>value": the centres of widgets and boxes, and facts about the state. Otherwise it is idle.
class Probe {
 public:
  Probe();

  bool is_active() const { return !path_.empty(); }
  void fact(std::string_view name, std::string_view value);
  void place(std::string_view name, ImVec2 centre);
  /// The ImGui item that was just added, if it can be seen.
  void last_item(std::string_view name);
  void end_frame();

 private:
  std::string path_;
  std::string lines_;
};

}  // namespace tracescope::inline app
