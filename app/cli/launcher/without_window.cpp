#include "app/cli/open_window.h"
#include "formats/system/error.h"
#include "formats/system/system.h"

void tracescope::open_window(const WindowOptions& /*options*/, char** arguments) {
  try {
    // Otherwise the system's loader would end the other program, with an exit status and words of its own.
    library_symbol("libglfw.so.3", "glfwInit");
    library_symbol("libOpenGL.so.0", "glClear");
    hand_over_to(program_folder() / "tracescope-window", arguments);
  } catch (const std::runtime_error& error) {
    throw UsageError(std::string("cannot open a window, which needs GLFW and OpenGL (") + error.what() +
                     "). The other commands work without one.");
  }
}
