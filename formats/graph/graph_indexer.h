#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/graph/graph.h"

namespace tracescope::inline formats {

/// The parts of a FunctionDef, still pointing into its bytes.
struct StoredFunction {
  struct Argument {
    std::string_view name;
    TensorType type;
  };

  /// Throws FormatError.
  explicit StoredFunction(const Bytes& function_def);

  std::string_view name;
  std::vector<Argument> arguments;
  std::vector<Argument> results;
  std::vector<std::string_view> nodes;
  std::unordered_map<std::string_view, std::string_view> result_sources;
  std::vector<std::string_view> control_results;
};

/// Turns the encoded nodes of one GraphDef into Graphs. This is the one place that takes input names apart.
/// Its methods throw FormatError. `functions` must outlive it.
class GraphIndexer {
 public:
  GraphIndexer(Bytes graph_def, std::span<const StoredFunction> functions);

  Graph index_top_level(std::span<const std::string_view> nodes, int32_t producer);
  Graph index_function(const StoredFunction& function, Dialect dialect);
  std::vector<std::string> take_warnings();

 private:
  void add_node(Graph& graph, const Node& node);
  void add_stored_nodes(Graph& graph, std::span<const std::string_view> nodes);
  void count_outputs(Graph& graph, NodeId id);
  void add_outputs(Graph& graph, NodeId id, int64_t count);
  void link(Graph& graph);
  Endpoint resolve(const Graph& graph, std::string_view input) const;
  int32_t first_port_of(const Graph& graph, NodeId producer, std::string_view output_name) const;
  void warn(const Graph& graph, const std::string& problem);

  Bytes bytes_;
  std::unordered_map<std::string_view, const StoredFunction*> functions_;
  std::vector<std::string_view> input_names_;  ///< Of the graph in hand, until `link` resolves them.
  bool has_plain_names_ = true;  ///< No name so far is used twice, or looks like an input with a port or a caret.
  std::vector<std::string> warnings_;
  int64_t warning_count_ = 0;
  int64_t listed_output_count_ = 0;
};

}  // namespace tracescope::inline formats
