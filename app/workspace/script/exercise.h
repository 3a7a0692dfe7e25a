#pragma once

#include <string>
#include <vector>

#include "app/workspace/document/document.h"
#include "app/workspace/script/lesson.h"

namespace tracescope::inline app {

struct CheckResult {
  bool has_passed = false;
  std::string text;                ///< Printable sentences on what was found, and what is wanted.
  bool names_no_function = false;  ///< The script defines none of that name, so nothing was counted.
};

/// One result for each check, and one more if the script failed or did not run to its end. The document must be a
/// trace. Any thread may call this. Throws FileError.
std::vector<CheckResult> check_exercise(const Lesson& lesson, const Document& document);

}  // namespace tracescope::inline app
