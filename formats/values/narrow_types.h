#pragma once

// Types that are stored as they are, but computed in a wider one: half, bfloat16, and the rarer integers.

#include "formats/values/array.h"

namespace tracescope::inline formats {

/// The type in which values of `dtype` are computed: float32, int32, int64, or for all others `dtype` itself.
DType wide_type(DType dtype);
inline bool is_narrow(DType dtype) { return wide_type(dtype) != dtype; }

/// Exact, except that a uint64 from 2^63 on becomes negative.
Array widened(const Array& narrow);
/// `wide` has the wide type of `dtype`. Floats round to the nearest, and integers wrap.
Array narrowed(const Array& wide, DType dtype);

/// Whether an Array can hold elements of this type, if only to widen them.
inline bool is_storable(DType dtype) { return is_element_type(dtype) || is_narrow(dtype); }

}  // namespace tracescope::inline formats
