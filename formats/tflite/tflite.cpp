#include "formats/tflite/tflite.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "formats/graph/converted_names.h"
#include "formats/graph/ops/op_context.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/reader/graph_draft.h"
#include "formats/system/text.h"
#include "formats/tflite/tflite_options.h"
#include "formats/tflite/tflite_tensors.h"

namespace tracescope::inline formats {
namespace {

// Positions of the fields in TensorFlow Lite's tables.
enum LiteModel { kLiteVersion, kLiteCodes, kLiteSubgraphs, kLiteDescription, kLiteBuffers };
enum LiteModelLater { kLiteMetadata = 6, kLiteSignatures };
enum LiteMetadata { kLiteMetadataName, kLiteMetadataBuffer };
enum LiteSubgraph { kLiteTensors, kLiteInputs, kLiteOutputs, kLiteOperators, kLiteSubgraphName };
enum LiteOperator { kLiteCodeIndex, kLiteOperands, kLiteResults, kLiteCustomOptions = 5, kLiteLargeOptionsSize = 10 };
enum LiteSignature { kLiteInputKeys, kLiteOutputKeys, kLiteSignatureName, kLiteSignatureSubgraph = 4 };
enum LiteKey { kLiteKeyName, kLiteKeyTensor };

/// More bytes than this are no mere settings of a custom op, and no text to show.
constexpr size_t kLongestSettings = 1024;

/// Of the ops that were fused into one, the one that multiplies tells the layer best.
std::string_view lite_node_name(std::string_view tensor_name, std::string_view op = "") {
  std::string_view work = op.find("CONV") != std::string_view::npos ? "conv" : "";
  if (op == "DEPTHWISE_CONV_2D") work = "depthwise";
  if (op == "FULLY_CONNECTED") work = "matmul";
  const std::string_view chosen = fused_op_name(tensor_name, work);
  return chosen.ends_with(":0") ? chosen.substr(0, chosen.size() - 2) : chosen;
}

/// Whether the op's rule gives that operand the role of a weight.
bool multiplies_with(std::string_view op, const Attrs& options, size_t operand_count, size_t position) {
  const OpTraits& traits = op_traits(op, Dialect::kTfLite);
  if (!multiplies(traits.op_class) || traits.rule == nullptr) return false;
  OpContext context(op, options, TensorFacts(operand_count, {.is_weight = true}), {});
  traits.rule(context);
  return std::ranges::count(context.meaning.operands, position, &OpMeaning::Operand::input) > 0;
}

void add_quantisation(const std::vector<FlatTable>& tensors, const std::vector<int32_t>& indices,
                      std::vector<ServingSignature::Tensor>& listed) {
  for (size_t position = 0; position < indices.size(); ++position) {
    const FlatTable quantisation = tensors[indices[position]].table(kLiteQuantisation);
    listed[position].scales = quantisation.numbers<float>(kLiteScales);
    if (!listed[position].scales.empty()) listed[position].zero_points = quantisation.numbers<int64_t>(kLiteZeroPoints);
  }
}

class LiteReader {
 public:
  LiteReader(const Bytes& content, GraphFile& file)
      : flat_(content.view()),
        model_(flat_, flat_.root()),
        subgraphs_(model_.tables(kLiteSubgraphs)),
        buffers_(content, model_.tables(kLiteBuffers)),
        translation_{file, Dialect::kTfLite} {
    for (const FlatTable& code : model_.tables(kLiteCodes)) codes_.push_back(tflite_op_code(code));
  }

  void run() {
    if (subgraphs_.empty()) throw FormatError("it holds no subgraph");
    describe_file();
    find_variables();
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
    bool is_ranked = predates_ranks(tensors);
    bool initialises = false;  ///< It runs once, to fill variables and tables.
  };

  /// What all subgraphs together tell of one variable.
  struct Variable {
    ForeignTensor value;
    bool is_parameter = false;  ///< Some subgraph reads it and leaves it as it is.
  };

  void describe_file() {
    GraphFile& file = translation_.file;
    file.properties.emplace_back("format version", std::to_string(model_.number<uint32_t>(kLiteVersion)));
    if (const std::string_view text = model_.text(kLiteDescription); !text.empty())
      file.properties.emplace_back("description", text);
    for (const FlatTable& entry : model_.tables(kLiteMetadata)) {
      const std::string_view name = entry.text(kLiteMetadataName);
      const std::string_view bytes = buffers_.bytes(entry.number<uint32_t>(kLiteMetadataBuffer));
      // The converter pads a version with zeros.
      const std::string_view text = bytes.substr(0, kLongestSettings).substr(0, bytes.find('\0'));
      const bool is_text = bytes.size() <= kLongestSettings && printable(text) == text &&
                           bytes.find_first_not_of('\0', text.size()) == std::string_view::npos;
      if (name == "min_runtime_version" && is_text) {
        if (!text.empty()) file.properties.emplace_back("minimum runtime version", text);
      } else {
        file.metadata.emplace_back(name, is_text ? std::string(text) : counted(std::ssize(bytes), "byte"));
      }
    }
  }

  const LiteCode& code_of(const FlatTable& op) const {
    return item_at(codes_, op.number<uint32_t>(kLiteCodeIndex), "operator code");
  }

  static std::string variable_name(const Attrs& options) {
    const auto* container = options.find_as<std::string>("container");
    const auto* name = options.find_as<std::string>("shared_name");
    return (container != nullptr && !container->empty() ? *container + "/" : "") + (name != nullptr ? *name : "");
  }

  /// Each subgraph has handles of its own, which name the variable that they share.
  void find_variables() {
    if (std::ranges::count(codes_, "VAR_HANDLE", &LiteCode::name) == 0) return;
    for (const FlatTable& subgraph : subgraphs_) {
      const std::vector<FlatTable> tensors = subgraph.tables(kLiteTensors);
      const bool may_initialise = subgraph.numbers<int32_t>(kLiteOutputs).empty();
      std::map<int32_t, Variable*> by_handle;
      std::set<Variable*> read;
      std::set<Variable*> assigned;
      for (const FlatTable& op : subgraph.tables(kLiteOperators)) {
        const std::string& type = code_of(op).name;
        const std::vector<int32_t> operands = op.numbers<int32_t>(kLiteOperands);
        const std::vector<int32_t> results = op.numbers<int32_t>(kLiteResults);
        if (type == "VAR_HANDLE" && !results.empty())
          by_handle[results[0]] = &variables_[variable_name(tflite_options(op))];
        if (operands.empty() || !by_handle.contains(operands[0])) continue;
        Variable* variable = by_handle[operands[0]];
        if (type == "READ_VARIABLE" && !results.empty()) {
          read.insert(variable);
          if (!variable->value.read) variable->value.type = lite_type(item_at(tensors, results[0], "tensor"), false);
        } else if (type == "ASSIGN_VARIABLE" && operands.size() == 2) {
          assigned.insert(variable);
          Attrs ignored;
          ForeignTensor value = buffers_.tensor(tensors, operands[1], ignored);
          if (value.read && may_initialise) variable->value = std::move(value);
        }
      }
      for (Variable* variable : read) variable->is_parameter |= !assigned.contains(variable);
    }
  }

  std::string subgraph_name(int64_t index) const {
    const std::string_view name = subgraphs_[index].text(kLiteSubgraphName);
    return name.empty() ? fmt::format("subgraph_{}", index) : std::string(name);
  }

  void add_graph(int64_t index, const FlatTable& signature, std::string_view name) {
    functions_.clear();
    translation_.library.clear();
    counted_buffers_.clear();
    declared_variables_.clear();
    has_open_input_ = false;
    StoredGraph& graph = translate(index, &signature, 0).finish_graph(name.empty() ? "main" : name);
    const std::vector<FlatTable> tensors = subgraphs_[index].tables(kLiteTensors);
    add_quantisation(tensors, subgraphs_[index].numbers<int32_t>(kLiteInputs), graph.signatures[0].inputs);
    add_quantisation(tensors, subgraphs_[index].numbers<int32_t>(kLiteOutputs), graph.signatures[0].outputs);
  }

  FunctionName function_of(int64_t index, int depth, bool initialises) {
    if (!functions_.contains(index)) {
      GraphDraft draft = translate(index, nullptr, depth, initialises);
      functions_[index] = draft.finish_function(subgraph_name(index));
    }
    return functions_[index];
  }

  /// Where an input's size is open, a stored 1 may stand for any size, so the ops' rules have to tell.
  TensorType computed_type(const FlatTable& tensor, const Body& body) const {
    TensorType type = lite_type(tensor, body.is_ranked);
    if (!has_open_input_ || type.shape.rank() <= 0) return type;
    Dims dims = type.shape.dims();
    std::ranges::replace(dims, 1, kNone);
    return {type.dtype, dims};
  }

  /// `signature` is null for a function.
  GraphDraft translate(int64_t index, const FlatTable* signature, int depth, bool initialises = false) {
    if (depth > kDeepestNesting)
      throw FormatError(fmt::format("its subgraphs nest more than {} deep", kDeepestNesting));
    const FlatTable& subgraph = item_at(subgraphs_, index, "subgraph");
    translated_.insert(index);
    Body body{GraphDraft(translation_), subgraph.tables(kLiteTensors)};
    body.initialises = initialises;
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
      const TensorType type = signature != nullptr ? lite_type(tensor, body.is_ranked) : computed_type(tensor, body);
      has_open_input_ |= signature != nullptr && !type.shape.is_fully_defined();
      Attrs attrs;
      attrs.set(kTensorNamesAttr, std::vector{std::string(tensor.text(kLiteName))});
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

  /// A tensor that no op has made is stored, or is the state of a recurrent op.
  Endpoint value_of(int64_t index, Body& body, bool is_weight = false) {
    if (const auto known = body.values.find(index); known != body.values.end()) return known->second;
    Attrs attrs;
    ForeignTensor stored = buffers_.tensor(body.tensors, index, attrs);
    const FlatTable& tensor = body.tensors[index];
    attrs.set(kTensorNamesAttr, std::vector{std::string(tensor.text(kLiteName))});
    const std::string_view name = lite_node_name(tensor.text(kLiteName));
    const bool holds_reals = stored.is_quantised() || dtype_name(stored.type.dtype).find("float") != std::string::npos;
    const bool is_learnt = is_weight || (holds_reals && stored.type.shape.rank() > 0);
    if (!is_learnt || !stored.read || body.initialises)
      return body.values[index] = body.draft.add_constant(name, std::move(stored), attrs);
    const bool is_first = counted_buffers_.insert(tensor.number<uint32_t>(kLiteBuffer)).second;
    return body.values[index] = body.draft.add_weight(name, std::move(stored), is_first ? kWeightOp : kStateOp, attrs);
  }

  Attrs with_bodies(const Attrs& options, int depth) {
    Attrs attrs;
    for (const auto& [name, value] : options.entries()) {
      const auto* index = std::get_if<int64_t>(&value);
      if (index == nullptr || !name.ends_with("subgraph_index")) {
        attrs.set(name, value);
        continue;
      }
      std::string role = name.substr(0, name.find('_'));
      if (role == "then" || role == "else") role += "_branch";
      if (role == "decomposition") role = kCalledFunctionAttr;
      attrs.set(role, function_of(*index, depth + 1, role == "init"));
    }
    return attrs;
  }

  /// Notes in `attrs` those that are left out.
  std::vector<Endpoint> operands_of(const FlatTable& op, std::string_view name, Body& body, Attrs& attrs) {
    const LiteCode& code = code_of(op);
    const std::vector<int32_t> operands = op.numbers<int32_t>(kLiteOperands);
    // A compiler for an accelerator packs the weights with its program, into the op's options or an operand of bytes.
    const bool is_opaque = code.is_custom && !code.name.starts_with("Flex");
    bool hides_weights = is_opaque && (op.bytes(kLiteCustomOptions).size() > kLongestSettings ||
                                       op.number<uint64_t>(kLiteLargeOptionsSize) > kLongestSettings);
    std::vector<Endpoint> inputs;
    Dims absent;
    for (size_t position = 0; position < operands.size(); ++position) {
      if (operands[position] < 0) {
        absent.push_back(static_cast<int64_t>(position));
        continue;
      }
      bool is_weight = false;
      if (!body.values.contains(operands[position])) {
        const FlatTable& tensor = item_at(body.tensors, operands[position], "tensor");
        const auto [dtype, shape] = lite_type(tensor, true);
        const bool is_blob = is_opaque &&
                             (dtype == DType::kUInt8 || dtype == DType::kInt8 || dtype == DType::kString) &&
                             tensor.table(kLiteQuantisation).numbers<float>(kLiteScales).empty() &&
                             !buffers_.bytes(tensor.number<uint32_t>(kLiteBuffer)).empty();
        hides_weights |= is_blob;
        constexpr size_t kMostOperandsWithRoles = 48;
        is_weight = (!is_floating(dtype) || shape.rank() == 0) && operands.size() <= kMostOperandsWithRoles &&
                    multiplies_with(code.name, attrs, operands.size(), position);
      }
      inputs.push_back(value_of(operands[position], body, is_weight));
    }
    if (!absent.empty()) attrs.set(kAbsentInputsAttr, std::move(absent));
    if (hides_weights) inputs.push_back(body.draft.add_weight(fmt::format("{}/packed_weights", name), {}));
    if (code.name == "VAR_HANDLE" && !body.initialises && declared_variables_.insert(variable_name(attrs)).second) {
      const Variable& variable = variables_[variable_name(attrs)];
      inputs.push_back(
          body.draft.add_weight(variable_name(attrs), variable.value, variable.is_parameter ? kWeightOp : kStateOp));
    }
    return inputs;
  }

  void add_operator(const FlatTable& op, Body& body, int depth) {
    const std::string& type = code_of(op).name;
    Attrs attrs = with_bodies(tflite_options(op), depth);
    if (code_of(op).is_custom) attrs.set(kCustomAttr, true);
    const std::vector<int32_t> results = op.numbers<int32_t>(kLiteResults);
    std::vector<TensorType> outputs;
    std::vector<std::string> tensor_names;
    for (size_t port = 0; port < results.size(); ++port) {
      const FlatTable& tensor = item_at(body.tensors, results[port], "tensor");
      outputs.push_back(type == "READ_VARIABLE" ? lite_type(tensor, body.is_ranked) : computed_type(tensor, body));
      tensor_names.emplace_back(tensor.text(kLiteName));
      note_quantisation(tensor, port == 0 ? "output_" : fmt::format("output_{}_", port), attrs);
    }
    std::string name(results.empty() ? "" : lite_node_name(tensor_names[0], type));
    // An output's tensor is named after the call that returned it, which says nothing of this op.
    if (name.starts_with("StatefulPartitionedCall") || name.starts_with("PartitionedCall") ||
        name.starts_with("Identity"))
      name = name.find('/') == std::string::npos ? lowercased(type) : name;
    // The variable itself is to have the plain name.
    if (type == "VAR_HANDLE") name = variable_name(attrs) + "/handle";
    std::vector<Endpoint> inputs = operands_of(op, name, body, attrs);
    if (!results.empty()) attrs.set(kTensorNamesAttr, std::move(tensor_names));
    const NodeId node = body.draft.add_op(name, type, std::move(inputs), std::move(outputs), std::move(attrs));
    for (int32_t port = 0; port < std::ssize(results); ++port) body.values[results[port]] = {node, port};
  }

  FlatFile flat_;
  FlatTable model_;
  std::vector<FlatTable> subgraphs_;
  LiteBuffers buffers_;
  std::vector<LiteCode> codes_;
  Translation translation_;
  std::map<std::string, Variable> variables_;
  std::set<int64_t> translated_;
  // These are of the graph in hand.
  std::map<int64_t, FunctionName> functions_;
  std::set<uint32_t> counted_buffers_;
  std::set<std::string> declared_variables_;
  bool has_open_input_ = false;
};

}  // namespace

void read_tflite(const InputFile& input, GraphFile& file) {
  try {
    LiteReader(input.content(), file).run();
  } catch (const FormatError& error) {
    throw FormatError(std::string("this TensorFlow Lite model cannot be read: ") + error.what());
  }
}

}  // namespace tracescope::inline formats
