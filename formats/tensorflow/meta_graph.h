#pragma once

#include "formats/reader/graph_file.h"

namespace tracescope::inline formats {

/// These add the graphs of a binary message, with their signatures and saved functions. The GraphDefs stay in place.
/// Both throw FormatError.
void add_meta_graph(const Bytes& meta_graph_def, GraphFile& file);
void add_saved_model(const Bytes& saved_model, GraphFile& file);

}  // namespace tracescope::inline formats
