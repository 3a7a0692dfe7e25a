#include "app/cli/lesson_commands.h"

#include <fmt/format.h>

#include "app/cli/commands.h"
#include "app/workspace/export/course_site.h"
#include "app/workspace/script/course.h"
#include "app/workspace/script/exercise.h"
#include "app/workspace/script/lesson_run.h"
#include "app/workspace/script/story.h"
#include "formats/system/text.h"

namespace tracescope::inline app {

int run_lesson(const std::filesystem::path& path, bool uses_solution) {
  if (path.empty()) throw UsageError("name a lesson's script, or write the whole course with --html FOLDER");
  const Lesson lesson = read_lesson(path);
  if (lesson.checks.empty()) throw FileError(path.string(), "it has no '# check:' line");
  const std::vector<CheckResult> results = check_exercise(lesson, *run_lesson_script(path, lesson, uses_solution));
  const auto mistaken = std::ranges::find_if(results, &CheckResult::names_no_function);
  if (mistaken != results.end()) throw FileError(path.string(), mistaken->text);
  for (const CheckResult& result : results)
    print(fmt::format("{}: {}\n", result.has_passed ? "passed" : "failed", result.text));
  return std::ranges::all_of(results, &CheckResult::has_passed) ? 0 : kCheckFailed;
}

int run_lesson_site(const std::filesystem::path& path, const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> scripts;
  for (const ListedLesson& lesson : path.empty() ? list_lessons() : std::vector<ListedLesson>{{"", path}})
    scripts.push_back(lesson.path);
  write_course_site(scripts, folder);
  return 0;
}

int run_replay(const std::filesystem::path& path) {
  const auto document = open_and_warn(path);
  if (document->file.kind != FileKind::kTrace)
    throw FileError(path.string(), "it holds no recorded run; `tracescope trace SCRIPT.py` records one");
  const Timeline timeline(*document);
  for (size_t index = 0; index < timeline.moments.size(); ++index) {
    const Telling telling = tell_moment(*document, timeline, index);
    const Moment& moment = timeline.moments[index];
    const std::string place = document->log()->describe(moment.line);
    std::string text = fmt::format("{}{}{}: {}\n", place, place.empty() ? "" : " ", telling.heading, telling.text);
    if (!telling.key.empty()) text += "    key: " + telling.key + "\n";
    for (const std::string& cause : telling.causes) text += "    " + cause + "\n";
    for (const Telling::Variable& variable : telling.variables) {
      if (variable.earlier.empty() && telling.key.empty()) continue;
      text += fmt::format("    {} = {}{}{}\n", variable.name, variable.value, variable.earlier.empty() ? "" : ", was ",
                          variable.earlier);
    }
    print(text);
  }
  if (timeline.moments.size() >= Timeline::kMostMoments)
    complain("warning: only the first " + with_commas(Timeline::kMostMoments) + " moments are replayed");
  return 0;
}

}  // namespace tracescope::inline app
