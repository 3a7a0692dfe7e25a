#pragma once

#include "app/window/inspector/run_settings.h"
#include "app/window/widgets/tensor_view.h"

namespace tracescope {

/// The debugger's controls, and the values of the op that ran last.
class StepTab {
 public:
  /// The workspace must have a scene.
  void draw(const Ui& ui);

 private:
  void draw_values(const Ui& ui, const Stepper::Entry& entry);
  void draw_nonfinite(const Ui& ui, const Debugger& debugger, const NonFinite& found);

  RunSettings settings_;
  TensorView tensor_view_;
  int64_t shown_position_ = -1;
  size_t opened_value_ = 0;
  FileDialog save_dialog_{"Save this tensor", FileDialog::Purpose::kSave};
  Array saved_value_;
  /// Of the op with the first NaN; finding it takes a look at every op.
  std::optional<std::vector<OpId>> forward_ops_;
};

}  // namespace tracescope
