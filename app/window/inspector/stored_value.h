#pragma once

#include <string>

#include "app/window/context/ui.h"
#include "app/window/widgets/file_dialog.h"
#include "app/window/widgets/tensor_view.h"
#include "app/workspace/background_worker.h"

namespace tracescope::inline app {

/// The value that the file stores for a variable or a constant. It is read and measured on a thread of its own.
class StoredValue {
 public:
  StoredValue();

  /// Starts on the op's value. For kNoOp, an op without one, or any op of a comparison, nothing will be drawn.
  void show(const Picture& picture, OpId op);
  void draw(const Ui& ui);

 private:
  std::string name_;  ///< Empty if there is nothing to show.
  std::string origin_;
  std::string failure_;
  Array value_;
  bool is_quantised_ = false;
  bool shows_real_ = false;  ///< It stays as chosen from one weight to the next.
  OpId op_ = kNoOp;
  TensorView view_;
  FileDialog save_dialog_{"Save this value", FileDialog::Purpose::kSave};
  BackgroundWorker worker_;
};

}  // namespace tracescope::inline app
