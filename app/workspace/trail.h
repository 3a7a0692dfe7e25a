#pragma once

#include <deque>
#include <memory>

#include "app/workspace/cursor.h"

namespace tracescope::inline app {

/// The places where the user has been in the open document, for Back and Forward. A place is a graph or comparison,
/// its simplifications and focus, its open scopes and the selection. The trail keeps no graph alive, and starts anew
/// when the document is replaced. For one thread.
class Trail {
 public:
  /// Notes where the picture and cursor have come to rest, or ends a return. To be called after each update.
  void follow(const Picture& picture, Cursor& cursor);

  /// `direction` is -1 for Back and 1 for Forward.
  bool can_go(int direction) const { return index_ + direction >= 0 && index_ + direction < std::ssize(places_); }
  /// Does nothing unless it can go. The colours and the direction of the picture stay as they are.
  void go(int direction, Picture& picture, Cursor& cursor);

 private:
  /// The same request makes the same outline again, so the numbers of items and ops stay good.
  struct Place {
    ViewRequest request;
    Selection selection;
  };

  std::deque<Place> places_;
  int64_t index_ = -1;
  bool is_returning_ = false;
  // As `follow` last saw them.
  std::weak_ptr<const Document> document_;
  std::weak_ptr<const Outline> outline_;
  std::weak_ptr<const Scene> scene_;
};

}  // namespace tracescope::inline app
