#pragma once

// The C++ API: tensors, ops, variables, control flow, gradients, traced functions and recording.
// Only the names that docs/api.md lists are promised. The rest is installed because those need it.
//
// Threads:
// - An eager tensor never changes, so threads may share it, and run ops on it at the same time.
// - A NameScope, a Tape and the symbolic tensors of a trace belong to the thread that made them.
// - Threads may share a `function`. It traces once for each signature, and its calls take turns, so that each one sees
//   and changes variables and random streams as one step.
// - Threads may share variables and the global seed. Each read, assignment or draw is one step, so `assign_add` loses
//   no update. Which thread gets which random numbers depends on their order.
// - Make and destroy a Recording, and fork, only while no other thread is inside the library.

#include "engine/autodiff/tape.h"
#include "engine/building/control_flow.h"
#include "engine/building/variable.h"
#include "engine/core/context.h"
#include "engine/ops.h"
#include "engine/tracing/function.h"
#include "engine/tracing/recording.h"
#include "formats/values/array_text.h"
