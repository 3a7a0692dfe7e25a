#pragma once

#include "app/window/canvas/canvas.h"
#include "app/window/dialogs.h"
#include "app/window/inspector/inspector.h"
#include "app/window/panes/timeline_pane.h"
#include "app/window/panes/toolbar.h"
#include "app/window/platform/platform.h"
#include "app/workspace/settings.h"
#include "app/workspace/trail.h"

namespace tracescope::inline app {

struct ShownPanes {
  bool graph = true;
  bool source = true;
  bool output = true;
  bool inspector = true;
  bool navigator = true;
};

/// The menu bar, the shortcuts of its commands, and the context menu. What it is given must outlive it.
class Menus {
 public:
  Menus(Platform& platform, Settings& settings, Trail& trail, Canvas& canvas, Toolbar& toolbar, Inspector& inspector,
        TimelinePane& timeline, Dialogs& dialogs)
      : platform_(platform),
        settings_(settings),
        trail_(trail),
        canvas_(canvas),
        toolbar_(toolbar),
        inspector_(inspector),
        timeline_(timeline),
        dialogs_(dialogs) {}

  void draw(const Ui& ui);
  /// After the panes, one of which may have asked for it.
  void draw_context_menu(const Ui& ui);

  ShownPanes shown_panes;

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

  /// A line of the context menu. It outlasts the frame, so `run` must not refer to a Ui.
  struct Offer {
    std::string label;  ///< Printable.
    std::string shortcut;
    std::function<void()> run;
  };

  // In context_menu.cpp.
  void offer_commands(const Ui& ui, std::initializer_list<std::string_view> shortcuts);
  void offer_for_box(const Ui& ui, const Selection& thing);
  void offer_for_edges(const Ui& ui, const std::vector<EdgeId>& edges);
  void offer_scope_commands(const Ui& ui, ItemId item);

  std::vector<Command> commands(const Ui& ui);
  void add_view_commands(const Ui& ui, std::vector<Command>& all);
  void add_find_commands(const Ui& ui, std::vector<Command>& all);
  void add_compare_commands(const Ui& ui, std::vector<Command>& all);
  void add_run_commands(const Ui& ui, std::vector<Command>& all);
  void add_teaching_commands(const Ui& ui, std::vector<Command>& all);

  Platform& platform_;
  Settings& settings_;
  Trail& trail_;
  Canvas& canvas_;
  Toolbar& toolbar_;
  Inspector& inspector_;
  TimelinePane& timeline_;
  Dialogs& dialogs_;
  // The last two ops that were selected, for the paths between them.
  std::shared_ptr<const Outline> outline_;
  OpId selected_op_ = kNoOp;
  OpId earlier_op_ = kNoOp;
  // The context menu, and the scene that it was made for.
  std::string context_title_;
  std::vector<Offer> offers_;
  std::weak_ptr<const Scene> context_scene_;
};

}  // namespace tracescope::inline app
