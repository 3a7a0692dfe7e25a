#pragma once

// ONNX has no scopes, so they are read from whatever an exporter left: paths, noted modules, or the weights' names.

#include <string>
#include <vector>

#include "formats/onnx/onnx_messages.h"
#include "formats/trace/model_notes.h"

namespace tracescope::inline formats {

struct OnnxNames {
  std::vector<std::string> of_node;  ///< Empty for a node that keeps its own name.
  std::vector<LayerNote> layers;     ///< The calls of the modules whose classes are noted.
};

/// That of its first output, if the node has none.
std::string_view own_onnx_name(const OnnxNode& node);

/// Gives paths, as PyTorch's older exporter writes them, to the nodes whose own names say nothing or are garbled.
OnnxNames name_onnx_nodes(const OnnxGraph& graph);

}  // namespace tracescope::inline formats
