// What TensorFlow Lite's ops mean.

#include "formats/graph/ops/dialect_tables.h"

namespace tracescope {

void list_tflite_ops(OpTable& table) {
  table.mark(ControlKind::kIf, "IF");
  table.mark(ControlKind::kWhile, "WHILE");
  table.mark(&OpTraits::prepares_constant, "DEQUANTIZE DENSIFY");
}

}  // namespace tracescope
