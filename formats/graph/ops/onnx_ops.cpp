// What ONNX's ops mean.

#include "formats/graph/ops/dialect_tables.h"

namespace tracescope {

void list_onnx_ops(OpTable& table) {
  table.mark(ControlKind::kIf, "If");
  table.mark(ControlKind::kWhile, "Loop Scan");
  table.mark(&OpTraits::passes_on, "Identity");
  table.mark(&OpTraits::only_moves, "Identity Cast");
  table.mark(&OpTraits::prepares_constant, "ConstantOfShape");
}

}  // namespace tracescope
