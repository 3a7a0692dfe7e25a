#pragma once

#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "viz/palette.h"

struct GLFWwindow;

namespace tracescope {

/// The keys with a shortcut that type no character.
enum class Key { kEnter, kEscape, kLeft, kRight, kUp, kDown, kHome, kF1, kF3, kF5, kF10, kPageUp, kPageDown };

/// The operating system's window, with OpenGL and an ImGui context. It also holds the calls about keys and textures
/// that later versions of ImGui changed. At most one may exist, on the main thread.
class Platform {
 public:
  /// Throws UsageError if there is no display or no OpenGL.
  Platform();
  ~Platform();
  Platform(const Platform&) = delete;
  Platform& operator=(const Platform&) = delete;

  /// Ends a wait for events. Any thread may call it.
  static void wake();
  /// Waits for an event, for at most `seconds` if that is given.
  void wait(std::optional<double> seconds);
  /// Whether anything has happened to the window since the last call.
  bool take_activity();
  void begin_frame();
  /// Also saves the frame as a PNG if a path is given. Throws FileError.
  void end_frame(Color background, const std::filesystem::path& screenshot = {});
  /// To be called between frames, after the font atlas has changed.
  static void upload_fonts();

  bool should_close() const;
  void close();
  /// Takes back a request to close.
  void stay_open();
  /// For screenshots, which should not depend on where the pointer happens to be.
  void ignore_input() { ignores_input_ = true; }
  void set_title(const std::string& title);
  float display_scale() const;
  std::optional<std::filesystem::path> take_dropped_file() { return std::exchange(dropped_, std::nullopt); }

  static bool pressed(Key key);
  /// Whether the character was typed, whatever the keyboard's layout.
  static bool typed(char character);
  static bool pressed_with_control(char character);

 private:
  struct Event {
    enum class Kind { kKey, kButton, kMove, kScroll, kCharacter };
    Kind kind;
    int code = 0;
    bool is_down = false;
    double x = 0;
    double y = 0;
  };

  static Platform& of(GLFWwindow* window);
  void install_callbacks();
  void deliver_events();
  void save_frame(const std::filesystem::path& path) const;

  GLFWwindow* window_ = nullptr;
  std::deque<Event> events_;
  std::array<bool, 3> buttons_{};
  std::array<float, 2> pointer_ = {-1e9F, -1e9F};
  bool pointer_settled_ = true;
  bool has_activity_ = true;
  bool ignores_input_ = false;
  std::string title_;
  std::optional<std::filesystem::path> dropped_;
};

}  // namespace tracescope
