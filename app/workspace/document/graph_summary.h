#pragma once

#include <map>
#include <string>
#include <vector>

#include "app/workspace/document/document.h"
#include "formats/graph/flat_graph.h"

namespace tracescope {

struct NamedTensor {
  std::string name;
  TensorType type;
  OpId op = kNoOp;  ///< Where to find it in the picture, if anywhere.
};

/// What a graph takes, gives and remembers.
struct GraphInterface {
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> outputs;
  std::vector<NamedTensor> variables;
  /// The elements of all variables of known shape, or for a frozen graph, of its floating-point constants.
  int64_t parameter_count = 0;
  bool is_frozen = false;
  int64_t variables_without_shape = 0;
};

/// Taken from the file where it says so, and otherwise from the graph's placeholders and dead ends.
/// `flat` is the entry's graph.
GraphInterface find_interface(const Document& document, const GraphEntry& entry, const FlatGraph& flat);

/// "25,636,712 in 320 variables".
std::string describe_parameters(const GraphInterface& interface);

struct FileSummary {
  int64_t node_count = 0;
  std::map<std::string, int64_t> op_counts;
  int64_t function_count = 0;
  int64_t function_node_count = 0;
  std::vector<std::string> signatures;
  std::string graph_name;  ///< Of the graph that `interface` describes.
  GraphInterface interface;
};

/// Counts the named graph, or without a name the first one that the file stores. Throws UsageError or FileError.
FileSummary summarize_file(const Document& document, const std::string& graph_name);

}  // namespace tracescope
