#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

enum class Annotations {
  kNone,
  kShapes,  ///< Each node's `_output_shapes`.
  kSaved,   ///< Those, and what each function's variables hold, which TensorFlow needs to differentiate it.
  kAll,     ///< The shapes, each captured variable's `_variable_name`, and each backward op's `_forward_op`.
};

/// The binary GraphDef, with every function that the graph reaches in its library.
/// Throws FormatError above protobuf's limit of 2 GiB.
std::string to_graph_def(const OpGraph& graph, Annotations annotations = Annotations::kNone);

/// With all annotations, for a trace file. Unless it `keeps_arrays`, they are withheld as withheld_arrays.h describes.
std::string to_recorded_graph_def(const OpGraph& graph, bool keeps_arrays);

/// One node as a binary NodeDef.
std::string to_node_def(const OpGraph& graph, NodeId node);

/// The line that made each node of that GraphDef, as TraceRecord::lines wants them.
std::map<std::string, std::vector<SourceLine>, std::less<>> source_lines(const OpGraph& graph);

}  // namespace tracescope::inline engine
