#include "formats/tflite/tflite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>
#include <set>

#include "formats/graph/ops/sizes.h"
#include "formats/reader/graph_draft.h"
#include "formats/system/text.h"
#include "formats/tflite/tflite_options.h"

namespace tracescope {
namespace {

// Positions of the fields in TensorFlow Lite's tables.
enum LiteModel { kLiteCodes = 1, kLiteSubgraphs = 2, kLiteBuffers = 4, kLiteSignatures = 7 };
enum LiteSubgraph { kLiteTensors, kLiteInputs, kLiteOutputs, kLiteOperators, kLiteSubgraphName };
enum LiteOperator { kLiteCodeIndex, kLiteOperands, kLiteResults };
enum LiteTensor { kLiteShape, kLiteType, kLiteBuffer, kLiteName, kLiteQuantisation, kLiteSparsity = 6, kLiteOpenShape };
enum LiteBuffer { kLiteData, kLiteOffset, kLiteSize };
enum LiteQuantisation { kLiteScales = 2, kLiteZeroPoints = 3, kLiteQuantisedAxis = 6 };
enum LiteSignature { kLiteInputKeys, kLiteOutputKeys, kLiteSignatureName, kLiteSignatureSubgraph = 4 };
enum LiteKey { kLiteKeyName, kLiteKeyTensor };

constexpr uint8_t kLiteInt4 = 17;
constexpr size_t kMostScalesListed = 16;

template <typename Item>
const Item& item_at(const std::vector<Item>& items, int64_t index, std::string_view what) {
  if (index < 0 || index >= std::ssize(items))
    throw FormatError(fmt::format("it refers to {} {}, and has only {}", what, index, items.size()));
  return items[index];
}

TensorType lite_type(const FlatTable& tensor, bool at_stored_size = false) {
  // Four-bit integers are unpacked into bytes.
  constexpr std::array kNames = {"float32", "float16",   "int32",  "uint8",   "int64",      "string", "bool",
                                 "int16",   "complex64", "int8",   "float64", "complex128", "uint64", "resource",
                                 "variant", "uint32",    "uint16", "int8",    "bfloat16"};
  const uint8_t number = tensor.number<uint8_t>(kLiteType);
  Dims dims = at_stored_size ? Dims() : tensor.numbers<int32_t, int64_t>(kLiteOpenShape);
  if (dims.empty()) dims = tensor.numbers<int32_t, int64_t>(kLiteShape);
  for (int64_t& size : dims) size = std::max(size, kNone);
  return {dtype_from_name(number < kNames.size() ? kNames[number] : "").value_or(DType::kInvalid), dims};
}

Array unpack_nibbles(const Shape& shape, std::string_view packed) {
  if (size_quotient(shape.element_count(), 2, true) != std::ssize(packed))
    throw FormatError("its elements do not fit its shape");
  std::string bytes(shape.element_count(), 0);
  for (size_t index = 0; index < bytes.size(); ++index) {
    const int nibble = (static_cast<uint8_t>(packed[index / 2]) >> (4 * (index % 2))) & 15;
    bytes[index] = static_cast<char>(nibble < 8 ? nibble : nibble - 16);
  }
  return Array::from_bytes(DType::kInt8, shape, bytes);
}

void note_quantisation(const FlatTable& tensor, const std::string& prefix, Attrs& attrs) {
  const FlatTable quantisation = tensor.table(kLiteQuantisation);
  std::vector<float> scales = quantisation.numbers<float>(kLiteScales);
  Dims zero_points = quantisation.numbers<int64_t>(kLiteZeroPoints);
  if (scales.empty()) return;
  if (scales.size() > 1)
    attrs.set(prefix + "quantized_dimension", int64_t{quantisation.number<int32_t>(kLiteQuantisedAxis)});
  if (scales.size() > kMostScalesListed) {
    const auto [least, most] = std::ranges::minmax(scales);
    attrs.set(prefix + "scale", fmt::format("{} of them, from {} to {}; with their zero points, {}", scales.size(),
                                            least, most, fingerprint(fmt::format("{} {}", scales, zero_points))));
  } else {
    attrs.set(prefix + "scale", std::move(scales)).set(prefix + "zero_point", std::move(zero_points));
  }
}

/// The converter joins the names of all the ops that it fused, and the one that multiplies tells the layer best.
std::string_view lite_node_name(std::string_view tensor_name, std::string_view op = "") {
  const auto parts = split(tensor_name, ';');
  std::string_view chosen = parts.empty() ? "" : parts[0];
  std::string_view work = op.find("CONV") != std::string_view::npos ? "conv" : "";
  if (op == "DEPTHWISE_CONV_2D") work = "depthwise";
  if (op == "FULLY_CONNECTED") work = "matmul";
  for (const std::string_view part : parts) {
    if (!work.empty() && lowercased(part.substr(part.rfind('/') + 1)).starts_with(work)) chosen = part;
  }
  return chosen.ends_with(":0") ? chosen.substr(0, chosen.size() - 2) : chosen;
}

/// `operands` has an unknown shape for one that is left out.
int64_t lite_multiply_adds(std::string_view op, std::vector<Shape> operands, const Shape& result,
                           const Attrs& options) {
  operands.resize(std::max<size_t>(operands.size(), 3), Shape::unknown());
  const int64_t elements = result.element_count();
  const Shape& filter = operands[1];
  const auto all_but = [&](int64_t axis) { return size_quotient(filter.element_count(), filter.dim(axis)); };
  if (op == "CONV_2D" || op == "FULLY_CONNECTED") return size_product({elements, all_but(0)});
  if (op == "DEPTHWISE_CONV_2D" || op == "CONV_3D") return size_product({elements, all_but(-1)});
  if (op == "TRANSPOSE_CONV") return size_product({operands[2].element_count(), all_but(-1)});
  if (op == "BATCH_MATMUL") {
    const bool* is_transposed = options.find_as<bool>("adj_y");
    return size_product({elements, filter.dim(is_transposed != nullptr && *is_transposed ? -1 : -2)});
  }
  for (const std::string_view word : {"LSTM", "RNN", "SVDF", "CONV", "DOT", "Conv", "MatMul", "Einsum"}) {
    if (op.find(word) != std::string_view::npos) return kProductsWithoutRule;
  }
  return 0;
}

class LiteReader {
 public:
  LiteReader(const Bytes& content, GraphFile& file)
      : content_(content),
        flat_(content.view()),
        model_(flat_, flat_.root()),
        subgraphs_(model_.tables(kLiteSubgraphs)),
        buffers_(model_.tables(kLiteBuffers)),
        translation_{file, Dialect::kTfLite} {
    for (const FlatTable& code : model_.tables(kLiteCodes)) op_names_.push_back(tflite_op_name(code));
  }

  void run() {
    if (subgraphs_.empty()) throw FormatError("it holds no subgraph");
    for (const FlatTable& signature : model_.tables(kLiteSignatures))
      add_graph(signature.number<uint32_t>(kLiteSignatureSubgraph), signature, signature.text(kLiteSignatureName));
    for (int64_t index = 0; index < std::ssize(subgraphs_); ++index) {
      if (!translated_.contains(index)) add_graph(index, {flat_, nullptr}, index == 0 ? "main" : subgraph_name(index));
    }
  }

 private:
  /// One subgraph while it is translated.
  struct Body {
    GraphDraft draft;
    std::vector<FlatTable> tensors;
    std::map<int64_t, Endpoint> values{};
    /// The shapes that a file stores take each open size as 1, which is right only for the batch.
    bool has_stored_sizes = true;
  };

  std::string subgraph_name(int64_t index) const {
    const std::string_view name = subgraphs_[index].text(kLiteSubgraphName);
    return name.empty() ? fmt::format("subgraph_{}", index) : std::string(name);
  }

  void add_graph(int64_t index, const FlatTable& signature, std::string_view name) {
    functions_.clear();
    translation_.library.clear();
    translate(index, &signature, 0).finish_graph(name.empty() ? "main" : name);
  }

  FunctionName function_of(int64_t index, int depth) {
    if (!functions_.contains(index)) {
      GraphDraft draft = translate(index, nullptr, depth);
      functions_[index] = draft.finish_function(subgraph_name(index));
    }
    return functions_[index];
  }

  /// `signature` is null for a function.
  GraphDraft translate(int64_t index, const FlatTable* signature, int depth) {
    if (depth > kDeepestNesting)
      throw FormatError(fmt::format("its subgraphs nest more than {} deep", kDeepestNesting));
    const FlatTable& subgraph = item_at(subgraphs_, index, "subgraph");
    translated_.insert(index);
    Body body{GraphDraft(translation_), subgraph.tables(kLiteTensors)};
    std::map<int64_t, std::string_view> keys;
    const auto key_of = [&](int64_t tensor) {
      return keys.contains(tensor) ? keys[tensor] : lite_node_name(body.tensors[tensor].text(kLiteName));
    };
    const auto read_keys = [&](int field) {
      for (const FlatTable& key : signature != nullptr ? signature->tables(field) : std::vector<FlatTable>())
        keys[key.number<uint32_t>(kLiteKeyTensor)] = key.text(kLiteKeyName);
    };
    read_keys(kLiteInputKeys);
    for (const int32_t input : subgraph.numbers<int32_t>(kLiteInputs)) {
      const FlatTable& tensor = item_at(body.tensors, input, "tensor");
      const TensorType type = lite_type(tensor);
      for (int axis = 1; axis < type.shape.rank(); ++axis) body.has_stored_sizes &= type.shape.dim(axis) != kNone;
      Attrs attrs;
      note_quantisation(tensor, "", attrs);
      body.values[input] = signature != nullptr
                               ? body.draft.add_input(key_of(input), key_of(input), type, kInputOp, attrs)
                               : body.draft.add_parameter(key_of(input), type);
    }
    for (const FlatTable& op : subgraph.tables(kLiteOperators)) add_operator(op, body, depth);
    read_keys(kLiteOutputKeys);
    for (const int32_t output : subgraph.numbers<int32_t>(kLiteOutputs)) {
      const Endpoint value = value_of(output, body);
      body.draft.add_output(key_of(output), value);
    }
    return std::move(body.draft);
  }

  std::string_view elements_of(const FlatTable& tensor) const {
    const uint32_t index = tensor.number<uint32_t>(kLiteBuffer);
    if (index == 0) return {};
    const FlatTable& buffer = item_at(buffers_, index, "buffer");
    const auto offset = buffer.number<uint64_t>(kLiteOffset);
    const auto size = buffer.number<uint64_t>(kLiteSize);
    if (offset <= 1) return buffer.bytes(kLiteData);
    FlatFile::require(offset <= content_.size() && size <= content_.size() - offset);
    return content_.view().substr(offset, size);
  }

  /// A tensor that no op has made is stored, or is the state of a recurrent op.
  Endpoint value_of(int64_t index, Body& body) {
    if (const auto known = body.values.find(index); known != body.values.end()) return known->second;
    const FlatTable& tensor = item_at(body.tensors, index, "tensor");
    const std::string_view name = lite_node_name(tensor.text(kLiteName));
    const TensorType type = lite_type(tensor);
    const Bytes elements = content_.slice(elements_of(tensor));
    Attrs attrs;
    note_quantisation(tensor, "", attrs);
    if (elements.empty() && type.shape.element_count() != 0)
      return body.values[index] = body.draft.add_weight(name, {type}, kStateOp, attrs);
    ForeignTensor stored = packed_tensor(type, elements);
    if (tensor.number<uint8_t>(kLiteType) == kLiteInt4) {
      attrs.set("stored_as", std::string("int4"));
      stored.read = [type, elements] { return unpack_nibbles(type.shape, elements.view()); };
    }
    if (tensor.table(kLiteSparsity).exists())
      stored.read = []() -> Array { throw FormatError("it is stored in a sparse form, which tracescope cannot read"); };
    const FlatTable quantisation = tensor.table(kLiteQuantisation);
    stored.scales = quantisation.numbers<float>(kLiteScales);
    stored.zero_points = quantisation.numbers<int64_t>(kLiteZeroPoints);
    stored.quantised_axis = quantisation.number<int32_t>(kLiteQuantisedAxis);
    return body.values[index] = body.draft.add_tensor(name, std::move(stored), attrs);
  }

  Attrs with_bodies(const Attrs& options, int depth) {
    Attrs attrs;
    for (const auto& [name, value] : options.entries()) {
      const auto* index = std::get_if<int64_t>(&value);
      if (index == nullptr || !name.ends_with("subgraph_index")) {
        attrs.set(name, value);
        continue;
      }
      const std::string role = name.substr(0, name.find('_'));
      attrs.set(role == "then" || role == "else" ? role + "_branch" : role, function_of(*index, depth + 1));
    }
    return attrs;
  }

  void add_operator(const FlatTable& op, Body& body, int depth) {
    const std::string& type = item_at(op_names_, op.number<uint32_t>(kLiteCodeIndex), "operator code");
    Attrs attrs = with_bodies(tflite_options(op), depth);
    std::vector<Endpoint> inputs;
    std::vector<Shape> operands;
    for (const int32_t input : op.numbers<int32_t>(kLiteOperands)) {
      if (input >= 0) inputs.push_back(value_of(input, body));
      operands.push_back(input >= 0 ? lite_type(body.tensors[input], body.has_stored_sizes).shape : Shape::unknown());
    }
    const std::vector<int32_t> results = op.numbers<int32_t>(kLiteResults);
    std::vector<TensorType> outputs;
    outputs.reserve(results.size());
    for (const int32_t result : results) outputs.push_back(lite_type(item_at(body.tensors, result, "tensor")));
    std::string name;
    if (!results.empty()) {
      const FlatTable& first = body.tensors[results[0]];
      const int64_t cost = lite_multiply_adds(type, operands, lite_type(first, body.has_stored_sizes).shape, attrs);
      if (cost != 0) attrs.set(kMultiplyAddsAttr, cost);
      for (size_t port = 0; port < results.size(); ++port)
        note_quantisation(body.tensors[results[port]], port == 0 ? "output_" : fmt::format("output_{}_", port), attrs);
      name = lite_node_name(first.text(kLiteName), type);
      // An output's tensor is named after the call that returned it, which says nothing of this op.
      if (name.starts_with("StatefulPartitionedCall") || name.starts_with("PartitionedCall") ||
          name.starts_with("Identity"))
        name = name.find('/') == std::string::npos ? lowercased(type) : name;
    }
    const NodeId node = body.draft.add_op(name, type, std::move(inputs), std::move(outputs), std::move(attrs));
    for (int32_t port = 0; port < std::ssize(results); ++port) body.values[results[port]] = {node, port};
  }

  const Bytes& content_;
  FlatFile flat_;
  FlatTable model_;
  std::vector<FlatTable> subgraphs_;
  std::vector<FlatTable> buffers_;
  std::vector<std::string> op_names_;
  Translation translation_;
  std::map<int64_t, FunctionName> functions_;  ///< Of the graph in hand.
  std::set<int64_t> translated_;
};

}  // namespace

void read_tflite(const InputFile& input, GraphFile& file) {
  try {
    LiteReader(input.content(), file).run();
  } catch (const FormatError& error) {
    throw FormatError(std::string("this TensorFlow Lite model cannot be read: ") + error.what());
  }
}

}  // namespace tracescope
