#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/checkpoint/checkpoint.h"

namespace tracescope::inline formats {

struct CheckpointVariable {
  std::string key;
  std::string name;  ///< The one that it had in its program, or else its key. Two may have the same.
};

/// What a checkpoint holds, in the order of its keys, without TensorFlow's and Keras's records of their objects. If the
/// graph of objects is damaged, only the names are lost.
std::vector<CheckpointVariable> list_checkpoint_variables(Checkpoint& checkpoint);

/// Judged by the way in which TensorFlow's own optimisers are saved, so it may miss some.
bool is_optimizer_key(std::string_view key);

}  // namespace tracescope::inline formats
