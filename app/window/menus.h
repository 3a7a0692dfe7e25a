#pragma once

#include "app/window/canvas.h"
#include "app/window/file_dialog.h"
#include "app/window/inspector.h"
#include "app/window/platform.h"
#include "app/workspace/settings.h"

namespace tracescope {

/// The menu bar, the shortcuts of its commands, and the dialogs that they open. What it is given must outlive it.
class Menus {
 public:
  Menus(Platform& platform, Settings& settings, Canvas& canvas, Inspector& inspector)
      : platform_(platform), settings_(settings), canvas_(canvas), inspector_(inspector) {}

  void draw(const Ui& ui);
  void show_open_dialog(const Ui& ui);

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
  void add_run_commands(const Ui& ui, std::vector<Command>& all);
  void draw_dialogs(const Ui& ui);

  Platform& platform_;
  Settings& settings_;
  Canvas& canvas_;
  Inspector& inspector_;
  FileDialog open_dialog_{"Open a script, trace or graph", FileDialog::Purpose::kOpen};
  FileDialog export_dialog_{"Export this view", FileDialog::Purpose::kSave};
  bool shows_help_ = false;
};

}  // namespace tracescope
