#pragma once

#include <memory>
#include <string>
#include <vector>

#include "app/window/ui.h"

namespace tracescope {

/// The script as the trace recorded it, with the selection's line lit. A click on a line goes to the ops that it made.
class SourcePane {
 public:
  /// The document must have a log with sources.
  void draw(const Ui& ui);

 private:
  void go_to_next_op(const Ui& ui, int32_t line) const;

  std::shared_ptr<const Document> document_;
  int32_t source_ = -1;
  std::vector<std::string> lines_;
  SourceLine shown_line_;
  std::shared_ptr<const Outline> outline_;
  std::vector<std::vector<OpId>> ops_by_line_;
};

}  // namespace tracescope
