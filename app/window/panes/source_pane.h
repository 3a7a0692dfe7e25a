#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "app/window/context/ui.h"
#include "app/window/widgets/code_view.h"

namespace tracescope::inline app {

/// The script, to edit and run, or the source that a trace recorded; and beside it what AutoGraph made of it.
/// The selection's line is lit, and a click on a line's number goes to the ops that it made.
class SourcePane {
 public:
  /// The document must have a log with sources. Returns whether Save was pressed.
  bool draw(const Ui& ui);
  bool shows_autograph() const { return shows_autograph_; }
  /// In ems: what the last frame's text needed, without the toolbar.
  float text_height() const { return text_height_; }

 private:
  void refresh(const Ui& ui);
  bool draw_toolbar(const Ui& ui);
  void draw_source(const Ui& ui);
  void draw_converted(const Ui& ui);
  int32_t lit_line(const Ui& ui) const;
  CodeView::Marks marks(const Ui& ui) const;

  std::shared_ptr<const Document> document_;
  int32_t source_ = -1;
  std::shared_ptr<const Outline> outline_;
  std::string recorded_text_;
  std::string converted_text_;
  std::vector<int32_t> converted_lines_;  ///< The source line of each of its lines.
  std::map<int32_t, std::vector<OpId>> ops_by_line_;
  std::map<int32_t, double> seconds_by_line_;
  bool shows_autograph_ = false;
  float text_height_ = 0;
  CodeView code_;
  CodeView converted_;
};

}  // namespace tracescope::inline app
