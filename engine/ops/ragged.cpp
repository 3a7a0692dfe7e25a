// Ragged tensors, and counting into bins.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {

void register_ragged_ops(OpRegistry& /*ops*/) {}

}  // namespace tracescope
