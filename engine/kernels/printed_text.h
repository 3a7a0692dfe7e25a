#pragma once

// Tensors as the text that TensorFlow's ops make of them. A float has as many digits as it takes to read it back.

#include <string>

#include "engine/core/op_registry.h"

namespace tracescope::inline engine {

/// The inputs from `first` on, in the types that the list `dtypes_attr` declares, though the kernel got them widened.
Arrays values_to_print(const KernelContext& context, size_t first, std::string_view dtypes_attr);

/// As `tf.print` shows it: `count` entries at both ends of each axis, or all if it is negative.
std::string text_of_ends(const Array& array, int64_t count);

/// As Print and Assert show it: the first `count` elements, or all if it is negative, on one line.
std::string text_of_start(const Array& array, int64_t count);

}  // namespace tracescope::inline engine
