#pragma once

// The commands for teaching. They return and throw as those of commands.h do.

#include <filesystem>

namespace tracescope::inline app {

int run_lesson(const std::filesystem::path& path, bool uses_solution);
/// Of one lesson, or with an empty path of all that are listed.
int run_lesson_site(const std::filesystem::path& path, const std::filesystem::path& folder);
int run_replay(const std::filesystem::path& path);

}  // namespace tracescope::inline app
