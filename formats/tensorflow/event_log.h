#pragma once

#include <string>

#include "formats/reader/graph_file.h"

namespace tracescope::inline formats {

/// Adds the graphs of one TensorFlow 1 or 2 event log, in order and without repeats. A cut or damaged tail becomes a
/// warning. Throws FormatError if the records are not events.
void add_event_log(const Bytes& content, const std::string& run, GraphFile& file);

/// A whole event log that holds one binary GraphDef. `wall_time` is in seconds since 1970.
std::string event_log_of(std::string_view graph_def, double wall_time);

}  // namespace tracescope::inline formats
