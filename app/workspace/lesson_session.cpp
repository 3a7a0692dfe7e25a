#include "app/workspace/lesson_session.h"

#include "formats/system/error.h"

namespace tracescope::inline app {

LessonSession::LessonSession(Picture& picture, ScriptSession& script, Messages& messages)
    : picture_(picture), script_(script), messages_(messages) {
  script.keep_edits = [this] { return lesson_ && keep_attempt(); };
}

void LessonSession::remember_in(const std::filesystem::path& path) {
  progress_path_ = path;
  progress_ = load_progress(path);
}

void LessonSession::follow_document(bool is_rerun) {
  const Document& document = *picture_.document();
  const ScriptBuffer* buffer = script_.buffer();
  results_.clear();
  if (buffer == nullptr && document.path == recording_path_) return;
  recording_path_.clear();
  const bool is_new =
      !std::exchange(lesson_, buffer != nullptr ? parse_lesson(buffer->text) : std::nullopt) || !is_rerun;
  if (!lesson_) return;
  if (std::exchange(path_, document.path) != document.path) course_.reset();
  if (is_new) {
    // Another window may have got further.
    if (!progress_path_.empty()) progress_ = load_progress(progress_path_);
    original_code_ = LessonCode(buffer->file_text()).code();
    solved_code_.clear();
    // Whoever has just typed the lesson's first line, or opened the template, is its author.
    shows_comments = is_rerun || (is_bundled(path_) && position() < 0);
    if (document.waits_for_run && is_bundled(path_) && !buffer->is_modified() && !progress().attempt.empty())
      set_code(progress().attempt);
  }
  if (!script_.shows_outcome()) return;
  results_ = check_exercise(*lesson_, document);
  LessonProgress now = progress();
  now.is_solved |= standing() == Standing::kSolved && !is_solution_in();
  store(now);
  if (is_rerun) keep_attempt();
}

const std::vector<ListedLesson>& LessonSession::course() {
  if (!course_) course_ = list_lessons();
  return *course_;
}

int64_t LessonSession::position() {
  const auto own = std::ranges::find(course(), lesson_->title, &ListedLesson::title);
  return own == course().end() ? -1 : own - course().begin();
}

LessonProgress LessonSession::progress_of(const std::string& title) const {
  const auto found = progress_.find(title);
  return found == progress_.end() ? LessonProgress() : found->second;
}

bool LessonSession::store(const LessonProgress& progress) {
  const LessonProgress earlier = std::exchange(progress_[lesson_->title], progress);
  try {
    if (earlier != progress && !progress_path_.empty())
      save_progress(progress_path_, lesson_->title, earlier, progress);
  } catch (const FileError& failure) {
    messages_.report(failure);
    progress_path_.clear();
  }
  return !progress_path_.empty();
}

bool LessonSession::keep_attempt() {
  const ScriptBuffer* buffer = script_.buffer();
  if (buffer == nullptr || !is_bundled(buffer->path()) || position() < 0) return false;
  LessonProgress now = progress();
  now.attempt = is_solution_in() ? replaced_code_ : code();
  // Only the code is kept, so edits to the comments still need saving.
  const bool is_whole = LessonCode(buffer->file_text()).script_with(code()) == buffer->text;
  if (now.attempt == original_code_) return is_whole;
  return store(now) && is_whole;
}

void LessonSession::open_recording() {
  script_.after_saving([this, path = path_.parent_path() / lesson_->recording, graph = lesson_->recorded_graph] {
    script_.abandon();
    recording_path_ = path;
    picture_.open(path, {graph});
  });
}

void LessonSession::predict(const std::string& prediction) {
  LessonProgress now = progress();
  now.prediction = printable(prediction);
  store(now);
}

void LessonSession::show_hint() {
  LessonProgress now = progress();
  ++now.hints_shown;
  store(now);
}

LessonSession::Standing LessonSession::standing() const {
  if (shows_recording() || picture_.document()->waits_for_run) return Standing::kNotRun;
  if (!script_.shows_outcome()) return Standing::kUnfinished;
  if (!script_.is_as_recorded()) return Standing::kEdited;
  const bool has_passed = !results_.empty() && std::ranges::all_of(results_, &CheckResult::has_passed);
  return has_passed && lesson_->problems.empty() ? Standing::kSolved : Standing::kUnsolved;
}

void LessonSession::set_code(const std::string& code) {
  ScriptBuffer& buffer = *script_.buffer();
  if (buffer.is_editable()) buffer.set_text(LessonCode(buffer.text).script_with(code));
}

void LessonSession::put_in_solution() {
  try {
    // An author's solution is for the code as it is now.
    solved_code_ = with_solution(shows_comments ? code() : original_code_, *lesson_);
    replaced_code_ = code();
    set_code(solved_code_);
    script_.run();
  } catch (const UsageError& failure) {
    messages_.report(failure);
  }
}

bool LessonSession::is_solution_in() const {
  return !shows_recording() && !solved_code_.empty() && code() == solved_code_;
}

void LessonSession::return_to_attempt() {
  set_code(replaced_code_);
  solved_code_.clear();
  script_.run();
}

void LessonSession::start_again() {
  set_code(original_code_);
  solved_code_.clear();
  store({});
  if (!script_.buffer()->is_modified()) script_.show(path_);
}

}  // namespace tracescope::inline app
