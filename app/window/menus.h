#pragma once

#include "app/window/canvas/canvas.h"
#include "app/window/dialogs.h"
#include "app/window/inspector/inspector.h"
#include "app/window/panes/toolbar.h"
#include "app/window/platform/platform.h"
#include "app/workspace/settings.h"

namespace tracescope {

/// The menu bar and the shortcuts of its commands. What it is given must outlive it.
class Menus {
 public:
  Menus(Platform& platform, Settings& settings, Canvas& canvas, Toolbar& toolbar, Inspector& inspector,
        Dialogs& dialogs)
      : platform_(platform),
        settings_(settings),
        canvas_(canvas),
        toolbar_(toolbar),
        inspector_(inspector),
        dialogs_(dialogs) {}

  void draw(const Ui& ui);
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
  void add_run_commands(const Ui& ui, std::vector<Command>& all);
  void add_teaching_commands(const Ui& ui, std::vector<Command>& all);

  Platform& platform_;
  Settings& settings_;
  Canvas& canvas_;
  Toolbar& toolbar_;
  Inspector& inspector_;
  Dialogs& dialogs_;
  std::vector<ListedLesson> lessons_ = list_lessons();
  std::filesystem::path lesson_path_;
  // The last two ops that were selected, for the paths between them.
  std::shared_ptr<const Outline> outline_;
  OpId selected_op_ = kNoOp;
  OpId earlier_op_ = kNoOp;
};

}  // namespace tracescope
