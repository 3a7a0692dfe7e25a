#pragma once

#include <vector>

#include "engine/analysis/weight_finder.h"

namespace tracescope::inline engine {

/// Per op: kGradients or kBookkeeping if it lies in a scope that TensorFlow made for that, and otherwise kModel. A
/// scope's name only makes it a candidate, and its ops and edges must bear that out.
std::vector<Role> roles_of_generated_scopes(const FlatGraph& flat, const FoundWeights& weights);

/// Whether the op writes or reads a checkpoint.
bool uses_checkpoint(std::string_view op);
/// Whether an input of this type could take a checkpoint's path.
inline bool may_be_path(const TensorType& type) {
  return type.dtype == DType::kString || type.dtype == DType::kInvalid;
}

}  // namespace tracescope::inline engine
