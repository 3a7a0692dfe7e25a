#pragma once

#include "app/window/context/ui.h"
#include "app/window/figure_preview.h"
#include "app/window/widgets/file_dialog.h"

namespace tracescope::inline app {

/// The modal dialogs. Each opens at the next `draw`, and gives its answer to the workspace.
class Dialogs {
 public:
  void show_open(const Ui& ui);
  void show_help() { shows_help_ = true; }
  /// These two need an open document.
  void show_compare(const Ui& ui);
  void show_export(const Ui& ui);
  /// These two need an open script. A bundled one is never overwritten, so saving it asks for another place.
  void show_save_as(const Ui& ui);
  void save_script(const Ui& ui);
  /// These two run the open script on real TensorFlow. The first asks for an interpreter only if none is known.
  void run_on_tensorflow(const Ui& ui);
  void show_interpreter(const Ui& ui);

  void draw(const Ui& ui);

 private:
  void draw_export_choices(const Ui& ui, std::string& name);
  void draw_figure_choices(const Ui& ui, const std::string& name);
  ExportOptions export_options(const Ui& ui, const std::string& name) const;
  void draw_interpreter_question(const Ui& ui);
  void draw_save_question(const Ui& ui);
  void draw_overwrite_question(const Ui& ui);

  FileDialog open_dialog_{"Open a script, trace or graph", FileDialog::Purpose::kOpen};
  FileDialog compare_dialog_{"Compare with an earlier file", FileDialog::Purpose::kOpen};
  FileDialog export_dialog_{"Export this view", FileDialog::Purpose::kSave};
  FileDialog save_dialog_{"Save the script", FileDialog::Purpose::kSave};
  bool shows_help_ = false;
  std::optional<std::string> interpreter_;  ///< While it is being asked for.
  float export_scale_ = 2;
  bool exports_selection_ = false;
  bool strips_constants_ = false;
  bool exports_whole_run_ = false;
  bool exports_figure_ = false;
  Direction figure_direction_ = Direction::kDown;
  FigurePreview figure_preview_;
  bool shows_preview_ = false;  ///< In this frame.
  ImVec2 export_dialog_size_;
};

}  // namespace tracescope::inline app
