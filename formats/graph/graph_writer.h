#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/graph/module.h"

namespace tracescope {

/// Stripping removes the values of constants that are encoded in more bytes than this.
inline constexpr size_t kLargestKeptConstant = 1024;

/// The NodeDef without the values of its large tensors. Throws FormatError.
std::string strip_node(std::string_view node);

/// A binary GraphDef of one of the module's graphs, with the module's whole library. `kept` says which nodes to write,
/// or is empty for all. Whatever they read from outside becomes a Placeholder, as do a function's parameters. A
/// stripped constant keeps its dtype and shape, so TensorFlow loads it as zeros. Throws FormatError.
std::string write_graph_def(const Module& module, const Graph& graph, const std::vector<bool>& kept,
                            bool strip_constants);

}  // namespace tracescope
