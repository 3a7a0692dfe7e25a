#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "app/workspace/document/document.h"

namespace tracescope {

/// What the comments of a script say about it as a lesson. docs/teaching.md describes them. The texts are printable.
struct Lesson {
  std::string title;
  std::vector<std::string> steps;
  std::string question;
  std::string answer;
  std::string exercise;
  std::vector<std::string> checks;
  std::vector<std::string> solutions;
};

/// Nothing, unless the script has a "# lesson:" line.
std::optional<Lesson> parse_lesson(std::string_view script);

/// The script with the lesson's solution put in. Throws UsageError if the text to replace is not there.
std::string with_solution(std::string script, const Lesson& lesson);

struct CheckResult {
  bool has_passed = false;
  std::string text;  ///< What is wanted, and what was found.
};

/// One result for each check, and one more if the script failed.
std::vector<CheckResult> check_exercise(const Lesson& lesson, const Document& document);

struct ListedLesson {
  std::string title;
  std::filesystem::path path;
};

/// The bundled ones, and then those in the user's data folder.
std::vector<ListedLesson> list_lessons();
bool is_bundled(const std::filesystem::path& script);

}  // namespace tracescope
