#pragma once

#include <string_view>

namespace tracescope {

/// A sentence for a learner on what a TensorFlow op is for. Empty for one whose name says it, such as Mul, or that is
/// unknown. The text lives as long as the program. Thread-safe.
std::string_view op_purpose(std::string_view op);

}  // namespace tracescope
