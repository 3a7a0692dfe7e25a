#pragma once

#include <memory>

#include "app/workspace/cursor.h"
#include "app/workspace/messages.h"
#include "app/workspace/script/timeline.h"

namespace tracescope {

/// The replay of a recorded program, one moment at a time, with the picture and the cursor following. For one thread.
/// What it is given must outlive it.
class ReplaySession {
 public:
  ReplaySession(Picture& picture, Cursor& cursor, Messages& messages)
      : picture_(picture), cursor_(cursor), messages_(messages) {}

  /// Null unless the document is a trace. Made on first use.
  const Timeline* timeline();
  /// Null, and -1, unless the program is being replayed.
  const Moment* moment() const;
  int64_t moment_index() const { return moment_; }
  void go_to_moment(int64_t index);
  /// Ends the replay, and leaves the picture as it is.
  void leave() { moment_ = -1; }
  /// For when the picture has another document.
  void reset();

  /// Points the cursor at the moment, if there is one. There must be a scene.
  void follow_moment();
  /// Marks the boxes and wires that do not exist yet.
  void annotate(const Scene& scene, Overlay& overlay) const;

 private:
  Picture& picture_;
  Cursor& cursor_;
  Messages& messages_;
  std::unique_ptr<Timeline> timeline_;
  int64_t moment_ = -1;
};

}  // namespace tracescope
