// Hashing strings into buckets.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {

void register_hashing_ops(OpRegistry& /*ops*/) {}

}  // namespace tracescope
