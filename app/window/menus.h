#pragma once

#include "app/window/canvas.h"
#include "app/window/file_dialog.h"
#include "app/window/inspector.h"
#include "app/window/platform.h"
#include "app/window/toolbar.h"
#include "app/workspace/settings.h"

namespace tracescope {

/// The menu bar, the shortcuts of its commands, and the dialogs that they open. What it is given must outlive it.
class Menus {
 public:
  Menus(Platform& platform, Settings& settings, Canvas& canvas, Toolbar& toolbar, Inspector& inspector)
      : platform_(platform), settings_(settings), canvas_(canvas), toolbar_(toolbar), inspector_(inspector) {}

  void draw(const Ui& ui);
  void show_open_dialog(const Ui& ui);
  /// A bundled script needs another place first.
  void save_script(const Ui& ui);
  const std::vector<ListedLesson>& lessons() const { return lessons_; }

 private:
  struct Command {
    const char* menu;
    const char* label;
    const char* shortcut;  ///< As shown. It is also what is listened for.
    bool is_enabled;
    std::function<void()> run;
    bool is_checked = false;
    bool ends_group = false;
  };

  std::vector<Command> commands(const Ui& ui);
  void add_view_commands(const Ui& ui, std::vector<Command>& all);
  void add_find_commands(const Ui& ui, std::vector<Command>& all);
  void add_compare_commands(const Ui& ui, std::vector<Command>& all);
  void draw_export_choices(const Ui& ui, std::string& name);
  void add_run_commands(const Ui& ui, std::vector<Command>& all);
  void add_teaching_commands(const Ui& ui, std::vector<Command>& all);
  void draw_save_question(const Ui& ui);
  void draw_dialogs(const Ui& ui);

  Platform& platform_;
  Settings& settings_;
  Canvas& canvas_;
  Toolbar& toolbar_;
  Inspector& inspector_;
  FileDialog open_dialog_{"Open a script, trace or graph", FileDialog::Purpose::kOpen};
  FileDialog compare_dialog_{"Compare with an earlier file", FileDialog::Purpose::kOpen};
  FileDialog export_dialog_{"Export this view", FileDialog::Purpose::kSave};
  FileDialog save_dialog_{"Save the script", FileDialog::Purpose::kSave};
  std::vector<ListedLesson> lessons_ = list_lessons();
  bool shows_help_ = false;
  float export_scale_ = 2;
  bool exports_selection_ = false;
  bool strips_constants_ = false;
  // The last two ops that were selected, for the paths between them.
  std::shared_ptr<const Outline> outline_;
  OpId selected_op_ = kNoOp;
  OpId earlier_op_ = kNoOp;
};

}  // namespace tracescope
