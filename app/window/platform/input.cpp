#include "app/window/platform/input.h"

#include <GLFW/glfw3.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>
#include <vector>

#include "app/window/platform/imgui_versions.h"

#if TRACESCOPE_NEW_IMGUI
// The back end exports this for other code to use, but leaves it out of its header.
ImGuiKey ImGui_ImplGlfw_KeyToImGuiKey(int keycode, int scancode);
#endif

namespace tracescope {
namespace {

std::vector<int> pressed_in_frame;
std::u32string typed_in_frame;

}  // namespace

void Input::repeat(int code) {
  constexpr std::array kRepeating = {GLFW_KEY_LEFT, GLFW_KEY_RIGHT, GLFW_KEY_UP,      GLFW_KEY_DOWN,
                                     GLFW_KEY_F3,   GLFW_KEY_F10,   GLFW_KEY_PAGE_UP, GLFW_KEY_PAGE_DOWN};
  if (events_.empty() && std::ranges::count(kRepeating, code) > 0) add({Event::Kind::kKey, code, true});
}

void Input::deliver() {
  pressed_in_frame.clear();
  typed_in_frame.clear();
  std::set<int> changed_keys;
  std::array<float, 2> scroll{};
  bool button_changed = false;
  bool has_typed = false;
  for (; !events_.empty() && !button_changed; events_.pop_front()) {
    const Event& event = events_.front();
    if (event.kind == Event::Kind::kKey) {
      // Text that was typed goes in before any key that might edit or submit it.
      if (has_typed || changed_keys.contains(event.code) || (!event.is_down && !changed_keys.empty())) break;
      changed_keys.insert(event.code);
      held_keys_.erase(event.code);
      if (event.is_down) held_keys_.insert(event.code);
      if (event.is_down) pressed_in_frame.push_back(event.code);
    } else if (event.kind == Event::Kind::kButton) {
      // A widget must be hovered for a frame before it takes a click.
      if (event.is_down && !std::exchange(pointer_settled_, true)) break;
      buttons_[event.code] = event.is_down;
      button_changed = true;
    } else if (event.kind == Event::Kind::kMove) {
      pointer_ = {static_cast<float>(event.x), static_cast<float>(event.y)};
      pointer_settled_ = false;
    } else if (event.kind == Event::Kind::kScroll) {
      scroll = {scroll[0] + static_cast<float>(event.x), scroll[1] + static_cast<float>(event.y)};
    } else {
      ImGui::GetIO().AddInputCharacter(event.code);
      typed_in_frame += static_cast<char32_t>(event.code);
      has_typed = true;
    }
  }
  hand_over(changed_keys, scroll);
}

void Input::hand_over(const std::set<int>& changed_keys, std::array<float, 2> scroll) const {
  ImGuiIO& io = ImGui::GetIO();
  const bool has_control = held_keys_.contains(GLFW_KEY_LEFT_CONTROL) || held_keys_.contains(GLFW_KEY_RIGHT_CONTROL);
  const bool has_shift = held_keys_.contains(GLFW_KEY_LEFT_SHIFT) || held_keys_.contains(GLFW_KEY_RIGHT_SHIFT);
  const bool has_alt = held_keys_.contains(GLFW_KEY_LEFT_ALT);
#if TRACESCOPE_NEW_IMGUI
  io.ConfigInputTrickleEventQueue = false;
  io.AddKeyEvent(ImGuiMod_Ctrl, has_control);
  io.AddKeyEvent(ImGuiMod_Shift, has_shift);
  io.AddKeyEvent(ImGuiMod_Alt, has_alt);
  for (const int code : changed_keys) io.AddKeyEvent(ImGui_ImplGlfw_KeyToImGuiKey(code, 0), held_keys_.contains(code));
  io.AddMousePosEvent(pointer_[0], pointer_[1]);
  for (int button = 0; button < std::ssize(buttons_); ++button) io.AddMouseButtonEvent(button, buttons_[button]);
  io.AddMouseWheelEvent(scroll[0], scroll[1]);
#else
  io.KeyCtrl = has_control;
  io.KeyShift = has_shift;
  io.KeyAlt = has_alt;
  for (const int code : changed_keys) io.KeysDown[code] = held_keys_.contains(code);
  io.MousePos = {pointer_[0], pointer_[1]};
  std::ranges::copy(buttons_, io.MouseDown);
  io.MouseWheelH += scroll[0];
  io.MouseWheel += scroll[1];
#endif
}

bool Input::pressed(Key key) {
  constexpr std::array kCodes = {GLFW_KEY_ENTER, GLFW_KEY_ESCAPE,  GLFW_KEY_LEFT,     GLFW_KEY_RIGHT, GLFW_KEY_UP,
                                 GLFW_KEY_DOWN,  GLFW_KEY_HOME,    GLFW_KEY_F1,       GLFW_KEY_F3,    GLFW_KEY_F5,
                                 GLFW_KEY_F10,   GLFW_KEY_PAGE_UP, GLFW_KEY_PAGE_DOWN};
  return std::ranges::count(pressed_in_frame, kCodes[static_cast<size_t>(key)]) > 0;
}

bool Input::typed(char character) {
  const ImGuiIO& io = ImGui::GetIO();
  return !io.WantTextInput && io.InputQueueCharacters.contains(character);
}

std::u32string_view Input::typed_text() { return typed_in_frame; }

bool Input::pressed_with_control(char character) {
  return ImGui::GetIO().KeyCtrl && std::ranges::any_of(pressed_in_frame, [&](int code) {
           const char* const name = glfwGetKeyName(code, 0);
           // A layout without Latin letters has its shortcuts where the US layout has them, as GLFW's codes do.
           if (name != nullptr && (name[0] & 0x80) != 0) return code == std::toupper(character);
           return name != nullptr && name[0] == character;
         });
}

}  // namespace tracescope
