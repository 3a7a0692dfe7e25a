// What XLA's instructions mean.

#include "formats/graph/ops/dialect_tables.h"

namespace tracescope {

void list_hlo_ops(OpTable& table) {
  table.add(OpClass::kInputOutput, nullptr, "parameter");
  table.add(OpClass::kConv, nullptr, "convolution");
  table.mark(&OpTraits::is_fusion, "fusion");
}

}  // namespace tracescope
