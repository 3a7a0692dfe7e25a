#pragma once

#include "app/workspace/script/course.h"
#include "app/workspace/script/exercise.h"
#include "app/workspace/script_session.h"

namespace tracescope::inline app {

/// The open script as a lesson: the prediction, the exercise, and the progress that is remembered. For one thread. What
/// it is given must outlive it.
class LessonSession {
 public:
  enum class Standing : uint8_t { kNotRun, kUnfinished, kEdited, kUnsolved, kSolved };

  LessonSession(Picture& picture, ScriptSession& script, Messages& messages);

  /// Until this is called, progress lasts only as long as the program.
  void remember_in(const std::filesystem::path& path);
  /// After the script has followed it. Throws FileError.
  void follow_document(bool is_rerun);

  /// Listed on first use, and again when a lesson has been saved under a new name.
  const std::vector<ListedLesson>& course();
  LessonProgress progress_of(const std::string& title) const;

  /// Null unless a lesson, or its recording, is open. All that follows needs one.
  const Lesson* lesson() const { return lesson_ ? &*lesson_ : nullptr; }
  /// In the course; -1 if it is not there.
  int64_t position();
  LessonProgress progress() const { return progress_of(lesson_->title); }
  bool shows_recording() const { return script_.buffer() == nullptr; }
  void open_recording();
  void leave_recording() { script_.show(path_); }

  void predict(const std::string& prediction);
  void show_hint();
  Standing standing() const;
  /// Of the latest run. They say something only if it stands as unsolved or solved.
  const std::vector<CheckResult>& results() const { return results_; }

  /// Replaces the code with the solved one, whatever was tried, and runs that.
  void put_in_solution();
  bool is_solution_in() const;
  /// Puts back the code that the solution replaced, and runs it.
  void return_to_attempt();
  /// Puts back the lesson's own code, and forgets the prediction, the hints and that it was solved.
  void start_again();

  /// Whether the editor shows the lesson's comments, as its author needs.
  bool shows_comments = false;

 private:
  std::string code() const { return LessonCode(script_.buffer()->text).code(); }
  void set_code(const std::string& code);
  /// Both return whether it is in the file now.
  bool store(const LessonProgress& progress);
  bool keep_attempt();

  Picture& picture_;
  ScriptSession& script_;
  Messages& messages_;
  std::optional<std::vector<ListedLesson>> course_;
  std::filesystem::path progress_path_;
  std::map<std::string, LessonProgress> progress_;
  std::optional<Lesson> lesson_;
  std::filesystem::path path_;
  std::filesystem::path recording_path_;  ///< Once it has been asked for.
  std::string original_code_;
  std::string solved_code_;  ///< Once it has been put in, with the code that it replaced.
  std::string replaced_code_;
  std::vector<CheckResult> results_;
};

}  // namespace tracescope::inline app
