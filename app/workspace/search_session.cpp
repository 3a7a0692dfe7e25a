#include "app/workspace/search_session.h"

#include <utility>

#include "viz/outline/drawn_names.h"

namespace tracescope::inline app {

void SearchSession::set_query(std::string query, bool is_regex) {
  query_ = std::move(query);
  is_regex_ = is_regex;
  start();
}

void SearchSession::set_outline(std::shared_ptr<const Outline> outline) {
  if (outline == outline_) return;
  outline_ = std::move(outline);
  start();
}

void SearchSession::start() {
  result_ = {};
  has_changed_ = true;
  if (query_.empty() || !outline_) return worker_.cancel();
  worker_.submit(
      "Searching", [this, outline = outline_, query = query_, is_regex = is_regex_](const std::stop_token& stop) {
        return [this, result = search(outline->flat(), query, is_regex, drawn_names(*outline), stop)]() mutable {
          result_ = std::move(result);
          has_changed_ = true;
        };
      });
}

bool SearchSession::update() {
  worker_.finish_pending();
  return std::exchange(has_changed_, false);
}

void SearchSession::annotate(const Scene& scene, Overlay& overlay) const {
  overlay.boxes.resize(scene.boxes.size());
  for (const SearchHit& hit : result_.hits) {
    Mark& mark = overlay.boxes[hit.item != kNoItem ? scene.box_of_item[hit.item] : scene.box_of_op(hit.op)];
    if (mark == Mark::kNone) mark = Mark::kMatch;
  }
}

}  // namespace tracescope::inline app
