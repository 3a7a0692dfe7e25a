#pragma once

#include <filesystem>
#include <memory>

#include "app/workspace/document/document.h"
#include "app/workspace/script/lesson.h"

namespace tracescope::inline app {

/// Throws FileError, also if the script is no lesson or has a mistake in its comments.
Lesson read_lesson(const std::filesystem::path& path);

/// Runs it on the built-in engine, as it is or solved. Throws FileError or UsageError.
[[nodiscard]] std::shared_ptr<const Document> run_lesson_script(const std::filesystem::path& path, const Lesson& lesson,
                                                                bool uses_solution);

}  // namespace tracescope::inline app
