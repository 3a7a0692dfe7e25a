#include "app/window/panes/lesson_pane.h"

#include <fmt/format.h>

namespace tracescope {
namespace {

void draw_exercise(const Ui& ui, const Lesson& lesson) {
  ui.heading("Exercise");
  ui.wrapped(lesson.exercise + " Edit the script below, and run it again.");
  const std::vector<CheckResult>& results = ui.workspace.script().exercise();
  for (const CheckResult& result : results)
    ui.wrapped((result.has_passed ? "✓ " : "✗ ") + result.text,
               result.has_passed ? ui.palette.incoming : ui.palette.outgoing);
  const bool is_solved = !results.empty() && std::ranges::all_of(results, &CheckResult::has_passed);
  ui.probe.fact("solved", is_solved ? "yes" : "no");
  if (is_solved) return ui.text("Solved", ui.palette.incoming, Face::kStrong);
  if (!lesson.solutions.empty() && ui.link("Put in the solution")) ui.workspace.script().show_solution();
}

}  // namespace

void LessonPane::draw(const Ui& ui, const std::vector<ListedLesson>& lessons) {
  const Lesson lesson = *ui.workspace.script().lesson();
  const bool has_run = !ui.picture.document()->waits_for_run;
  ImGui::BeginChild("lesson");
  ui.wrapped(lesson.title, {}, Face::kStrong);
  ui.probe.fact("lesson", lesson.title);
  for (size_t index = 0; index < lesson.steps.size(); ++index)
    ui.wrapped(fmt::format("{}. {}", index + 1, lesson.steps[index]));
  if (!lesson.question.empty()) {
    ui.heading("Predict, then run");
    ui.wrapped(lesson.question);
    if (has_run && answered_title_ != lesson.title && ui.link("Show the answer")) answered_title_ = lesson.title;
    if (has_run && answered_title_ == lesson.title) ui.wrapped(lesson.answer, ui.palette.accent);
  }
  if (has_run && !lesson.exercise.empty()) draw_exercise(ui, lesson);
  const auto own = std::ranges::find(lessons, lesson.title, &ListedLesson::title);
  ImGui::Spacing();
  if (has_run && lessons.end() - own > 1 && ui.link("Next: " + own[1].title)) ui.workspace.script().show(own[1].path);
  ImGui::EndChild();
}

}  // namespace tracescope
