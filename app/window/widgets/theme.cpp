#include "app/window/widgets/theme.h"

#include "app/window/widgets/toolkit.h"

namespace tracescope::inline app {

void apply_theme(const Palette& palette, float scale) {
  ImGuiStyle& style = reset_style();
  style.WindowPadding = {10, 8};
  style.FramePadding = {8, 4};
  style.ItemSpacing = {8, 5};
  style.CellPadding = {5, 2};
  style.IndentSpacing = 14;
  style.ScrollbarSize = 11;
  style.FrameRounding = style.GrabRounding = style.TabRounding = style.PopupRounding = 4;
  style.WindowRounding = 6;
  style.ChildBorderSize = 0;
  style.ScaleAllSizes(scale);

  const auto paint = [&](Color color, std::initializer_list<ImGuiCol> roles) {
    for (const ImGuiCol role : roles) style.Colors[role] = ImGui::ColorConvertU32ToFloat4(packed(color));
  };
  const auto tinted = [&](double share) { return palette.panel.mixed_with(palette.accent, share); };
  const auto shaded = [&](double share) { return palette.panel.mixed_with(palette.text, share); };
  paint(palette.text, {ImGuiCol_Text});
  paint(palette.muted_text, {ImGuiCol_TextDisabled});
  paint(palette.panel, {ImGuiCol_WindowBg, ImGuiCol_MenuBarBg, ImGuiCol_PopupBg, ImGuiCol_Tab, ImGuiCol_TabUnfocused});
  paint({}, {ImGuiCol_ChildBg, ImGuiCol_ScrollbarBg, ImGuiCol_TableRowBg, ImGuiCol_BorderShadow});
  paint(palette.border, {ImGuiCol_Border, ImGuiCol_Separator, ImGuiCol_ScrollbarGrab, ImGuiCol_TableBorderStrong,
                         ImGuiCol_TableBorderLight});
  paint(shaded(0.035), {ImGuiCol_TableRowBgAlt});
  paint(shaded(0.08),
        {ImGuiCol_FrameBg, ImGuiCol_Button, ImGuiCol_TableHeaderBg, ImGuiCol_TitleBg, ImGuiCol_TitleBgActive});
  paint(tinted(0.12), {ImGuiCol_HeaderHovered, ImGuiCol_FrameBgHovered, ImGuiCol_TabHovered});
  paint(tinted(0.2), {ImGuiCol_Header, ImGuiCol_ButtonHovered, ImGuiCol_FrameBgActive, ImGuiCol_TabActive,
                      ImGuiCol_TabUnfocusedActive});
  paint(tinted(0.32), {ImGuiCol_HeaderActive, ImGuiCol_ButtonActive, ImGuiCol_TextSelectedBg});
  paint(palette.line, {ImGuiCol_ScrollbarGrabHovered, ImGuiCol_ScrollbarGrabActive});
  paint(palette.accent, {ImGuiCol_CheckMark, ImGuiCol_SeparatorHovered, ImGuiCol_SeparatorActive});
  // A slider's text is drawn over its grab.
  paint(tinted(0.5), {ImGuiCol_SliderGrab, ImGuiCol_SliderGrabActive});
  paint({0, 0, 0, 90}, {ImGuiCol_ModalWindowDimBg});
}

}  // namespace tracescope::inline app
