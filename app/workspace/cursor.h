#pragma once

#include "app/workspace/document/highlights.h"
#include "app/workspace/picture.h"

namespace tracescope::inline app {

/// Where the user is in the picture and in the source: the selection, the lit line, and what to scroll to.
/// For one thread. The picture must outlive it.
class Cursor {
 public:
  explicit Cursor(Picture& picture) : picture_(picture) {}

  const Selection& selection() const { return selection_; }
  /// The source line of the selection, or of whatever was pointed at last.
  SourceLine shown_line() const { return shown_line_; }
  /// Index into the comparison's changes; -1 unless a changed op is selected.
  int64_t selected_change() const { return selected_change_; }
  /// An item that the canvas should bring into view, once.
  ItemId take_item_to_show();

  void select(const Selection& selection);
  void show_line(SourceLine line) { shown_line_ = line; }
  /// Asks the canvas to scroll to the item, and opens no scope.
  void show_item(ItemId item) { item_to_show_ = item; }
  /// These two select it, open the way to it and bring it into view. There must be a scene.
  void go_to_op(OpId op);
  void go_to_item(ItemId item);
  /// To the next change of a comparison, or with -1 the previous, around the ends.
  void go_to_change(int direction);

 private:
  Picture& picture_;
  Selection selection_;
  SourceLine shown_line_;
  int64_t selected_change_ = -1;
  ItemId item_to_show_ = kNoItem;
};

}  // namespace tracescope::inline app
