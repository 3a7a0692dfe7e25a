#pragma once

// Between a list's items and whole tensors. All throw EngineError.

#include "engine/core/op_registry.h"
#include "engine/core/tensor_list.h"

namespace tracescope::inline engine {

/// An item that was never written reads as zeros, of the given shape or else that of the others.
Array read_item(const TensorList& list, int64_t index, Shape shape);
/// The same for the chosen items, of which only those that were written tell the shape.
Array stacked_items(const TensorList& list, const Dims& indices, Shape shape);
/// Items of one dtype, joined along their first axes, and their lengths there. `row` is what is known of the other
/// axes.
Arrays concatenated_items(const Arrays& items, DType dtype, Shape row);

/// The sum of two arrays, lists or optionals. Whatever was never written counts as zero.
Array add_values(const Array& x, const Array& y);
/// Zeros in the form of an array, list or optional.
Array zeroed(const Array& value);

Array row_of(const Array& whole, int64_t row);
/// The shape of a row. Throws for a scalar.
Shape without_leading(const Shape& whole);
Shape with_leading(int64_t dim, const Shape& rest);

}  // namespace tracescope::inline engine
