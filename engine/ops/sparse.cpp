// Sparse tensors.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {

void register_sparse_ops(OpRegistry& /*ops*/) {}

}  // namespace tracescope
