// Parsing tf.Example messages and raw bytes.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {

void register_parsing_ops(OpRegistry& /*ops*/) {}

}  // namespace tracescope
