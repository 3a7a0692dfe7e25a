#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/graph/module.h"

namespace tracescope::inline formats {

/// Stripping removes the values of constants that are encoded in more bytes than this.
inline constexpr size_t kLargestKeptConstant = 1024;

/// The NodeDef without the values of its large tensors. Throws FormatError.
std::string strip_node(std::string_view node);

/// A tensor that is given to a graph from outside, whatever op computes it otherwise.
struct FedTensor {
  Endpoint tensor;
  TensorType type;
};

/// A binary GraphDef of one of the module's graphs, with the module's whole library. `kept` says which nodes to write,
/// or is empty for all. Whatever they read from outside becomes a Placeholder, as do a function's parameters, and a fed
/// tensor whose op has lost its inputs. A stripped constant keeps its dtype and shape, so TensorFlow loads it as zeros.
/// Throws FormatError, also for a graph above protobuf's limit of 2 GiB, before any weight is copied.
std::string write_graph_def(const Module& module, const Graph& graph, const std::vector<bool>& kept,
                            bool strip_constants, const std::vector<FedTensor>& fed = {});

/// A binary GraphDef as text. Throws FormatError, also if the text would be above the same limit.
std::string graph_def_text(std::string_view graph_def);

}  // namespace tracescope::inline formats
