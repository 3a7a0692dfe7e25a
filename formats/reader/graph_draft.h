#pragma once

// Builds the GraphDef that stands for a model of another format. Nothing here is thread-safe.

#include <string>
#include <unordered_map>
#include <vector>

#include "formats/graph/dialect.h"
#include "formats/graph/graph.h"
#include "formats/reader/graph_file.h"

namespace tracescope::inline formats {

/// Models, subgraphs and functions may lie this deep in one another.
inline constexpr int kDeepestNesting = 32;

/// Hands out each name once, by adding a number where it must.
class UniqueNames {
 public:
  std::string take(std::string_view wanted);

 private:
  std::unordered_map<std::string, int> uses_;
};

/// What the graphs of one model share. The file must outlive it.
struct Translation {
  GraphFile& file;
  Dialect dialect;
  std::string library{};
  UniqueNames function_names{};
  int64_t node_count = 0;
};

/// One graph or function body. An op's inputs come before it. Adding a node beyond the limit throws FormatError.
class GraphDraft {
 public:
  explicit GraphDraft(Translation& translation) : translation_(translation) {}

  /// Of a function body, before any other node.
  Endpoint add_parameter(std::string_view name, TensorType type);
  /// Of a top-level graph. `key` is what its signature calls it.
  Endpoint add_input(std::string_view name, std::string_view key, const TensorType& type,
                     std::string_view op = kInputOp, Attrs attrs = {});
  /// `op` is kWeightOp or kStateOp.
  Endpoint add_weight(std::string_view name, ForeignTensor tensor, std::string_view op = kWeightOp, Attrs attrs = {});
  /// Of a tensor that is no parameter. A small one is read now.
  Endpoint add_constant(std::string_view name, ForeignTensor tensor, Attrs attrs = {});
  NodeId add_op(std::string_view name, std::string_view op, std::vector<Endpoint> inputs,
                std::vector<TensorType> outputs, Attrs attrs = {});
  void add_output(std::string_view key, Endpoint value) { outputs_.emplace_back(key, value); }

  /// The node gets that output if it lacks it. Valid until the next change.
  TensorType& type_of(Endpoint value);

  /// Adds it to the library, under a name that is not taken yet.
  FunctionName finish_function(std::string_view name);
  /// Adds it to the file, with the library so far and one signature. Valid until the file's next graph.
  StoredGraph& finish_graph(std::string_view signature_name);

 private:
  struct DraftNode {
    std::string name;
    std::string op;
    std::vector<Endpoint> inputs;
    std::vector<TensorType> outputs;
    Attrs attrs;
  };

  std::string tensor_name(Endpoint value) const;
  std::string encode(const DraftNode& node) const;
  std::vector<ServingSignature::Tensor> signature_tensors(const std::vector<std::pair<std::string, Endpoint>>& named);

  Translation& translation_;
  std::vector<DraftNode> nodes_;
  UniqueNames names_;
  std::vector<std::pair<std::string, Endpoint>> inputs_;
  std::vector<std::pair<std::string, Endpoint>> outputs_;
};

/// "12 bytes with the checksum 0a1b2c3d". It stands in an attribute for what is not shown, so that a diff sees a
/// change.
std::string fingerprint(std::string_view bytes);

/// Packed little-endian elements, which are read when they are asked for.
ForeignTensor packed_tensor(const TensorType& type, const Bytes& elements);

}  // namespace tracescope::inline formats
