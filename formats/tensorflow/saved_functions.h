#pragma once

#include "formats/reader/graph_file.h"

namespace tracescope::inline formats {

/// Adds each `tf.function` of a SavedObjectGraph to the file's log, with a trace for each of its concrete functions.
/// Those are in the library of `graph_def`. A damaged object graph becomes a warning.
void add_saved_functions(std::string_view object_graph, const Bytes& graph_def, GraphFile& file, ModelNotes& notes);

}  // namespace tracescope::inline formats
