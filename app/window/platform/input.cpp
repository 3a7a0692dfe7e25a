#include "app/window/platform/input.h"

#include <GLFW/glfw3.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>
#include <vector>

#include "app/window/platform/imgui_versions.h"

namespace tracescope::inline app {
namespace {

std::vector<Input::Event> pressed_in_frame;
std::u32string typed_in_frame;
int claimed_in_frame = -2;

/// A layout without Latin letters has its shortcuts where the US layout has them, as GLFW's codes do.
char character_of(int code, int scancode) {
  const char* const name = glfwGetKeyName(code, scancode);
  if (name == nullptr) return 0;
  if ((name[0] & 0x80) == 0) return name[0];
  return static_cast<char>(code > 0 && code < 0x80 ? std::tolower(code) : 0);
}

#if TRACESCOPE_IMGUI_EVENTS
/// Only for the keys that ImGui's own widgets use.
ImGuiKey imgui_key(int code) {
  if (code >= GLFW_KEY_A && code <= GLFW_KEY_Z) return static_cast<ImGuiKey>(ImGuiKey_A + (code - GLFW_KEY_A));
  switch (code) {
    case GLFW_KEY_TAB: return ImGuiKey_Tab;
    case GLFW_KEY_LEFT: return ImGuiKey_LeftArrow;
    case GLFW_KEY_RIGHT: return ImGuiKey_RightArrow;
    case GLFW_KEY_UP: return ImGuiKey_UpArrow;
    case GLFW_KEY_DOWN: return ImGuiKey_DownArrow;
    case GLFW_KEY_PAGE_UP: return ImGuiKey_PageUp;
    case GLFW_KEY_PAGE_DOWN: return ImGuiKey_PageDown;
    case GLFW_KEY_HOME: return ImGuiKey_Home;
    case GLFW_KEY_END: return ImGuiKey_End;
    case GLFW_KEY_INSERT: return ImGuiKey_Insert;
    case GLFW_KEY_DELETE: return ImGuiKey_Delete;
    case GLFW_KEY_BACKSPACE: return ImGuiKey_Backspace;
    case GLFW_KEY_SPACE: return ImGuiKey_Space;
    case GLFW_KEY_ENTER: return ImGuiKey_Enter;
    case GLFW_KEY_ESCAPE: return ImGuiKey_Escape;
    default: return ImGuiKey_None;
  }
}
#endif

}  // namespace

void Input::add_key(int code, int scancode, int action, int modifiers) {
  constexpr std::array kRepeating = {GLFW_KEY_LEFT, GLFW_KEY_RIGHT, GLFW_KEY_UP,      GLFW_KEY_DOWN,
                                     GLFW_KEY_F3,   GLFW_KEY_F10,   GLFW_KEY_PAGE_UP, GLFW_KEY_PAGE_DOWN};
  constexpr std::array kRepeatingInEditor = {GLFW_KEY_BACKSPACE, GLFW_KEY_DELETE, GLFW_KEY_ENTER, GLFW_KEY_TAB};
  if (code == GLFW_KEY_UNKNOWN) return;
  const char character = character_of(code, scancode);
  // GLFW's codes are places on the US keyboard, and ImGui's own fields take them for letters.
  if (character >= 'a' && character <= 'z') code = GLFW_KEY_A + (character - 'a');
  if (code == GLFW_KEY_KP_ENTER) code = GLFW_KEY_ENTER;
  const bool is_undo = (modifiers & GLFW_MOD_CONTROL) != 0 && (character == 'z' || character == 'y');
  const bool repeats = std::ranges::count(kRepeating, code) > 0 ||
                       (is_keyboard_claimed() && (is_undo || std::ranges::count(kRepeatingInEditor, code) > 0));
  if (action == GLFW_REPEAT && !(repeats && events_.empty())) return;
  const bool is_modifier = code == GLFW_KEY_CAPS_LOCK || (code >= GLFW_KEY_LEFT_SHIFT && code <= GLFW_KEY_RIGHT_SUPER);
  const bool is_down = action != GLFW_RELEASE;
  add({Event::Kind::kKey, code, is_down, 0, 0, character, is_down && !is_modifier ? modifiers : -1});
}

void Input::deliver() {
  pressed_in_frame.clear();
  typed_in_frame.clear();
  std::set<int> changed_keys;
  std::array<float, 2> scroll{};
  int modifiers = -1;
  bool button_changed = false;
  bool has_typed = false;
  for (; !events_.empty() && !button_changed; events_.pop_front()) {
    const Event& event = events_.front();
    if (event.kind == Event::Kind::kKey) {
      // Text that was typed goes in before any key that might edit or submit it. A frame has one key's modifiers.
      if (has_typed || modifiers >= 0 || changed_keys.contains(event.code) || (!event.is_down && !changed_keys.empty()))
        break;
      changed_keys.insert(event.code);
      held_keys_.erase(event.code);
      if (event.is_down) held_keys_.insert(event.code);
      if (event.is_down) pressed_in_frame.push_back(event);
      modifiers = event.modifiers;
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
  hand_over(changed_keys, modifiers, scroll);
}

/// A key's own modifiers are the system's word, and so follow a Ctrl that was moved to another key.
void Input::hand_over(const std::set<int>& changed_keys, int modifiers, std::array<float, 2> scroll) const {
  ImGuiIO& io = ImGui::GetIO();
  const auto is_held = [&](int modifier, int left, int right) {
    return modifiers >= 0 ? (modifiers & modifier) != 0 : held_keys_.contains(left) || held_keys_.contains(right);
  };
  const bool has_control = is_held(GLFW_MOD_CONTROL, GLFW_KEY_LEFT_CONTROL, GLFW_KEY_RIGHT_CONTROL);
  const bool has_shift = is_held(GLFW_MOD_SHIFT, GLFW_KEY_LEFT_SHIFT, GLFW_KEY_RIGHT_SHIFT);
  const bool has_alt = is_held(GLFW_MOD_ALT, GLFW_KEY_LEFT_ALT, GLFW_KEY_LEFT_ALT);
#if TRACESCOPE_IMGUI_EVENTS
  io.ConfigInputTrickleEventQueue = false;
  io.AddKeyEvent(ImGuiMod_Ctrl, has_control);
  io.AddKeyEvent(ImGuiMod_Shift, has_shift);
  io.AddKeyEvent(ImGuiMod_Alt, has_alt);
  for (const int code : changed_keys) {
    if (const ImGuiKey key = imgui_key(code); key != ImGuiKey_None) io.AddKeyEvent(key, held_keys_.contains(code));
  }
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
  constexpr std::array kCodes = {GLFW_KEY_ENTER,   GLFW_KEY_ESCAPE,   GLFW_KEY_LEFT, GLFW_KEY_RIGHT, GLFW_KEY_UP,
                                 GLFW_KEY_DOWN,    GLFW_KEY_HOME,     GLFW_KEY_END,  GLFW_KEY_TAB,   GLFW_KEY_BACKSPACE,
                                 GLFW_KEY_DELETE,  GLFW_KEY_F1,       GLFW_KEY_F3,   GLFW_KEY_F5,    GLFW_KEY_F10,
                                 GLFW_KEY_PAGE_UP, GLFW_KEY_PAGE_DOWN};
  return std::ranges::count(pressed_in_frame, kCodes[static_cast<size_t>(key)], &Event::code) > 0;
}

bool Input::typed(char character) { return !is_typing() && typed_in_frame.find(character) != std::u32string::npos; }

std::u32string_view Input::typed_text() { return typed_in_frame; }

bool Input::pressed_with_control(char character) {
  return ImGui::GetIO().KeyCtrl && std::ranges::count(pressed_in_frame, character, &Event::character) > 0;
}

void Input::claim_keyboard() { claimed_in_frame = ImGui::GetFrameCount(); }

bool Input::is_keyboard_claimed() { return claimed_in_frame + 1 >= ImGui::GetFrameCount(); }

bool Input::is_typing() { return ImGui::GetIO().WantTextInput || is_keyboard_claimed(); }

}  // namespace tracescope::inline app
