// Lookup tables.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {

void register_table_ops(OpRegistry& /*ops*/) {}

}  // namespace tracescope
