#include "app/workspace/script/lesson_run.h"

#include "app/workspace/script/script_buffer.h"
#include "app/workspace/script/script_runner.h"

namespace tracescope::inline app {

Lesson read_lesson(const std::filesystem::path& path) {
  std::optional<Lesson> lesson = parse_lesson(ScriptBuffer(path).text);
  if (!lesson) throw FileError(path.string(), "it has no '# lesson:' line");
  if (!lesson->problems.empty()) throw FileError(path.string(), lesson->problems[0]);
  return std::move(*lesson);
}

std::shared_ptr<const Document> run_lesson_script(const std::filesystem::path& path, const Lesson& lesson,
                                                  bool uses_solution) {
  ScriptRun run{path};
  if (uses_solution) {
    const LessonCode script(ScriptBuffer(path).text);
    run.text = script.script_with(with_solution(script.code(), lesson));
  }
  return trace_and_open(run, {});
}

}  // namespace tracescope::inline app
