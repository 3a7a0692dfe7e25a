// Inverses, solvers and decompositions.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {

void register_linear_algebra_ops(OpRegistry& /*ops*/) {}

}  // namespace tracescope
