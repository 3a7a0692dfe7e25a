#include "app/window/platform/probe.h"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace tracescope::inline app {

Probe::Probe() {
  if (const char* path = std::getenv("TRACESCOPE_PROBE")) path_ = path;
}

void Probe::fact(std::string_view name, std::string_view value) {
  if (is_active()) lines_ += fmt::format("{}\t{}\n", name, value.substr(0, value.find('\n')));
}

void Probe::place(std::string_view name, ImVec2 centre) {
  if (is_active()) fact(name, fmt::format("{} {}", static_cast<int>(centre.x), static_cast<int>(centre.y)));
}

void Probe::last_item(std::string_view name) {
  if (!is_active() || !ImGui::IsItemVisible()) return;
  const ImVec2 low = ImGui::GetItemRectMin();
  const ImVec2 high = ImGui::GetItemRectMax();
  place(name, {(low.x + high.x) / 2, (low.y + high.y) / 2});
}

void Probe::end_frame() {
  if (!is_active()) return;
  // Not `write_file`: waiting for the disk on every frame would distort what is being measured.
  const std::string temporary = path_ + ".tmp";
  std::ofstream(temporary) << lines_;
  std::rename(temporary.c_str(), path_.c_str());
  lines_.clear();
}

}  // namespace tracescope::inline app
