#include "app/workspace/script_session.h"

#include "app/workspace/script/script_runner.h"
#include "formats/support/error.h"

namespace tracescope {

void ScriptSession::update() {
  try {
    eager_runner_.finish_pending();
  } catch (const std::exception& failure) {
    messages_.report(failure);
  }
}

void ScriptSession::follow_document(bool is_rerun) {
  const Document& document = *picture_.document();
  lesson_.reset();
  exercise_.clear();
  if (!is_rerun || !buffer_ || buffer_->path() != document.path) {
    buffer_.reset();
    has_overwrite_question_ = false;
    compare_eagerly(false);
    if (is_script(document.path)) buffer_ = std::make_unique<ScriptBuffer>(document.path);
  }
  if (!buffer_) return;
  lesson_ = parse_lesson(buffer_->text);
  if (lesson_ && !document.waits_for_run) exercise_ = check_exercise(*lesson_, document);
}

void ScriptSession::follow_file() {
  try {
    if (!buffer_->follow_file()) {
      messages_.notice = "The file has changed, and your edits are kept";
    } else if (picture_.document()->waits_for_run) {
      show(buffer_->path());
    } else {
      run();
    }
  } catch (const FileError& failure) {
    messages_.report(failure);
  }
}

void ScriptSession::show(const std::filesystem::path& path) {
  after_saving([this, path] { picture_.open_unrun(path); });
}

void ScriptSession::run() {
  if (!buffer_) return;
  ScriptRun request{buffer_->path()};
  if (buffer_->is_modified()) request.text = buffer_->text;
  picture_.reload([request](const std::stop_token& stop) { return trace_and_open(request, stop); });
  if (!compares_eagerly_) return;
  request.is_eager = true;
  eager_runner_.submit("Running eagerly", [this, request](const std::stop_token& stop) {
    return [this, document = trace_and_open(request, stop)] { eager_run_ = document; };
  });
}

void ScriptSession::save(const std::filesystem::path& path) {
  has_overwrite_question_ = buffer_->has_newer_save_at(path);
  if (!has_overwrite_question_) write(path);
}

void ScriptSession::answer_overwrite_question(bool overwrites) {
  if (std::exchange(has_overwrite_question_, false) && overwrites) write(buffer_->path());
  answer_save_question(overwrites && buffer_ && !buffer_->is_modified());
}

void ScriptSession::write(const std::filesystem::path& path) {
  try {
    const bool has_moved = path != buffer_->path();
    buffer_->save_as(path);
    messages_.note_written(path);
    if (has_moved) run();
  } catch (const std::runtime_error& failure) {
    messages_.report(failure);
  }
}

void ScriptSession::after_saving(std::function<void()> action) {
  if (buffer_ && buffer_->is_modified()) {
    waiting_for_save_ = std::move(action);
  } else {
    action();
  }
}

void ScriptSession::answer_save_question(bool goes_on) {
  const auto action = std::exchange(waiting_for_save_, {});
  if (goes_on && action) action();
}

void ScriptSession::compare_eagerly(bool is_on) {
  compares_eagerly_ = is_on;
  eager_runner_.cancel();
  eager_run_.reset();
  if (is_on) run();
}

void ScriptSession::show_solution() {
  if (!lesson_) return;
  try {
    buffer_->set_text(with_solution(buffer_->text, *lesson_));
    run();
  } catch (const UsageError& failure) {
    messages_.report(failure);
  }
}

}  // namespace tracescope
