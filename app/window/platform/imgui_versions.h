#pragma once

// Dear ImGui 1.86 and 1.92 both work. Beside this file, only platform.cpp, input.cpp and fonts.cpp tell them apart.

#include <imgui.h>

#define TRACESCOPE_NEW_IMGUI (IMGUI_VERSION_NUM >= 19200)

namespace tracescope {

inline void begin_padded_child(const char* name, ImVec2 size, ImGuiWindowFlags flags) {
#if TRACESCOPE_NEW_IMGUI
  ImGui::BeginChild(name, size, ImGuiChildFlags_AlwaysUseWindowPadding, flags);
#else
  ImGui::BeginChild(name, size, false, flags | ImGuiWindowFlags_AlwaysUseWindowPadding);
#endif
}

/// Back to the defaults, so that scaling never compounds. The font size stays.
inline ImGuiStyle& reset_style() {
  ImGuiStyle fresh;
#if TRACESCOPE_NEW_IMGUI
  fresh.FontSizeBase = ImGui::GetStyle().FontSizeBase;
  // Tabs shrink to fit, as they always did, and do not scroll out of sight.
  fresh.TabMinWidthShrink = 1;
#endif
  return ImGui::GetStyle() = fresh;
}

/// To be undone with ImGui::PopFont.
inline void push_font(ImFont* font, [[maybe_unused]] float pixels) {
#if TRACESCOPE_NEW_IMGUI
  ImGui::PushFont(font, pixels);
#else
  ImGui::PushFont(font);
#endif
}

}  // namespace tracescope
