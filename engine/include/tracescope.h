#pragma once

// The C++ API: tensors, ops, variables, control flow, gradients, traced functions and recording.
// Only what these headers declare is promised; the others are installed because these need them.

#include "engine/context.h"
#include "engine/control_flow.h"
#include "engine/function.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/tape.h"
#include "engine/variable.h"
#include "formats/array_text.h"
