// The commands of Workspace that edit, run and replay a script.

#include "app/workspace/script/script_runner.h"
#include "app/workspace/workspace.h"
#include "formats/support/error.h"
#include "formats/support/text.h"

namespace tracescope {

void Workspace::after_saving(std::function<void()> action) {
  if (script_ && script_->is_modified()) {
    waiting_for_save_ = std::move(action);
  } else {
    action();
  }
}

void Workspace::answer_save_question(bool goes_on) {
  const auto action = std::exchange(waiting_for_save_, {});
  if (goes_on && action) action();
}

void Workspace::show_script(const std::filesystem::path& path) {
  after_saving([this, path] {
    draw(
        "Opening " + printable(path.filename().string()), [path](const std::stop_token&) { return unrun_script(path); },
        {}, false);
  });
}

void Workspace::run_script() {
  if (!script_) return;
  ScriptRun run{script_->path()};
  if (script_->is_modified()) run.text = script_->text;
  reload_with([run](const std::stop_token& stop) { return trace_and_open(run, stop); });
  if (!compares_eagerly_) return;
  run.is_eager = true;
  eager_runner_.submit("Running eagerly", [this, run](const std::stop_token& stop) {
    return [this, document = trace_and_open(run, stop)] { eager_run_ = document; };
  });
}

void Workspace::compare_eagerly(bool is_on) {
  compares_eagerly_ = is_on;
  eager_runner_.cancel();
  eager_run_.reset();
  if (is_on) run_script();
}

bool Workspace::save_script(const std::filesystem::path& path) {
  try {
    const bool has_moved = path != script_->path();
    script_->save_as(path);
    notice_ = "Wrote " + printable(path.string());
    if (has_moved) run_script();
    return true;
  } catch (const std::runtime_error& failure) {
    error_ = printable(failure.what());
    return false;
  }
}

void Workspace::follow_script() {
  try {
    if (!script_->follow_file()) {
      notice_ = "The file has changed, and your edits are kept";
    } else if (document_->waits_for_run) {
      show_script(script_->path());
    } else {
      run_script();
    }
  } catch (const FileError& failure) {
    error_ = printable(failure.what());
  }
}

void Workspace::adopt_script(bool is_rerun) {
  lesson_.reset();
  exercise_.clear();
  if (!is_rerun || !script_ || script_->path() != document_->path) {
    script_.reset();
    compare_eagerly(false);
    if (is_script(document_->path)) script_ = std::make_unique<ScriptBuffer>(document_->path);
  }
  if (!script_) return;
  lesson_ = parse_lesson(script_->text);
  if (lesson_ && !document_->waits_for_run) exercise_ = check_exercise(*lesson_, *document_);
}

void Workspace::show_solution() {
  try {
    script_->text = with_solution(script_->text, *lesson_);
    ++script_->replacements;
    run_script();
  } catch (const UsageError& failure) {
    error_ = printable(failure.what());
  }
}

const Timeline* Workspace::timeline() {
  try {
    if (!timeline_ && document_ && document_->file.kind == FileKind::kTrace)
      timeline_ = std::make_unique<Timeline>(*document_);
  } catch (const FileError& failure) {
    error_ = printable(failure.what());
  }
  return timeline_.get();
}

const Moment* Workspace::moment() const { return timeline_ && moment_ >= 0 ? &timeline_->moments[moment_] : nullptr; }

void Workspace::go_to_moment(int64_t index) {
  if (timeline() == nullptr) return;
  moment_ = std::clamp<int64_t>(index, -1, std::ssize(timeline_->moments) - 1);
  const int32_t trace = moment() != nullptr ? moment()->trace : -1;
  if (trace >= 0 && (is_changing_graph_ || comparison_ || !scene_ || entry()->trace != trace)) {
    show_graph(document_->graph_of_trace[trace]);
  } else if (scene_) {
    follow_moment();
  }
}

void Workspace::follow_moment() {
  constexpr OpId kMostOpsOpened = 150;
  const FlatGraph& flat = scene_->outline->flat();
  if (moment() == nullptr) return refresh_overlay();
  // Everything is open from the start, so that nothing moves as the ops appear.
  if (flat.size() <= kMostOpsOpened) open_to_depth(kAllDepths);
  select({});
  shown_line_ = moment()->line;
  if (moment()->op != kNoOp && moment()->op < flat.size() && entry()->trace == moment()->trace)
    item_to_show_ = scene_->outline->item_of(moment()->op);
}

void Workspace::mark_moment() {
  const Moment* now = moment();
  if (now == nullptr || comparison_ || (now->trace >= 0 && (now->trace != entry()->trace || now->made_count < 0)))
    return;
  const Outline& outline = *scene_->outline;
  const auto exists = [&](OpId op) {
    return now->trace >= 0 && timeline_->birth_order[now->trace][op] < now->made_count;
  };
  overlay_.values.clear();
  overlay_.progress.assign(scene_->boxes.size(), Mark::kAbsent);
  for (OpId op = 0; op < outline.flat().size(); ++op) {
    if (!exists(op) || outline.folding().is_folded(op)) continue;
    for (ItemId item = outline.item_of(op); item != kNoItem; item = outline.item(item).parent)
      overlay_.progress[scene_->box_of_item[item]] = Mark::kDone;
  }
  if (now->op != kNoOp && now->op < outline.flat().size())
    overlay_.progress[scene_->box_of_op(now->op)] = Mark::kCurrent;
  overlay_.wires.assign(scene_->wires.size(), Mark::kAbsent);
  for (size_t index = 0; index < scene_->routes.size(); ++index) {
    const auto has_both_ends = [&](EdgeId edge) {
      return exists(outline.flat().edges()[edge].from) && exists(outline.flat().edges()[edge].to);
    };
    if (std::ranges::none_of(scene_->routes[index].edges, has_both_ends)) continue;
    for (const int32_t wire : scene_->wires_of_route[index]) overlay_.wires[wire] = Mark::kNone;
  }
}

}  // namespace tracescope
