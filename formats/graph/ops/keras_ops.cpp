// What Keras's layers mean.

#include "formats/graph/ops/dialect_tables.h"

namespace tracescope {

void list_keras_ops(OpTable& table) {
  table.add(OpClass::kInputOutput, nullptr, "InputLayer");
  for (const auto trait : {&OpTraits::is_placeholder, &OpTraits::is_input, &OpTraits::brings_data})
    table.mark(trait, "InputLayer");
}

}  // namespace tracescope
