#pragma once

// app/CMakeLists.txt says which versions of Dear ImGui work. Beside this file, only platform.cpp, input.cpp and
// fonts.cpp tell them apart.

#include <imgui.h>

// Input comes as events, and is not written into fields.
#define TRACESCOPE_IMGUI_EVENTS (IMGUI_VERSION_NUM >= 18700)
// Each size of a font is rendered when it is first used.
#define TRACESCOPE_IMGUI_DYNAMIC_FONTS (IMGUI_VERSION_NUM >= 19200)

namespace tracescope::inline app {

inline void begin_padded_child(const char* name, ImVec2 size, ImGuiWindowFlags flags) {
#if IMGUI_VERSION_NUM >= 19000
  ImGui::BeginChild(name, size, ImGuiChildFlags_AlwaysUseWindowPadding, flags);
#else
  ImGui::BeginChild(name, size, false, flags | ImGuiWindowFlags_AlwaysUseWindowPadding);
#endif
}

/// Back to the defaults, so that scaling never compounds. The font size stays.
inline ImGuiStyle& reset_style() {
  ImGuiStyle fresh;
#if TRACESCOPE_IMGUI_DYNAMIC_FONTS
  fresh.FontSizeBase = ImGui::GetStyle().FontSizeBase;
  // Tabs shrink to fit, as they always did, and do not scroll out of sight.
  fresh.TabMinWidthShrink = 1;
#endif
  return ImGui::GetStyle() = fresh;
}

/// To be undone with ImGui::PopFont.
inline void push_font(ImFont* font, [[maybe_unused]] float pixels) {
#if TRACESCOPE_IMGUI_DYNAMIC_FONTS
  ImGui::PushFont(font, pixels);
#else
  ImGui::PushFont(font);
#endif
}

}  // namespace tracescope::inline app
