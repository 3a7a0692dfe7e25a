#pragma once

// The C++ API: tensors, ops, variables, control flow, gradients, traced functions and recording.
// Only the names that docs/api.md lists are promised. The rest is installed because those need it.

#include "engine/autodiff/tape.h"
#include "engine/building/control_flow.h"
#include "engine/building/variable.h"
#include "engine/core/context.h"
#include "engine/ops.h"
#include "engine/tracing/function.h"
#include "engine/tracing/recording.h"
#include "formats/values/array_text.h"
