#include "app/cli/open_window.h"

void tracescope::open_window(const WindowOptions& options, char** /*arguments*/) { run_window(options); }
