#pragma once

#include <filesystem>
#include <vector>

namespace tracescope::inline app {

/// Runs each lesson as it is and with its solution, and writes a page for each run and an index into the folder, which
/// is made if need be. Nothing is written unless every page could be made, and replaces only a page of a course. Throws
/// FileError or UsageError.
void write_course_site(const std::vector<std::filesystem::path>& scripts, const std::filesystem::path& folder);

}  // namespace tracescope::inline app
