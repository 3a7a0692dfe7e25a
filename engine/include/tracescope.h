#pragma once

// The C++ API: tensors, ops, variables, control flow, gradients, traced functions and recording.
// Only the names that docs/api.md lists are promised. The rest is installed because those need it.

#include "engine/context.h"
#include "engine/control_flow.h"
#include "engine/function.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/tape.h"
#include "engine/variable.h"
#include "formats/array_text.h"
