// Choosing and cutting out the boxes that a detector found.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {

void register_detection_ops(OpRegistry& /*ops*/) {}

}  // namespace tracescope
