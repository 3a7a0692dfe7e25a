#pragma once

#include <string>

#include "viz/outline/outline.h"

namespace tracescope::inline viz {

/// What is said of a folded input. All of it is printable.
struct ChipText {
  std::string purpose;  ///< "axis"; only beside a value, and may be empty.
  std::string name;     ///< "W1", or the value "0.5".
  std::string shape;    ///< Empty for a value or a scalar.

  /// "W1 · 4×8", "axis=1" or "0.5".
  std::string joined() const;
};

/// `meaning` is that of the op which takes the input, and gives a weight its role.
ChipText chip_text(const Outline& outline, const FlatGraph::Edge& input, const OpMeaning& meaning);

/// Whether it is TensorFlow Lite's or ONNX's, where a converter has named the ops and the weights.
bool is_foreign_model(const FlatGraph& flat);

}  // namespace tracescope::inline viz
