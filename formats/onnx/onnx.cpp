#include "formats/onnx/onnx.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "formats/graph/converted_names.h"
#include "formats/graph/ops/onnx_rules.h"
#include "formats/graph/scope_names.h"
#include "formats/onnx/onnx_messages.h"
#include "formats/onnx/onnx_names.h"
#include "formats/onnx/onnx_uses.h"
#include "formats/reader/graph_draft.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

/// A node's metadata are kept as attributes, with this before their keys.
constexpr std::string_view kOnnxMetadataPrefix = "_metadata.";

/// One graph, subgraph or call while it is translated.
struct OnnxScope {
  GraphDraft draft;
  int depth = 0;
  const std::vector<OnnxAttribute>* callers_attributes = nullptr;
  std::unordered_map<std::string_view, Endpoint> values{};  ///< With no node for a parameter that is left out.
  std::unordered_map<std::string_view, const OnnxValue*> declared{};
};

bool is_standard_domain(std::string_view domain) { return domain.empty() || domain.starts_with("ai.onnx."); }

/// The op table has the standard ops and onnxruntime's. Any other that has the name of one gets its domain before it.
std::string onnx_op_type(const OnnxNode& node, bool is_call) {
  const bool is_tabled =
      !is_call && (is_standard_domain(node.domain) ||
                   is_one_of(node.domain, {"com.microsoft", "com.microsoft.nchwc", "com.ms.internal.nhwc"}));
  if (is_tabled || !op_traits(node.op, Dialect::kOnnx).is_listed) return std::string(node.op);
  return fmt::format("{}::{}", node.domain, node.op);
}

/// Every name that the graph or one inside it reads, in order.
void collect_reads(const OnnxGraph& graph, int depth, std::vector<std::string_view>& names) {
  require_shallow_onnx(depth);
  for (const OnnxNode& node : graph.nodes) {
    names.insert(names.end(), node.inputs.begin(), node.inputs.end());
    for (const OnnxAttribute& attribute : node.attributes) {
      if (attribute.graph) collect_reads(OnnxGraph::read_graph(*attribute.graph), depth + 1, names);
    }
  }
  for (const OnnxValue& output : graph.outputs) names.push_back(output.name);
}

class OnnxReader {
 public:
  OnnxReader(const InputFile& input, GraphFile& file) : input_(input), translation_{file, Dialect::kOnnx} {}

  void run() {
    OnnxModel model(input_.bytes());
    opset_ = model.opset;
    translation_.file.properties = std::move(model.properties);
    translation_.file.metadata.assign(model.metadata.begin(), model.metadata.end());
    for (const OnnxGraph& function : model.functions)
      functions_.emplace(std::tuple(function.domain, function.name, function.overload), &function);
    const OnnxGraph graph = OnnxGraph::read_graph(model.graph);
    OnnxScope scope{GraphDraft(translation_)};
    add_inputs(graph, scope);
    OnnxNames names = name_onnx_nodes(graph);
    add_body(graph, scope, names.of_node);
    if (translation_.node_count == 0) throw FormatError("its graph is empty");
    auto notes = std::make_shared<ModelNotes>();
    notes->layers = std::move(names.layers);
    scope.draft.finish_graph("main").notes = std::move(notes);
    if (!missing_.empty()) {
      translation_.file.warnings.push_back(fmt::format("it reads {} that nothing before makes, such as '{}'",
                                                       counted(std::ssize(missing_), "value"), printable(missing_[0])));
    }
  }

 private:
  /// Old files list their weights among the inputs too.
  void add_inputs(const OnnxGraph& graph, OnnxScope& scope) {
    std::set<std::string_view> stored;
    for (const std::string_view tensor : graph.initializers) stored.insert(onnx_tensor_name(tensor));
    for (const OnnxValue& input : graph.inputs) {
      if (stored.contains(input.name)) continue;
      Attrs attrs;
      if (!std::ranges::all_of(input.size_names, &std::string_view::empty)) {
        std::vector<std::string> names(input.size_names.begin(), input.size_names.end());
        attrs.set(onnx_rules::kSizeNamesAttr, names);
        // The names that converters make up tell which sizes are equal, but say nothing to a reader.
        std::ranges::replace_if(
            names, [](const std::string& name) { return name.starts_with("unk__"); }, std::string());
        if (!std::ranges::all_of(names, &std::string::empty)) attrs.set("dimensions", std::move(names));
      }
      attrs.set(kTensorNamesAttr, std::vector{std::string(input.name)});
      scope.values[input.name] = scope.draft.add_input(input.name, input.name, input.type, kInputOp, attrs);
    }
  }

  ForeignTensor tensor_in(std::string_view message) const {
    return onnx_tensor(input_.content().slice(message), *data_files_);
  }

  Endpoint value_of(std::string_view name, OnnxScope& scope) {
    const auto [found, is_missing] = scope.values.try_emplace(name);
    if (is_missing) {
      missing_.push_back(name);
      found->second = scope.draft.add_weight(name, {}, kStateOp);
    }
    return found->second;
  }

  /// `new_names` are as in OnnxNames.
  void add_body(const OnnxGraph& graph, OnnxScope& scope, const std::vector<std::string>& new_names = {}) {
    for (const auto* values : {&graph.declared, &graph.outputs}) {
      for (const OnnxValue& value : *values) {
        if (value.type != TensorType()) scope.declared[value.name] = &value;
      }
    }
    // A weight's scale may be stored after it.
    std::unordered_map<std::string_view, ForeignTensor> stored;
    for (const std::string_view tensor : graph.initializers) stored[onnx_tensor_name(tensor)] = tensor_in(tensor);
    for (const OnnxValue& sparse : graph.sparse_initializers) stored[sparse.name] = {sparse.type};
    for (const OnnxNode& node : graph.nodes) {
      if (auto tensor = constant_of(node, scope)) stored[node.outputs[0]] = std::move(*tensor);
    }
    const OnnxUses uses = stored.empty() ? OnnxUses({}, 0) : OnnxUses(graph, scope.depth);
    const auto stored_named = [&](std::string_view name) {
      return stored.contains(name) ? stored.at(name) : ForeignTensor();
    };
    const auto add_stored = [&](std::string_view name, std::string_view node_name, Attrs attrs) {
      ForeignTensor tensor = uses.with_quantisation(name, stored.at(name), stored_named);
      attrs.set(kTensorNamesAttr, std::vector{std::string(name)});
      scope.values[name] = uses.is_parameter(name, stored.at(name).type)
                               ? scope.draft.add_weight(node_name, std::move(tensor), kWeightOp, std::move(attrs))
                               : scope.draft.add_constant(node_name, std::move(tensor), std::move(attrs));
    };
    for (const std::string_view tensor : graph.initializers)
      add_stored(onnx_tensor_name(tensor), onnx_tensor_name(tensor), {});
    for (const OnnxValue& sparse : graph.sparse_initializers) add_stored(sparse.name, sparse.name, {});
    for (size_t index = 0; index < graph.nodes.size(); ++index) {
      const OnnxNode& node = graph.nodes[index];
      if (node.op == "Constant" && node.outputs.size() == 1 && stored.contains(node.outputs[0]))
        add_stored(node.outputs[0], own_onnx_name(node), Attrs().set(kOwnOpAttr, std::string(node.op)));
      else
        add_node(node, index < new_names.size() ? new_names[index] : std::string_view(), scope);
    }
    for (const OnnxValue& output : graph.outputs) {
      const Endpoint value = value_of(output.name, scope);
      scope.draft.add_output(output.name, value.node != kNoNode ? value : stand_in(scope));
    }
  }

  static Endpoint stand_in(OnnxScope& scope) {
    const Attrs value = Attrs().set("value", StoredTensor(Array::scalar(std::string("none"))));
    return {scope.draft.add_op("left_out", "Const", {}, {{DType::kString, Shape()}}, value)};
  }

  /// With those that stand for the caller's replaced by them.
  static std::vector<OnnxAttribute> attributes_of(const OnnxNode& node, const OnnxScope& scope) {
    std::vector<OnnxAttribute> attributes;
    for (const OnnxAttribute& own : node.attributes) {
      if (own.refers_to.empty()) attributes.push_back(own);
      if (own.refers_to.empty() || scope.callers_attributes == nullptr) continue;
      const auto given = std::ranges::find(*scope.callers_attributes, own.refers_to, &OnnxAttribute::name);
      if (given != scope.callers_attributes->end()) attributes.emplace_back(*given).name = own.name;
    }
    return attributes;
  }

  /// A subgraph reads outer values by name, and a function cannot. So they become further inputs of the op and
  /// further parameters of each of its bodies.
  void add_subgraphs(const std::vector<OnnxAttribute>& attributes, OnnxScope& outer, std::vector<Endpoint>& inputs,
                     Attrs& attrs) {
    std::vector<std::pair<std::string_view, OnnxGraph>> bodies;
    std::vector<std::string_view> captured;
    for (const OnnxAttribute& attribute : attributes) {
      if (!attribute.graph) continue;
      bodies.emplace_back(attribute.name, OnnxGraph::read_graph(*attribute.graph));
      collect_reads(bodies.back().second, outer.depth + 1, captured);
    }
    if (bodies.empty()) return;
    std::set<std::string_view> seen;
    std::erase_if(captured, [&](std::string_view name) {
      return !outer.values.contains(name) || outer.values.at(name).node == kNoNode || !seen.insert(name).second;
    });
    for (const auto& [role, body] : bodies) {
      OnnxScope scope{GraphDraft(translation_), outer.depth + 1, outer.callers_attributes};
      for (const OnnxValue& input : body.inputs)
        scope.values[input.name] = scope.draft.add_parameter(input.name, input.type);
      for (const std::string_view name : captured)
        scope.values.try_emplace(name, scope.draft.add_parameter(name, outer.draft.type_of(outer.values.at(name))));
      add_body(body, scope);
      attrs.set(role, scope.draft.finish_function(body.name.empty() ? role : body.name));
    }
    for (const std::string_view name : captured) inputs.push_back(outer.values.at(name));
    attrs.set(onnx_rules::kCapturedCountAttr, std::ssize(captured)).set(onnx_rules::kOpsetAttr, opset_);
  }

  /// Each call gets a body of its own, since its shapes and attributes are its own.
  FunctionName add_called_body(const OnnxGraph& function, std::vector<OnnxAttribute> attributes, OnnxScope& outer,
                               const std::vector<Endpoint>& inputs) {
    require_shallow_onnx(outer.depth + 1);
    attributes.insert(attributes.end(), function.default_attributes.begin(), function.default_attributes.end());
    OnnxScope scope{GraphDraft(translation_), outer.depth + 1, &attributes};
    for (size_t index = 0; index < function.inputs.size(); ++index) {
      const std::string_view name = function.inputs[index].name;
      const bool is_given = index < inputs.size() && inputs[index].node != kNoNode;
      scope.values[name] = is_given ? scope.draft.add_parameter(name, outer.draft.type_of(inputs[index])) : Endpoint();
    }
    add_body(function, scope);
    return scope.draft.finish_function(function.name);
  }

  std::optional<ForeignTensor> constant_of(const OnnxNode& node, const OnnxScope& scope) const {
    if (node.op != "Constant" || !node.domain.empty() || node.outputs.size() != 1) return std::nullopt;
    const std::vector<OnnxAttribute> attributes = attributes_of(node, scope);
    if (attributes.size() != 1) return std::nullopt;
    const OnnxAttribute& attribute = attributes[0];
    if (!attribute.tensor.empty()) return tensor_in(attribute.tensor);
    Array value;
    if (const auto* one = std::get_if<int64_t>(&attribute.value)) value = Array::scalar(*one);
    if (const auto* one = std::get_if<float>(&attribute.value)) value = Array::scalar(*one);
    if (const auto* many = std::get_if<Dims>(&attribute.value)) value = Array::of(*many);
    if (const auto* many = std::get_if<std::vector<float>>(&attribute.value)) value = Array::of(*many);
    return value.has_value() ? std::optional(ForeignTensor{value.type(), [value] { return value; }}) : std::nullopt;
  }

  Attrs plain_attrs(const OnnxNode& node, const std::vector<OnnxAttribute>& attributes) const {
    Attrs attrs;
    for (const OnnxAttribute& attribute : attributes) {
      if (attribute.graph || attribute.name.starts_with('_')) continue;
      attrs.set(attribute.name, attribute.value);
      if (attribute.tensor.empty()) continue;
      const ForeignTensor tensor = tensor_in(attribute.tensor);
      const bool is_shown =
          tensor.type.shape.element_count() <= kLongestFollowedList && tensor.type.dtype != DType::kInvalid;
      attrs.set(attribute.name, is_shown ? AttrValue(StoredTensor(tensor.read()))
                                         : tensor.type.to_string() + " in " + fingerprint(attribute.tensor));
    }
    if (!node.domain.empty()) attrs.set("domain", std::string(node.domain));
    if (!node.overload.empty()) attrs.set("overload", std::string(node.overload));
    for (const auto& [key, value] : node.metadata) {
      // A stack trace is long, and holds the paths of its author's machine.
      if (!key.ends_with("stack_trace")) attrs.set(std::string(kOnnxMetadataPrefix).append(key), std::string(value));
    }
    return attrs;
  }

  /// Also gives the op the names of those tensors and of their symbolic sizes.
  static std::vector<TensorType> declared_outputs(const OnnxNode& node, const OnnxScope& scope, Attrs& attrs) {
    std::vector<TensorType> types;
    std::vector<std::string> size_names;
    for (const std::string_view output : node.outputs) {
      const auto declared = scope.declared.find(output);
      types.push_back(declared != scope.declared.end() ? declared->second->type : TensorType());
      if (declared != scope.declared.end())
        size_names.insert(size_names.end(), declared->second->size_names.begin(), declared->second->size_names.end());
    }
    if (!size_names.empty()) attrs.set(onnx_rules::kSizeNamesAttr, std::move(size_names));
    attrs.set(kTensorNamesAttr, std::vector<std::string>(node.outputs.begin(), node.outputs.end()));
    return types;
  }

  void add_node(const OnnxNode& node, std::string_view new_name, OnnxScope& scope) {
    const std::vector<OnnxAttribute> attributes = attributes_of(node, scope);
    std::vector<Endpoint> inputs;
    Dims absent;
    for (const std::string_view name : node.inputs) {
      inputs.push_back(name.empty() ? Endpoint() : value_of(name, scope));
      // A loop's inputs must stay in step with its body's parameters.
      if (inputs.back().node == kNoNode && node.op == "Loop") inputs.back() = stand_in(scope);
      if (inputs.back().node == kNoNode) absent.push_back(std::ssize(inputs) - 1);
    }
    Attrs attrs = plain_attrs(node, attributes);
    if (is_one_of(node.op, {"Softmax", "LogSoftmax", "Hardmax"})) attrs.set(onnx_rules::kOpsetAttr, opset_);
    if (!absent.empty()) attrs.set(kAbsentInputsAttr, std::move(absent));
    const auto function = functions_.find({node.domain, node.op, node.overload});
    const bool is_call = function != functions_.end();
    if (is_call)
      attrs.set(kCalledFunctionAttr, add_called_body(*function->second, attributes, scope, inputs));
    else
      add_subgraphs(attributes, scope, inputs, attrs);
    if (!is_call && !is_standard_domain(node.domain)) attrs.set(kCustomAttr, true);
    std::erase_if(inputs, [](Endpoint input) { return input.node == kNoNode; });
    std::vector<TensorType> outputs = declared_outputs(node, scope, attrs);
    if (!new_name.empty() && !node.name.empty()) attrs.set(kOwnNameAttr, std::string(node.name));
    const std::string_view name = new_name.empty() ? own_onnx_name(node) : new_name;
    const NodeId id =
        scope.draft.add_op(name, onnx_op_type(node, is_call), std::move(inputs), std::move(outputs), std::move(attrs));
    for (int32_t port = 0; port < std::ssize(node.outputs); ++port) {
      if (!node.outputs[port].empty()) scope.values[node.outputs[port]] = {id, port};
    }
  }

  const InputFile& input_;
  std::shared_ptr<OnnxDataFiles> data_files_ = std::make_shared<OnnxDataFiles>(input_.path());
  Translation translation_;
  /// By domain, name and overload.
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const OnnxGraph*> functions_;
  int64_t opset_ = 0;
  std::vector<std::string_view> missing_;
};

}  // namespace

void read_onnx(const InputFile& input, GraphFile& file) {
  try {
    OnnxReader(input, file).run();
  } catch (const FormatError& error) {
    throw FormatError(std::string("this ONNX model cannot be read: ") + error.what());
  }
}

}  // namespace tracescope::inline formats
