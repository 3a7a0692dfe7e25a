#include "formats/graph/graph_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <functional>
#include <set>

#include "formats/graph/proto_convert.h"
#include "formats/graph/proto_text.h"
#include "formats/system/error.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline formats {
namespace {

constexpr std::string_view kCompanionsAttr = "_class";

void require_writable_size(size_t size, std::string_view form) {
  if (size <= INT_MAX) return;
  throw FormatError(fmt::format(
      "as {} the graph takes {:.2f} GiB or more, and protobuf's limit is 2 GiB. Leave out the values of its large "
      "constants (--strip-constants), or export one scope",
      form, static_cast<double>(size) / (1 << 30)));
}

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
  NodeWriter(const Graph& graph, const std::vector<bool>& kept, bool strip, const std::vector<FedTensor>& fed)
      : graph_(graph), kept_(kept), strip_(strip) {
    kept_.resize(graph.size(), true);
    for (const FedTensor& input : fed) {
      const NodeId id = input.tensor.node;
      const auto inputs = graph.inputs(id);
      if (std::ranges::find(inputs, kNoNode, &Endpoint::node) == inputs.end()) continue;
      kept_[id] = false;
      if (kept.empty() || kept[id]) placeholder_for(input.tensor, input.type);
    }
  }

  /// About what the nodes take, unless they are stripped.
  size_t stored_size() const {
    constexpr size_t kLeastFraming = 2;
    size_t size = 0;
    for (NodeId id = 0; id < graph_.size(); ++id)
      size += is_kept(id) ? graph_.node(id).encoded.size() + kLeastFraming : 0;
    return size;
  }

  void write(std::string& graph_def) {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!is_kept(id)) continue;
      // Stripping comes first, so that the values which it drops are never copied.
      const std::string stripped = strip_ ? strip_node(graph_.node(id).encoded) : "";
      const std::string_view node = strip_ ? stripped : graph_.node(id).encoded;
      if (graph_.inputs(id).empty() && !names_absent_companion(id)) {
        append_bytes_field(graph_def, fields::kGraphNode, node);
      } else {
        append_bytes_field(graph_def, fields::kGraphNode, rewired(id, node));
      }
    }
    graph_def.insert(0, placeholders_);
  }

 private:
  bool is_kept(NodeId id) const { return id != kNoNode && !graph_.node(id).encoded.empty() && kept_[id]; }

  /// An op may ask to be on the device of others, and TensorFlow refuses a graph that lacks one of those.
  bool names_absent_companion(NodeId id) const {
    const AttrValue value = graph_.attr(id, kCompanionsAttr);
    const auto* companions = std::get_if<std::vector<std::string>>(&value);
    return companions != nullptr && std::ranges::any_of(*companions, [&](std::string_view companion) {
             constexpr std::string_view kMark = "loc:@";
             return companion.starts_with(kMark) &&
                    !is_kept(graph_.find(companion.substr(kMark.size())).value_or(kNoNode));
           });
  }

  std::string placeholder_for(Endpoint source, const TensorType& declared = {}) {
    std::string name(graph_.node(source.node).name);
    if (source.port > 0) name += "_output_" + std::to_string(source.port);
    if (!has_placeholder_.insert(name).second) return name;
    const std::vector<TensorType> types = graph_.output_types(source.node);
    TensorType type = source.port < std::ssize(types) ? types[source.port] : TensorType();
    if (type.dtype == DType::kInvalid) type.dtype = declared.dtype;
    if (declared.dtype != DType::kInvalid && declared.shape.has_rank()) type.shape = declared.shape;
    proto::NodeDef node;
    node.set_op("Placeholder");
    (*node.mutable_attr())["dtype"].set_type(to_proto(type.dtype));
    to_proto(type.shape, *(*node.mutable_attr())["shape"].mutable_shape());
    std::string encoded;
    append_bytes_field(encoded, fields::kNodeName, name);
    append_bytes_field(placeholders_, fields::kGraphNode, encoded + serialize(node));
    return name;
  }

  std::string rewired(NodeId id, std::string_view stored) {
    const auto inputs = graph_.inputs(id);
    const bool is_function = !graph_.name().empty();
    std::string node;
    size_t index = 0;
    const bool loses_companions = names_absent_companion(id);
    for (WireReader reader(stored); const auto field = reader.next();) {
      if (loses_companions && field->holds_bytes(fields::kNodeAttr) &&
          fields::MapEntry(field->bytes).key == kCompanionsAttr)
        continue;
      const Endpoint source =
          field->holds_bytes(fields::kNodeInput) && index < inputs.size() ? inputs[index++] : Endpoint();
      if (source.node == kNoNode || (is_kept(source.node) && !is_function)) {
        node += field->whole;
      } else if (is_kept(source.node) || !source.is_control()) {
        append_bytes_field(node, fields::kNodeInput,
                           is_kept(source.node) ? graph_.input_name(source) : placeholder_for(source));
      }
    }
    return node;
  }

  const Graph& graph_;
  std::vector<bool> kept_;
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
                            bool strip_constants, const std::vector<FedTensor>& fed) {
  NodeWriter nodes(graph, kept, strip_constants, fed);
  std::string graph_def;
  if (!strip_constants) {
    size_t size = nodes.stored_size();
    for (WireReader reader(module.bytes().view()); const auto field = reader.next();)
      size += field->holds_bytes(fields::kGraphNode) ? 0 : field->whole.size();
    require_writable_size(size, "a GraphDef");
    // With room for the framing and the placeholders, so that the weights are not moved again.
    graph_def.reserve(size + size / 8);
  }
  nodes.write(graph_def);
  for (WireReader reader(module.bytes().view()); const auto field = reader.next();) {
    if (strip_constants && field->holds_bytes(fields::kGraphLibrary)) {
      append_bytes_field(graph_def, fields::kGraphLibrary, strip_library(field->bytes));
    } else if (!field->holds_bytes(fields::kGraphNode)) {
      graph_def += field->whole;
    }
  }
  require_writable_size(graph_def.size(), "a GraphDef");
  return graph_def;
}

std::string graph_def_text(std::string_view graph_def) {
  // Text is longer than its binary form would be as one quoted string, in which most bytes take an octal escape.
  size_t least_size = 0;
  for (const char byte : graph_def)
    least_size += byte >= ' ' && byte < 0x7f ? 1 : (byte >= '\t' && byte <= '\r' ? 2 : 4);
  require_writable_size(least_size, "text");
  std::string text = binary_to_text(graph_def, "GraphDef");
  require_writable_size(text.size(), "text");
  return text;
}

}  // namespace tracescope::inline formats
