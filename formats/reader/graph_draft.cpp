#include "formats/reader/graph_draft.h"

#include <fmt/format.h>

#include "formats/graph/module.h"
#include "formats/graph/proto_convert.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/values/narrow_types.h"
#include "formats/wire/graph_fields.h"
#include "formats/wire/records.h"

namespace tracescope::inline formats {
namespace {

constexpr int64_t kLargestInlineConstant = 64;
// A model that is used twice is translated twice, so a small file can ask for any number.
constexpr int64_t kMostTranslatedNodes = 1'000'000;

bool is_inlined(const ForeignTensor& tensor) {
  const int64_t count = tensor.type.shape.element_count();
  return count >= 0 && count <= kLargestInlineConstant && tensor.read && is_storable(tensor.type.dtype);
}

std::string map_entry(std::string_view key, std::string_view value) {
  std::string entry;
  append_bytes_field(entry, fields::kMapKey, key);
  append_bytes_field(entry, fields::kMapValue, value);
  return entry;
}

std::string attr_entry(std::string_view name, const AttrValue& value) {
  proto::AttrValue message;
  to_proto(value, message);
  return map_entry(name, serialize(message));
}

std::string argument_def(std::string_view name, DType dtype) {
  std::string argument;
  append_bytes_field(argument, fields::kArgName, name);
  return argument + static_cast<char>(fields::kArgType << 3) + static_cast<char>(dtype);
}

}  // namespace

std::string UniqueNames::take(std::string_view wanted) {
  std::string name(wanted);
  while (!uses_.try_emplace(name, 0).second) name = fmt::format("{}_{}", wanted, ++uses_[std::string(wanted)]);
  return name;
}

NodeId GraphDraft::add_op(std::string_view name, std::string_view op, std::vector<Endpoint> inputs,
                          std::vector<TensorType> outputs, Attrs attrs) {
  if (++translation_.node_count > kMostTranslatedNodes)
    throw FormatError(fmt::format("it has more than {} ops and tensors", with_commas(kMostTranslatedNodes)));
  if (op.empty()) throw FormatError("an op in it has no type");
  // In a GraphDef, a caret marks a control input.
  name.remove_prefix(std::min(name.find_first_not_of("^/"), name.size()));
  nodes_.push_back({names_.take(name.empty() ? op : name), std::string(op), std::move(inputs), std::move(outputs),
                    std::move(attrs)});
  return static_cast<NodeId>(nodes_.size()) - 1;
}

Endpoint GraphDraft::add_parameter(std::string_view name, TensorType type) {
  return {add_op(name.empty() ? "parameter" : name, kArgumentOp, {}, {std::move(type)})};
}

Endpoint GraphDraft::add_input(std::string_view name, std::string_view key, const TensorType& type, std::string_view op,
                               Attrs attrs) {
  const Endpoint input{add_op(name, op, {}, {type}, std::move(attrs))};
  inputs_.emplace_back(key, input);
  return input;
}

Endpoint GraphDraft::add_weight(std::string_view name, ForeignTensor tensor, std::string_view op, Attrs attrs) {
  const TensorType type = tensor.type;
  attrs.set("dtype", type.dtype).set("shape", type.shape);
  if (tensor.read) {
    attrs.set(kTensorIndexAttr, std::ssize(translation_.file.tensors));
    translation_.file.tensors.push_back(std::move(tensor));
  }
  return {add_op(name, op, {}, {type}, std::move(attrs))};
}

Endpoint GraphDraft::add_constant(std::string_view name, ForeignTensor tensor, Attrs attrs) {
  const TensorType type = tensor.type;
  if (!is_inlined(tensor)) return add_weight(name, std::move(tensor), kStateOp, std::move(attrs));
  try {
    attrs.set("value", StoredTensor(tensor.read()));
  } catch (const std::runtime_error&) {
    // Whoever asks for its value is told why there is none.
    return add_weight(name, std::move(tensor), kStateOp, std::move(attrs));
  }
  return {add_op(name, "Const", {}, {type}, std::move(attrs))};
}

TensorType& GraphDraft::type_of(Endpoint value) {
  std::vector<TensorType>& outputs = nodes_[value.node].outputs;
  if (value.port >= std::ssize(outputs)) outputs.resize(value.port + 1);
  return outputs[value.port];
}

std::string GraphDraft::tensor_name(Endpoint value) const {
  return fmt::format("{}:{}", nodes_[value.node].name, value.port);
}

std::string GraphDraft::encode(const DraftNode& node) const {
  std::string encoded;
  append_bytes_field(encoded, fields::kNodeName, node.name);
  append_bytes_field(encoded, fields::kNodeOp, node.op);
  for (const Endpoint input : node.inputs) append_bytes_field(encoded, fields::kNodeInput, tensor_name(input));
  for (const auto& [name, value] : node.attrs.entries()) {
    if (!name.empty()) append_bytes_field(encoded, fields::kNodeAttr, attr_entry(name, value));
  }
  std::vector<DType> dtypes;
  std::vector<Shape> shapes;
  for (const TensorType& output : node.outputs) {
    dtypes.push_back(output.dtype);
    shapes.push_back(output.shape);
  }
  append_bytes_field(encoded, fields::kNodeAttr, attr_entry(kOutputTypesAttr, dtypes));
  append_bytes_field(encoded, fields::kNodeAttr, attr_entry("_output_shapes", shapes));
  return encoded;
}

FunctionName GraphDraft::finish_function(std::string_view name) {
  FunctionName taken{translation_.function_names.take(name.empty() ? "subgraph" : name)};
  std::string function;
  std::string signature;
  std::vector<Shape> shapes;
  append_bytes_field(signature, fields::kSignatureName, taken.name);
  for (const DraftNode& node : nodes_) {
    if (node.op != kArgumentOp || node.outputs.empty()) {
      append_bytes_field(function, fields::kFunctionNode, encode(node));
      continue;
    }
    append_bytes_field(signature, fields::kSignatureInput, argument_def(node.name, node.outputs[0].dtype));
    shapes.push_back(node.outputs[0].shape);
  }
  UniqueNames result_names;
  for (const auto& [key, value] : outputs_) {
    const std::string result = result_names.take(key.empty() ? "result" : key.substr(key.rfind('/') + 1));
    append_bytes_field(signature, fields::kSignatureOutput, argument_def(result, type_of(value).dtype));
    append_bytes_field(function, fields::kFunctionResult, map_entry(result, tensor_name(value)));
  }
  append_bytes_field(function, fields::kFunctionSignature, signature);
  append_bytes_field(function, fields::kFunctionAttr, attr_entry("_input_shapes", shapes));
  append_bytes_field(translation_.library, fields::kLibraryFunction, function);
  return taken;
}

std::vector<ServingSignature::Tensor> GraphDraft::signature_tensors(
    const std::vector<std::pair<std::string, Endpoint>>& named) {
  std::vector<ServingSignature::Tensor> tensors;
  tensors.reserve(named.size());
  for (const auto& [key, value] : named) tensors.push_back({key, tensor_name(value), type_of(value)});
  return tensors;
}

StoredGraph& GraphDraft::finish_graph(std::string_view signature_name) {
  ServingSignature signature{std::string(signature_name), signature_tensors(inputs_), signature_tensors(outputs_)};
  proto::GraphDef versions;
  versions.mutable_versions()->set_producer(-static_cast<int32_t>(translation_.dialect));
  std::string graph_def = serialize(versions);
  for (const DraftNode& node : nodes_) append_bytes_field(graph_def, fields::kGraphNode, encode(node));
  append_bytes_field(graph_def, fields::kGraphLibrary, translation_.library);
  StoredGraph& graph = translation_.file.graphs.emplace_back(StoredGraph{Bytes(std::move(graph_def))});
  graph.signatures.push_back(std::move(signature));
  graph.is_translated = true;
  return graph;
}

std::string fingerprint(std::string_view bytes) {
  return fmt::format("{} with the checksum {:08x}", counted(std::ssize(bytes), "byte"), masked_checksum(bytes));
}

ForeignTensor packed_tensor(const TensorType& type, const Bytes& elements) {
  return {type, [type, elements] {
            if (!is_storable(type.dtype) || type.dtype == DType::kString)
              throw FormatError("tracescope cannot read elements of its type");
            return Array::from_bytes(type.dtype, type.shape, elements.view());
          }};
}

}  // namespace tracescope::inline formats
