// Sampling, shuffling and stateless random numbers.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {

void register_sampling_ops(OpRegistry& /*ops*/) {}

}  // namespace tracescope
