#pragma once

#include "formats/reader/graph_file.h"
#include "formats/reader/input_file.h"

namespace tracescope::inline formats {

/// Adds a graph for each signature, and for each other subgraph that no op runs. No weight is read. Throws FormatError.
void read_tflite(const InputFile& input, GraphFile& file);

}  // namespace tracescope::inline formats
