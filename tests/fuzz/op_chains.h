#pragma once

#include <string_view>

namespace tracescope::testing {

/// Reads the bytes as a few ops with their attributes and inputs, and infers and runs each. Their types fit the op's
/// signature, which a mutated graph seldom manages, so the shape rules and kernels themselves are reached.
/// Throws std::logic_error if a kernel's result contradicts what was inferred.
void run_op_chain(std::string_view input);

}  // namespace tracescope::testing
