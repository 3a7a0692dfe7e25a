// Convolution and pooling over three axes.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {

void register_volume_ops(OpRegistry& /*ops*/) {}

}  // namespace tracescope
