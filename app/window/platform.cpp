#include "app/window/platform.h"

#include <GLFW/glfw3.h>
#include <backends/imgui_impl_glfw.h>
#include <backends/imgui_impl_opengl3.h>
#include <imgui.h>

#include <set>

#include "app/workspace/document.h"
#include "formats/file_io.h"
#include "viz/png.h"

namespace tracescope {
namespace {

constexpr int kWidth = 1500;
constexpr int kHeight = 940;

std::string last_error;

[[noreturn]] void fail(const std::string& what) {
  glfwTerminate();
  throw UsageError("cannot open a window: " + what + " (" + last_error + "). The other commands work without one.");
}

}  // namespace

Platform::Platform() {
  glfwSetErrorCallback([](int /*code*/, const char* description) { last_error = description; });
  if (glfwInit() == GLFW_FALSE) fail("there is no usable display");
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  // From 3.2 on, ImGui can draw lists of more vertices than its 16-bit indices count.
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 2);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_DEPTH_BITS, 0);
  glfwWindowHint(GLFW_STENCIL_BITS, 0);
  glfwWindowHintString(GLFW_X11_CLASS_NAME, "tracescope");

  float scale = 1;
  int room_width = kWidth;
  int room_height = kHeight;
  if (GLFWmonitor* monitor = glfwGetPrimaryMonitor()) {
    glfwGetMonitorContentScale(monitor, &scale, nullptr);
    glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &room_width, &room_height);
  }
  window_ = glfwCreateWindow(std::min(static_cast<int>(kWidth * scale), room_width),
                             std::min(static_cast<int>(kHeight * scale), room_height), "tracescope", nullptr, nullptr);
  if (window_ == nullptr) fail("OpenGL 3.2 is not available");
  glfwMakeContextCurrent(window_);
  glfwSwapInterval(1);
  install_callbacks();

  ImGui::CreateContext();
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  io.ConfigInputTextCursorBlink = false;
  io.MouseDoubleClickTime = 0.45F;
  ImGui_ImplGlfw_InitForOpenGL(window_, false);
  ImGui_ImplOpenGL3_Init("#version 150");
}

Platform::~Platform() {
  ImGui_ImplOpenGL3_Shutdown();
  ImGui_ImplGlfw_Shutdown();
  ImGui::DestroyContext();
  glfwDestroyWindow(window_);
  glfwTerminate();
}

Platform& Platform::of(GLFWwindow* window) {
  Platform& platform = *static_cast<Platform*>(glfwGetWindowUserPointer(window));
  platform.has_activity_ = true;
  return platform;
}

void Platform::install_callbacks() {
  using Kind = Event::Kind;
  glfwSetWindowUserPointer(window_, this);
  glfwSetKeyCallback(window_, [](GLFWwindow* window, int key, int /*scancode*/, int action, int /*mods*/) {
    if (key >= 0 && action != GLFW_REPEAT) of(window).events_.push_back({Kind::kKey, key, action == GLFW_PRESS});
  });
  glfwSetMouseButtonCallback(window_, [](GLFWwindow* window, int button, int action, int /*mods*/) {
    if (button <= GLFW_MOUSE_BUTTON_MIDDLE) of(window).events_.push_back({Kind::kButton, button, action == GLFW_PRESS});
  });
  glfwSetCursorPosCallback(window_, [](GLFWwindow* window, double x, double y) {
    of(window).events_.push_back({Kind::kMove, 0, false, x, y});
  });
  glfwSetScrollCallback(window_, [](GLFWwindow* window, double x, double y) {
    of(window).events_.push_back({Kind::kScroll, 0, false, x, y});
  });
  glfwSetCharCallback(window_, [](GLFWwindow* window, unsigned code) {
    of(window).events_.push_back({Kind::kCharacter, static_cast<int>(code)});
  });
  glfwSetDropCallback(window_, [](GLFWwindow* window, int count, const char** paths) {
    if (count > 0) of(window).dropped_ = paths[0];
  });
  glfwSetWindowRefreshCallback(window_, [](GLFWwindow* window) { of(window); });
  glfwSetFramebufferSizeCallback(window_, [](GLFWwindow* window, int /*width*/, int /*height*/) { of(window); });
}

/// This ImGui samples keys and buttons once a frame, so it would miss a click that begins and ends within one.
/// Events therefore wait in a queue, and each frame takes only as many as it can tell apart.
void Platform::deliver_events() {
  ImGuiIO& io = ImGui::GetIO();
  if (ignores_input_) events_.clear();
  std::set<int> changed_keys;
  bool button_changed = false;
  bool has_typed = false;
  for (; !events_.empty() && !button_changed; events_.pop_front()) {
    const Event& event = events_.front();
    if (event.kind == Event::Kind::kKey) {
      // Text that was typed goes in before any key that might edit or submit it.
      if (has_typed || !changed_keys.insert(event.code).second || (!event.is_down && changed_keys.size() > 1)) break;
      io.KeysDown[event.code] = event.is_down;
    } else if (event.kind == Event::Kind::kButton) {
      // A widget must be hovered for a frame before it takes a click.
      if (event.is_down && !std::exchange(pointer_settled_, true)) break;
      buttons_[event.code] = event.is_down;
      button_changed = true;
    } else if (event.kind == Event::Kind::kMove) {
      pointer_ = {static_cast<float>(event.x), static_cast<float>(event.y)};
      pointer_settled_ = false;
    } else if (event.kind == Event::Kind::kScroll) {
      io.MouseWheelH += static_cast<float>(event.x);
      io.MouseWheel += static_cast<float>(event.y);
    } else {
      io.AddInputCharacter(event.code);
      has_typed = true;
    }
  }
  io.MousePos = {pointer_[0], pointer_[1]};
  std::ranges::copy(buttons_, io.MouseDown);
  io.KeyCtrl = io.KeysDown[GLFW_KEY_LEFT_CONTROL] || io.KeysDown[GLFW_KEY_RIGHT_CONTROL];
  io.KeyShift = io.KeysDown[GLFW_KEY_LEFT_SHIFT] || io.KeysDown[GLFW_KEY_RIGHT_SHIFT];
  io.KeyAlt = io.KeysDown[GLFW_KEY_LEFT_ALT];
}

void Platform::wake() { glfwPostEmptyEvent(); }

void Platform::wait(std::optional<double> seconds) {
  if (!events_.empty() || seconds == 0.0) {
    glfwPollEvents();
  } else if (seconds) {
    glfwWaitEventsTimeout(*seconds);
  } else {
    glfwWaitEvents();
  }
}

bool Platform::take_activity() {
  return std::exchange(has_activity_, false) || !events_.empty() || ImGui::IsAnyMouseDown();
}

void Platform::begin_frame() {
  ImGui_ImplOpenGL3_NewFrame();
  ImGui_ImplGlfw_NewFrame();
  deliver_events();
  ImGui::NewFrame();
}

void Platform::end_frame(Color background, const std::filesystem::path& screenshot) {
  ImGui::Render();
  int width = 0;
  int height = 0;
  glfwGetFramebufferSize(window_, &width, &height);
  glViewport(0, 0, width, height);
  const auto level = [](uint8_t channel) { return static_cast<float>(channel) / 255; };
  glClearColor(level(background.red), level(background.green), level(background.blue), 1);
  glClear(GL_COLOR_BUFFER_BIT);
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
  if (!screenshot.empty()) save_frame(screenshot);
  glfwSwapBuffers(window_);
}

void Platform::save_frame(const std::filesystem::path& path) const {
  int width = 0;
  int height = 0;
  glfwGetFramebufferSize(window_, &width, &height);
  std::vector<uint32_t> pixels(static_cast<size_t>(width) * height);
  glReadPixels(0, 0, width, height, GL_BGRA, GL_UNSIGNED_BYTE, pixels.data());
  // OpenGL counts rows from the bottom.
  write_file(path,
             encode_png(width, height, [&](int y) { return &pixels[static_cast<size_t>(height - 1 - y) * width]; }));
}

void Platform::upload_fonts() {
  // Before the first frame there is nothing to replace: the back end makes the texture along with its shaders.
  if (ImGui::GetFrameCount() == 0) return;
  ImGui_ImplOpenGL3_DestroyFontsTexture();
  ImGui_ImplOpenGL3_CreateFontsTexture();
}

bool Platform::should_close() const { return glfwWindowShouldClose(window_) == GLFW_TRUE; }

void Platform::close() { glfwSetWindowShouldClose(window_, GLFW_TRUE); }

void Platform::stay_open() { glfwSetWindowShouldClose(window_, GLFW_FALSE); }

void Platform::set_title(const std::string& title) {
  if (std::exchange(title_, title) != title) glfwSetWindowTitle(window_, title.c_str());
}

float Platform::display_scale() const {
  // Where the framebuffer is already scaled, as on Wayland, window units must not be scaled again.
  float scale = 1;
  int window_width = 0;
  int framebuffer_width = 0;
  glfwGetWindowContentScale(window_, &scale, nullptr);
  glfwGetWindowSize(window_, &window_width, nullptr);
  glfwGetFramebufferSize(window_, &framebuffer_width, nullptr);
  return framebuffer_width > window_width ? 1 : std::clamp(scale, 1.0F, 4.0F);
}

bool Platform::pressed(Key key) {
  constexpr std::array kCodes = {GLFW_KEY_ENTER, GLFW_KEY_ESCAPE,  GLFW_KEY_LEFT,     GLFW_KEY_RIGHT, GLFW_KEY_UP,
                                 GLFW_KEY_DOWN,  GLFW_KEY_HOME,    GLFW_KEY_F1,       GLFW_KEY_F3,    GLFW_KEY_F5,
                                 GLFW_KEY_F10,   GLFW_KEY_PAGE_UP, GLFW_KEY_PAGE_DOWN};
  return ImGui::IsKeyPressed(kCodes[static_cast<size_t>(key)], false);
}

bool Platform::typed(char character) {
  const ImGuiIO& io = ImGui::GetIO();
  return !io.WantTextInput && io.InputQueueCharacters.contains(character);
}

bool Platform::pressed_with_control(char character) {
  if (!ImGui::GetIO().KeyCtrl) return false;
  for (int key = GLFW_KEY_SPACE; key <= GLFW_KEY_KP_EQUAL; ++key) {
    const char* name = ImGui::IsKeyPressed(key, false) ? glfwGetKeyName(key, 0) : nullptr;
    if (name != nullptr && name[0] == character) return true;
  }
  return false;
}

}  // namespace tracescope
