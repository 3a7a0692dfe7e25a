#pragma once

#include "formats/reader/graph_file.h"
#include "formats/reader/input_file.h"

namespace tracescope::inline formats {

/// Adds the model's graph. No weight is read, and external data only later, from the model's folder. Throws
/// FormatError.
void read_onnx(const InputFile& input, GraphFile& file);

}  // namespace tracescope::inline formats
