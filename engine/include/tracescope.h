#pragma once

// The C++ API: tensors, ops, variables, control flow, gradients, traced functions and recording.
// Only the names that docs/api.md lists are promised. The rest is installed because those need it.
//
// Threads:
// - An eager tensor never changes, so threads may share it, and run ops on it at the same time.
// - A NameScope, a Tape and the symbolic tensors of a trace belong to the thread that made them.
// - Threads may share a `function`. It traces once for each signature, and its calls take turns, so that each one sees
//   and changes variables and random streams as one step.
// - Outside a function, variables, seeded random ops, `set_random_seed` and gradients through a shared function need a
//   lock of the program's own, which other threads then hold for their calls too.
// - Make and destroy a Recording, and fork, only while no other thread is inside the library.

#include "engine/autodiff/tape.h"
#include "engine/building/control_flow.h"
#include "engine/building/variable.h"
#include "engine/core/context.h"
#include "engine/ops.h"
#include "engine/tracing/function.h"
#include "engine/tracing/recording.h"
#include "formats/values/array_text.h"
