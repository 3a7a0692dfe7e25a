#include "app/workspace/replay_session.h"

#include "formats/support/error.h"

namespace tracescope {

const Timeline* ReplaySession::timeline() {
  const auto& document = picture_.document();
  try {
    if (!timeline_ && document && document->file.kind == FileKind::kTrace)
      timeline_ = std::make_unique<Timeline>(*document);
  } catch (const FileError& failure) {
    messages_.report(failure);
  }
  return timeline_.get();
}

const Moment* ReplaySession::moment() const {
  return timeline_ && moment_ >= 0 ? &timeline_->moments[moment_] : nullptr;
}

void ReplaySession::go_to_moment(int64_t index) {
  if (timeline() == nullptr) return;
  moment_ = std::clamp<int64_t>(index, -1, std::ssize(timeline_->moments) - 1);
  const int32_t trace = moment() != nullptr ? moment()->trace : -1;
  if (trace >= 0 && (picture_.is_changing_graph() || picture_.comparison() != nullptr || !picture_.scene() ||
                     picture_.entry()->trace != trace)) {
    picture_.show_graph(picture_.document()->graph_of_trace[trace]);
  } else if (picture_.scene()) {
    follow_moment();
  }
}

void ReplaySession::reset() {
  timeline_.reset();
  leave();
}

void ReplaySession::follow_moment() {
  constexpr OpId kMostOpsOpened = 150;
  picture_.outdate_overlay();
  const Moment* now = moment();
  if (now == nullptr) return;
  const Outline& outline = *picture_.scene()->outline;
  // Everything is open from the start, so that nothing moves as the ops appear.
  if (outline.flat().size() <= kMostOpsOpened) picture_.open_to_depth(kAllDepths);
  cursor_.select({});
  cursor_.show_line(now->line);
  if (now->op != kNoOp && now->op < outline.flat().size() && picture_.entry()->trace == now->trace)
    cursor_.show_item(outline.item_of(now->op));
}

void ReplaySession::annotate(const Scene& scene, Overlay& overlay) const {
  const Moment* now = moment();
  if (now == nullptr || picture_.comparison() != nullptr) return;
  if (now->trace >= 0 && (now->trace != picture_.entry()->trace || now->made_count < 0)) return;
  const Outline& outline = *scene.outline;
  const auto exists = [&](OpId op) {
    return now->trace >= 0 && timeline_->birth_order[now->trace][op] < now->made_count;
  };
  overlay.values.clear();
  overlay.progress.assign(scene.boxes.size(), Mark::kAbsent);
  for (OpId op = 0; op < outline.flat().size(); ++op) {
    if (!exists(op) || outline.folding().is_folded(op)) continue;
    for (ItemId item = outline.item_of(op); item != kNoItem; item = outline.item(item).parent)
      overlay.progress[scene.box_of_item[item]] = Mark::kDone;
  }
  if (now->op != kNoOp && now->op < outline.flat().size()) overlay.progress[scene.box_of_op(now->op)] = Mark::kCurrent;
  overlay.wires.assign(scene.wires.size(), Mark::kAbsent);
  for (size_t index = 0; index < scene.routes.size(); ++index) {
    const auto has_both_ends = [&](EdgeId edge) {
      return exists(outline.flat().edges()[edge].from) && exists(outline.flat().edges()[edge].to);
    };
    if (std::ranges::none_of(scene.routes[index].edges, has_both_ends)) continue;
    for (const int32_t wire : scene.wires_of_route[index]) overlay.wires[wire] = Mark::kNone;
  }
}

}  // namespace tracescope
