#pragma once

// ONNX's packed elements, of which those of 2 and 4 bits share their bytes.

#include "formats/system/bytes.h"
#include "formats/values/array.h"

namespace tracescope::inline formats {

/// How many bytes the elements fill.
size_t onnx_packed_size(const TensorType& type);
/// Integers of fewer than 8 bits come as int8 or uint8, and floats of 8 or fewer as float32. Throws FormatError.
Array unpack_onnx_elements(const TensorType& type, const Bytes& packed);

}  // namespace tracescope::inline formats
