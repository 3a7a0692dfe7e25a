#pragma once

#include <map>
#include <string>

#include "app/window/context/ui.h"
#include "app/window/widgets/file_dialog.h"

namespace tracescope::inline app {

/// The part of the Step tab that says what to run on and where to stop.
class RunSettings {
 public:
  void draw(const Ui& ui);

 private:
  void draw_feed(const Ui& ui, const std::string& name, const std::string& hint);
  void draw_inputs(const Ui& ui);
  void draw_breakpoints(const Ui& ui);

  /// What is being typed for each tensor.
  std::map<std::string, std::string> drafts_;
  std::string breakpoint_;
  FileDialog file_dialog_{"Feed from a .npy or .npz file", FileDialog::Purpose::kOpen};
  std::string browsing_for_;
};

}  // namespace tracescope::inline app
