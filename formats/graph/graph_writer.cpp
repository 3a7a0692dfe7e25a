#include "formats/graph/graph_writer.h"

#include <algorithm>
#include <functional>
#include <set>

#include "formats/graph/proto_convert.h"
#include "formats/wire/graph_fields.h"

namespace tracescope {
namespace {

/// The message with each field of one number passed through `rewrite`, and every other byte as it was.
std::string with_rewritten(std::string_view message, uint32_t number,
                           const std::function<std::string(std::string_view)>& rewrite) {
  std::string result;
  for (WireReader reader(message); const auto field = reader.next();) {
    if (field->holds_bytes(number)) {
      append_bytes_field(result, number, rewrite(field->bytes));
    } else {
      result += field->whole;
    }
  }
  return result;
}

std::string strip_tensor(std::string_view tensor) {
  if (tensor.size() <= kLargestKeptConstant) return std::string(tensor);
  std::string header;
  for (WireReader reader(tensor); const auto field = reader.next();) {
    if (field->number <= proto::TensorProto::kTensorShapeFieldNumber) header += field->whole;
  }
  return header;
}

std::string strip_library(std::string_view library) {
  return with_rewritten(library, fields::kLibraryFunction, [](std::string_view function) {
    return with_rewritten(function, fields::kFunctionNode, strip_node);
  });
}

class NodeWriter {
 public:
  NodeWriter(const Graph& graph, const std::vector<bool>& kept, bool strip)
      : graph_(graph), kept_(kept), strip_(strip) {}

  std::string write() {
    std::string nodes;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (is_kept(id)) append_bytes_field(nodes, fields::kGraphNode, encode(id));
    }
    return placeholders_ + nodes;
  }

 private:
  bool is_kept(NodeId id) const {
    return id != kNoNode && !graph_.node(id).encoded.empty() && (kept_.empty() || kept_[id]);
  }

  std::string placeholder_for(Endpoint source) {
    std::string name(graph_.node(source.node).name);
    if (source.port > 0) name += "_output_" + std::to_string(source.port);
    if (!has_placeholder_.insert(name).second) return name;
    const std::vector<TensorType> types = graph_.output_types(source.node);
    const TensorType type = source.port < std::ssize(types) ? types[source.port] : TensorType();
    proto::NodeDef node;
    node.set_op("Placeholder");
    (*node.mutable_attr())["dtype"].set_type(to_proto(type.dtype));
    to_proto(type.shape, *(*node.mutable_attr())["shape"].mutable_shape());
    std::string encoded;
    append_bytes_field(encoded, fields::kNodeName, name);
    append_bytes_field(placeholders_, fields::kGraphNode, encoded + serialize(node));
    return name;
  }

  std::string encode(NodeId id) {
    const auto inputs = graph_.inputs(id);
    const bool is_function = !graph_.name().empty();
    std::string node;
    size_t index = 0;
    for (WireReader reader(graph_.node(id).encoded); const auto field = reader.next();) {
      const Endpoint source =
          field->holds_bytes(fields::kNodeInput) && index < inputs.size() ? inputs[index++] : Endpoint();
      if (source.node == kNoNode || (is_kept(source.node) && !is_function)) {
        node += field->whole;
      } else if (is_kept(source.node) || !source.is_control()) {
        append_bytes_field(node, fields::kNodeInput,
                           is_kept(source.node) ? graph_.input_name(source) : placeholder_for(source));
      }
    }
    return strip_ ? strip_node(node) : node;
  }

  const Graph& graph_;
  const std::vector<bool>& kept_;
  bool strip_;
  std::string placeholders_;
  std::set<std::string> has_placeholder_;
};

}  // namespace

std::string strip_node(std::string_view node) {
  return with_rewritten(node, fields::kNodeAttr, [](std::string_view entry) {
    return with_rewritten(entry, fields::kMapValue, [](std::string_view value) {
      return with_rewritten(value, proto::AttrValue::kTensorFieldNumber, strip_tensor);
    });
  });
}

std::string write_graph_def(const Module& module, const Graph& graph, const std::vector<bool>& kept,
                            bool strip_constants) {
  std::string graph_def = NodeWriter(graph, kept, strip_constants).write();
  for (WireReader reader(module.bytes().view()); const auto field = reader.next();) {
    if (strip_constants && field->holds_bytes(fields::kGraphLibrary)) {
      append_bytes_field(graph_def, fields::kGraphLibrary, strip_library(field->bytes));
    } else if (!field->holds_bytes(fields::kGraphNode)) {
      graph_def += field->whole;
    }
  }
  return graph_def;
}

}  // namespace tracescope
