#include "app/workspace/trail.h"

#include <tuple>
#include <utility>

namespace tracescope::inline app {
namespace {

constexpr size_t kMostPlaces = 200;

bool is_at_rest(const Picture& picture) {
  return !picture.is_changing_graph() && picture.scene()->view == picture.view();
}

/// What would draw the picture's scene again.
ViewRequest request_for(const Picture& picture) {
  ViewRequest request{picture.document()->graphs[picture.graph_index()].name};
  request.presentation = picture.presentation();
  request.baseline = picture.baseline();
  request.open_groups = std::vector<ItemId>();
  for (const Box& box : picture.scene()->boxes) {
    if (box.is_open) request.open_groups->push_back(box.item);
  }
  return request;
}

bool make_same_outline(const ViewRequest& one, const ViewRequest& other) {
  const auto what_counts = [](const ViewRequest& request) {
    const Presentation& shown = request.presentation;
    return std::tie(request.graph, request.baseline, shown.simplifications, shown.focus, shown.focus_distance,
                    shown.input_shapes);
  };
  return what_counts(one) == what_counts(other);
}

}  // namespace

void Trail::follow(const Picture& picture, Cursor& cursor) {
  const auto& scene = picture.scene();
  // A trace that has only grown is another document, but keeps its outline.
  if (!scene || (document_.lock() != picture.document() && outline_.lock() != scene->outline)) *this = {};
  if (!scene) return;
  document_ = picture.document();
  outline_ = scene->outline;
  const bool is_as_noted = !is_returning_ && scene_.lock() == scene && places_[index_].selection == cursor.selection();
  if (is_as_noted || !is_at_rest(picture)) return;
  scene_ = scene;

  ViewRequest request = request_for(picture);
  const bool is_same_view = index_ >= 0 && make_same_outline(request, places_[index_].request) &&
                            request.open_groups == places_[index_].request.open_groups;
  if (std::exchange(is_returning_, false) && is_same_view) {
    const Selection& selection = places_[index_].selection;
    if (selection.item < std::ssize(scene->outline->items()) && selection.op < scene->outline->flat().size()) {
      cursor.select(selection);
      cursor.show_item(selection.item);
    }
  }
  if (is_same_view && places_[index_].selection == cursor.selection()) return;
  places_.resize(index_ + 1);
  places_.push_back({std::move(request), cursor.selection()});
  if (places_.size() > kMostPlaces) places_.pop_front();
  index_ = std::ssize(places_) - 1;
}

void Trail::go(int direction, Picture& picture, Cursor& cursor) {
  follow(picture, cursor);
  if (!can_go(direction)) return;
  // A place that is still being drawn is not on the trail, so the one before it is the latest.
  if (direction > 0 || is_returning_ || is_at_rest(picture)) index_ += direction;
  is_returning_ = true;
  ViewRequest request = places_[index_].request;
  if (!picture.is_changing_graph() && make_same_outline(request, request_for(picture))) {
    picture.set_view(requested_view(*picture.scene()->outline, request));
  } else {
    request.presentation.color_by = picture.presentation().color_by;
    request.presentation.direction = picture.presentation().direction;
    picture.show(request);
  }
  follow(picture, cursor);
}

}  // namespace tracescope::inline app
