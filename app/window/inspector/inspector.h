#pragma once

#include <optional>

#include "app/window/inspector/changes_tab.h"
#include "app/window/inspector/history_tab.h"
#include "app/window/inspector/layers_tab.h"
#include "app/window/inspector/node_tab.h"
#include "app/window/inspector/ops_tab.h"
#include "app/window/inspector/replay_tab.h"
#include "app/window/inspector/step_tab.h"

namespace tracescope {

/// The right pane, with its tabs.
class Inspector {
 public:
  enum class Tab { kHistory, kOps, kNode, kStep, kReplay, kLayers };

  /// The workspace must have a scene.
  void draw(const Ui& ui);
  void show(Tab tab) { wanted_ = tab; }
  bool is_playing() const { return replay_.is_playing(); }

 private:
  bool begin_tab(const Ui& ui, Tab tab, const char* label);

  HistoryTab history_;
  ChangesTab changes_;
  LayersTab layers_;
  OpsTab ops_;
  NodeTab node_;
  StepTab step_;
  ReplayTab replay_;
  std::optional<Tab> wanted_;
  std::filesystem::path path_;
  bool was_comparing_ = false;
};

}  // namespace tracescope
