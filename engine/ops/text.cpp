// Splitting, matching and rewriting text.

#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope {

void register_text_ops(OpRegistry& /*ops*/) {}

}  // namespace tracescope
