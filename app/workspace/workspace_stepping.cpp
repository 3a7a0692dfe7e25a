// The commands of Workspace that need both a run and the picture of it.

#include "app/workspace/debug/run_marks.h"
#include "app/workspace/workspace.h"

namespace tracescope {
namespace {

/// Constants and variable reads run wherever they are first needed, so they never end a scope.
std::function<bool(OpId)> inside(const Debugger& debugger, const std::shared_ptr<const Outline>& outline,
                                 ItemId group) {
  return [&debugger, outline, group](OpId op) {
    const OpId shown = op_in_picture(debugger, outline->flat(), op);
    return outline->contains(group, outline->item_of(shown)) || outline->folding().is_folded(shown);
  };
}

}  // namespace

void Workspace::debug(StepSession::Command command) {
  reveals_step_ = true;
  moment_ = -1;
  steps_.run(std::move(command));
  wake_();
}

void Workspace::step_over() {
  debug([outline = scene_->outline, view = view_](Debugger& debugger) {
    debugger.run_through([&debugger, outline, view](OpId first) {
      const auto box_of = [&debugger, outline, view](OpId op) {
        return view.visible_item(*outline, outline->item_of(op_in_picture(debugger, outline->flat(), op)));
      };
      return [box_of, box = box_of(first)](OpId op) { return box_of(op) == box; };
    });
  });
  reveals_step_ = false;
}

void Workspace::step_out() {
  debug([outline = scene_->outline, view = view_](Debugger& debugger) {
    const OpId current = op_in_picture(debugger, outline->flat(), debugger.current_op());
    const ItemId group =
        current == kNoOp ? kRootItem : outline->item(view.visible_item(*outline, outline->item_of(current))).parent;
    debugger.run_while_then_step(inside(debugger, outline, group));
  });
  reveals_step_ = false;
}

void Workspace::run_to_selection() {
  if (selection_.op == kNoOp) return;
  reveals_step_ = true;
  steps_.run_to(selection_.op, scene_->outline->flat().path(selection_.op));
  wake_();
}

void Workspace::toggle_breakpoint(const std::string& text) {
  steps_.toggle_breakpoint(text);
  refresh_overlay();
}

void Workspace::follow_step() {
  const Debugger* debugger = steps_.debugger();
  const OpId op =
      debugger != nullptr ? op_in_picture(*debugger, scene_->outline->flat(), debugger->current_op()) : kNoOp;
  if (op == kNoOp) return refresh_overlay();
  const bool is_surprise = !debugger->current()->error.empty() || !debugger->stop_reason().empty();
  if (reveals_step_ || is_surprise) return go_to_op(op);
  item_to_show_ = view_.visible_item(*scene_->outline, scene_->outline->item_of(op));
  select({item_to_show_, op});
}

void Workspace::mark_run() {
  const Debugger* debugger = steps_.debugger();
  const bool shows_cost = presentation_.color_by == ColorBy::kTime || presentation_.color_by == ColorBy::kSize;
  const Coloring coloring =
      debugger != nullptr && shows_cost ? color_by_cost(*debugger, *scene_, presentation_.color_by) : coloring_;
  overlay_.hues = coloring.hues;
  overlay_.badges = coloring.badges;
  overlay_.legend = coloring.legend;
  overlay_.progress.clear();
  overlay_.values.clear();
  if (debugger != nullptr) mark_progress(*debugger, *scene_, overlay_);
}

}  // namespace tracescope
