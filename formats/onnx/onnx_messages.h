#pragma once

// ONNX's messages, read in place: every view points into the file. All that reads one throws FormatError.

#include <string_view>
#include <vector>

#include "formats/graph/attr.h"
#include "formats/onnx/onnx_data.h"

namespace tracescope::inline formats {

using OnnxEntries = std::vector<std::pair<std::string_view, std::string_view>>;

struct OnnxAttribute {
  explicit OnnxAttribute(std::string_view message);

  std::string_view name;
  AttrValue value;  ///< Empty for a tensor or a graph. For what is rarer still, a fingerprint.
  std::string_view tensor;
  std::optional<std::string_view> graph;
  std::string_view refers_to;  ///< In a function: the caller's attribute that gives the value.
};

struct OnnxNode {
  explicit OnnxNode(std::string_view message);

  std::string_view name;
  std::string_view op;
  std::string_view domain;  ///< Empty for the standard one.
  std::string_view overload;
  std::vector<std::string_view> inputs;  ///< An empty name stands for one that is left out.
  std::vector<std::string_view> outputs;
  std::vector<OnnxAttribute> attributes;
  OnnxEntries metadata;
};

/// What a graph declares of a value.
struct OnnxValue {
  static OnnxValue read(std::string_view message);

  std::string_view name;
  TensorType type{};
  std::vector<std::string_view> size_names{};  ///< Per axis; empty unless its size is symbolic.
};

/// A graph, or the body of a local function.
struct OnnxGraph {
  static OnnxGraph read_graph(std::string_view message);
  static OnnxGraph read_function(std::string_view message);

  std::string_view name;
  std::string_view domain;  ///< Empty for the standard one.
  std::string_view overload;
  std::vector<OnnxNode> nodes;
  std::vector<std::string_view> initializers;
  std::vector<OnnxValue> sparse_initializers;
  std::vector<OnnxValue> inputs;
  std::vector<OnnxValue> outputs;
  std::vector<OnnxValue> declared;
  std::vector<OnnxAttribute> default_attributes;
};

struct OnnxModel {
  explicit OnnxModel(std::string_view message);

  std::string_view graph;
  std::vector<OnnxGraph> functions;
  int64_t opset = 0;                                            ///< Of the standard domain.
  std::vector<std::pair<std::string, std::string>> properties;  ///< As in GraphFile.
  OnnxEntries metadata;
};

/// Refuses a subgraph or a call that lies too deep.
void require_shallow_onnx(int depth);
std::string_view onnx_tensor_name(std::string_view tensor);
/// Reads only its type.
ForeignTensor onnx_tensor(const Bytes& tensor, OnnxDataFiles& data_files);

}  // namespace tracescope::inline formats
