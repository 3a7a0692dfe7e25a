#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/keras/keras_config.h"

namespace tracescope {

/// What follows for one call of a layer from its class and settings. Of a custom layer, nothing does.
struct KerasCall {
  std::vector<Shape> outputs{Shape::unknown()};
  /// Their names and shapes, in the order in which Keras stores them; nothing if that is not known.
  std::optional<std::vector<std::pair<std::string, Shape>>> weights;
  int64_t multiply_adds = 0;  ///< At a batch of 1. Negative as for kMultiplyAddsAttr.
  bool gives_floats = false;  ///< Whatever its input's dtype.
};

/// `layer` has `class_name` and `config`.
KerasCall infer_keras_call(const KerasJson& layer, const std::vector<Shape>& inputs);

}  // namespace tracescope
