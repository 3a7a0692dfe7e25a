#pragma once

#include <string>

#include "formats/graph_file.h"

namespace tracescope {

/// Adds the graphs of one TensorFlow 1 or 2 event log, in order and without repeats. A cut or damaged tail becomes a
/// warning. Throws FormatError if the records are not events.
void add_event_log(const Bytes& content, const std::string& run, GraphFile& file);

}  // namespace tracescope
