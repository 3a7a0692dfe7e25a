#pragma once

// What the files with TensorFlow Lite's rules share.

#include "formats/graph/ops/dialect_tables.h"
#include "formats/graph/ops/shape_math.h"

namespace tracescope::lite {

/// Notes the op's fused activation in its meaning.
void note_activation(OpContext& context);
/// One element of an integer operand, or kOpenInteger.
int64_t integer_at(const OpContext& context, size_t input, int64_t place);

void list_layers(OpTable& table);
void list_control_flow(OpTable& table);

}  // namespace tracescope::lite
