#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "app/window/widgets/code_view.h"

namespace tracescope {

/// The script, to edit and run, or the source that a trace recorded; and what AutoGraph made of it.
/// The selection's line is lit, and a click on a line's number goes to the ops that it made.
class SourcePane {
 public:
  /// The document must have a log with sources. Returns whether Save was pressed.
  bool draw(const Ui& ui);

 private:
  void refresh(const Ui& ui);
  bool draw_toolbar(const Ui& ui);
  /// Why the text on show cannot be edited; empty if it can.
  std::string editing_obstacle(const ScriptBuffer& script);
  CodeView::Marks marks(const Ui& ui) const;

  std::shared_ptr<const Document> document_;
  int32_t source_ = -1;
  std::shared_ptr<const Outline> outline_;
  std::string recorded_text_;
  std::string converted_text_;
  std::map<int32_t, std::vector<OpId>> ops_by_line_;
  std::map<int32_t, double> seconds_by_line_;
  bool shows_autograph_ = false;
  CodeView code_;
};

}  // namespace tracescope
