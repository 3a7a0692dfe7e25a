// What XLA's instructions mean.

#include "formats/graph/ops/dialect_tables.h"

namespace tracescope {

void list_hlo_ops(OpTable& table) { table.add(OpClass::kInputOutput, nullptr, "parameter"); }

}  // namespace tracescope
