#include "formats/onnx/onnx.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "formats/onnx/onnx_messages.h"
#include "formats/onnx/onnx_shapes.h"
#include "formats/reader/graph_draft.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/wire/wire.h"

namespace tracescope {
namespace {

constexpr uint32_t kOnnxModelGraph = 7;
constexpr uint32_t kOnnxModelFunction = 25;

// Shapes are worked out at two batch sizes, and a size that differs between them is shown as open. That follows the
// batch through any arithmetic on shapes, with no algebra of symbols. The second has many divisors.
constexpr std::array<int64_t, 2> kTriedBatches = {1, 840};
using OnnxFacts = std::array<OnnxFact, kTriedBatches.size()>;

struct OnnxTensor {
  Endpoint endpoint;
  OnnxFacts facts;

  TensorType type() const { return {facts[0].type.dtype, facts[0].type.shape.relaxed_with(facts[1].type.shape)}; }
};

/// One graph, subgraph or call while it is translated.
struct OnnxScope {
  GraphDraft draft;
  int depth = 0;
  const std::vector<OnnxAttribute>* callers_attributes = nullptr;
  std::unordered_map<std::string_view, OnnxTensor> values{};
  std::unordered_map<std::string_view, const OnnxValue*> declared{};
};

void require_shallow(int depth) {
  if (depth > kDeepestNesting)
    throw FormatError(fmt::format("its subgraphs and functions nest more than {} deep", kDeepestNesting));
}

/// Every name that the graph or one inside it reads, in order.
void collect_reads(const OnnxGraph& graph, int depth, std::vector<std::string_view>& names) {
  require_shallow(depth);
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
    std::string_view main;
    for (WireReader reader(input_.bytes()); const auto field = reader.next();) {
      if (field->holds_bytes(kOnnxModelGraph)) main = field->bytes;
      if (!field->holds_bytes(kOnnxModelFunction)) continue;
      OnnxGraph function = OnnxGraph::read_function(field->bytes);
      const std::pair key(function.domain, function.name);
      functions_.emplace(key, std::move(function));
    }
    const OnnxGraph graph = OnnxGraph::read_graph(main);
    OnnxScope scope{GraphDraft(translation_)};
    add_inputs(graph, scope);
    add_body(graph, scope);
    if (translation_.node_count == 0) throw FormatError("its graph is empty");
    scope.draft.finish_graph("main");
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
      Dims dims = input.type.shape.dims();
      if (!std::ranges::all_of(input.size_names, &std::string_view::empty))
        attrs.set("dimensions", std::vector<std::string>(input.size_names.begin(), input.size_names.end()));
      OnnxTensor& tensor = scope.values[input.name];
      tensor.endpoint = scope.draft.add_input(input.name, input.name, input.type, kInputOp, attrs);
      const bool has_batch = !dims.empty() && dims[0] == kNone;
      if (has_batch && !input.size_names[0].empty()) batch_names_.insert(input.size_names[0]);
      for (size_t trial = 0; trial < kTriedBatches.size(); ++trial) {
        if (has_batch) dims[0] = kTriedBatches[trial];
        tensor.facts[trial].type = {input.type.dtype, has_batch ? Shape(dims) : input.type.shape};
      }
    }
  }

  /// What the file declares goes before what was inferred.
  void add_declared(const OnnxValue& declared, OnnxFacts& facts) const {
    for (size_t trial = 0; trial < facts.size(); ++trial) {
      TensorType& type = facts[trial].type;
      if (declared.type.dtype != DType::kInvalid) type.dtype = declared.type.dtype;
      if (!declared.type.shape.has_rank()) continue;
      Dims dims = declared.type.shape.dims();
      for (size_t axis = 0; axis < dims.size(); ++axis) {
        if (batch_names_.contains(declared.size_names[axis])) dims[axis] = kTriedBatches[trial];
      }
      type.shape = type.shape.merged_with(dims).value_or(dims);
    }
  }

  void add_stored(std::string_view value_name, std::string_view node_name, const ForeignTensor& tensor,
                  OnnxScope& scope, const Attrs& attrs = {}) {
    OnnxFact fact{tensor.type};
    if (tensor.type.shape.rank() <= 1 && tensor.type.shape.element_count() <= kLongestFollowedList) {
      try {
        if (is_integer(tensor.type.dtype)) fact.integers = tensor.read().to_integers();
        const Array floats = tensor.type.dtype == DType::kFloat32 ? tensor.read() : Array::of(std::vector<float>());
        fact.floats.assign(floats.elements<float>().begin(), floats.elements<float>().end());
      } catch (const std::runtime_error&) {
        // It costs only the shapes that depend on it.
      }
    }
    scope.values[value_name] = {scope.draft.add_tensor(node_name, tensor, attrs), {fact, fact}};
  }

  ForeignTensor tensor_in(std::string_view message) const {
    return onnx_tensor(input_.content().slice(message), *data_files_);
  }

  const OnnxTensor& value_of(std::string_view name, OnnxScope& scope) {
    const auto [found, is_missing] = scope.values.try_emplace(name);
    if (is_missing) {
      missing_.push_back(name);
      found->second.endpoint = scope.draft.add_weight(name, {}, kStateOp);
    }
    return found->second;
  }

  std::vector<OnnxTensor> add_body(const OnnxGraph& graph, OnnxScope& scope) {
    for (const auto* values : {&graph.declared, &graph.outputs}) {
      for (const OnnxValue& value : *values) {
        if (value.type != TensorType()) scope.declared[value.name] = &value;
      }
    }
    for (const std::string_view tensor : graph.initializers)
      add_stored(onnx_tensor_name(tensor), onnx_tensor_name(tensor), tensor_in(tensor), scope);
    for (const OnnxNode& node : graph.nodes) add_node(node, scope);
    std::vector<OnnxTensor> results;
    for (const OnnxValue& output : graph.outputs) {
      results.push_back(value_of(output.name, scope));
      scope.draft.add_output(output.name, results.back().endpoint);
    }
    return results;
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
  /// further parameters of each of its bodies. Returns what the last body gives, relaxed with what the others do.
  std::vector<OnnxTensor> add_subgraphs(const OnnxNode& node, const std::vector<OnnxAttribute>& attributes,
                                        OnnxScope& outer, std::vector<OnnxTensor>& inputs, Attrs& attrs) {
    std::vector<std::pair<std::string_view, OnnxGraph>> bodies;
    std::vector<std::string_view> captured;
    for (const OnnxAttribute& attribute : attributes) {
      if (!attribute.graph) continue;
      bodies.emplace_back(attribute.name, OnnxGraph::read_graph(*attribute.graph));
      collect_reads(bodies.back().second, outer.depth + 1, captured);
    }
    std::set<std::string_view> seen;
    std::erase_if(captured,
                  [&](std::string_view name) { return !outer.values.contains(name) || !seen.insert(name).second; });
    std::vector<OnnxTensor> results;
    for (const auto& [role, body] : bodies) {
      OnnxScope scope{GraphDraft(translation_), outer.depth + 1, outer.callers_attributes};
      for (const OnnxValue& input : body.inputs) {
        OnnxTensor& parameter = scope.values[input.name];
        add_declared(input, parameter.facts);
        parameter.endpoint = scope.draft.add_parameter(input.name, parameter.type());
      }
      for (const std::string_view name : captured) {
        OnnxTensor parameter = outer.values.at(name);
        parameter.endpoint = scope.draft.add_parameter(name, parameter.type());
        scope.values.try_emplace(name, parameter);
      }
      std::vector<OnnxTensor> own = add_body(body, scope);
      for (size_t index = 0; index < std::min(own.size(), results.size()); ++index) {
        for (size_t trial = 0; trial < kTriedBatches.size(); ++trial) {
          const TensorType type = own[index].facts[trial].type;
          own[index].facts[trial] = {{type.dtype, type.shape.relaxed_with(results[index].facts[trial].type.shape)}};
        }
      }
      results = std::move(own);
      attrs.set(role, scope.draft.finish_function(body.name.empty() ? role : body.name));
    }
    for (const std::string_view name : captured) inputs.push_back(outer.values.at(name));
    // A loop's values may change their shapes from round to round.
    return node.op == "If" ? results : std::vector<OnnxTensor>();
  }

  /// Each call gets a body of its own, since its shapes and attributes are its own.
  std::vector<OnnxTensor> add_call(const OnnxGraph& function, std::vector<OnnxAttribute> attributes, int depth,
                                   const std::vector<OnnxTensor>& inputs, Attrs& attrs) {
    require_shallow(depth);
    attributes.insert(attributes.end(), function.default_attributes.begin(), function.default_attributes.end());
    OnnxScope scope{GraphDraft(translation_), depth, &attributes};
    for (size_t index = 0; index < function.inputs.size(); ++index) {
      OnnxTensor parameter = index < inputs.size() ? inputs[index] : left_out();
      if (parameter.facts[0].is_given)
        parameter.endpoint = scope.draft.add_parameter(function.inputs[index].name, parameter.type());
      scope.values[function.inputs[index].name] = parameter;
    }
    std::vector<OnnxTensor> results = add_body(function, scope);
    attrs.set(kCalledFunctionAttr, scope.draft.finish_function(function.name));
    return results;
  }

  static OnnxTensor left_out() { return {{}, {OnnxFact{.is_given = false}, OnnxFact{.is_given = false}}}; }

  std::optional<ForeignTensor> constant_of(const OnnxAttribute& attribute) const {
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
    if (!node.domain.empty()) attrs.set("domain", std::string(node.domain));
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
    return attrs;
  }

  static std::vector<OnnxTensor> infer(const OnnxNode& node, const std::vector<OnnxTensor>& inputs, Attrs& attrs) {
    std::vector<OnnxTensor> results(node.outputs.size());
    for (size_t trial = 0; trial < kTriedBatches.size(); ++trial) {
      std::vector<OnnxFact> facts;
      facts.reserve(inputs.size());
      for (const OnnxTensor& input : inputs) facts.push_back(input.facts[trial]);
      OnnxOutcome outcome = infer_onnx(node.op, facts, attrs, results.size());
      if (trial == 0 && outcome.multiply_adds != 0) attrs.set(kMultiplyAddsAttr, outcome.multiply_adds);
      for (size_t port = 0; port < results.size(); ++port)
        results[port].facts[trial] = std::move(outcome.outputs[port]);
    }
    return results;
  }

  void add_node(const OnnxNode& node, OnnxScope& scope) {
    const std::vector<OnnxAttribute> attributes = attributes_of(node, scope);
    if (node.op == "Constant" && attributes.size() == 1 && node.outputs.size() == 1) {
      if (const auto tensor = constant_of(attributes[0])) {
        return add_stored(node.outputs[0], node.name.empty() ? node.outputs[0] : node.name, *tensor, scope,
                          Attrs().set(kOwnOpAttr, std::string(node.op)));
      }
    }
    std::vector<OnnxTensor> inputs;
    for (const std::string_view name : node.inputs) {
      // A loop's inputs must stay in step with its body's parameters.
      const bool needs_stand_in = name.empty() && node.op == "Loop";
      if (needs_stand_in) {
        const Attrs value = Attrs().set("value", StoredTensor(Array::scalar(std::string("none"))));
        inputs.push_back({{scope.draft.add_op("left_out", "Const", {}, {{DType::kString, Shape()}}, value)}, {}});
      } else {
        inputs.push_back(name.empty() ? left_out() : value_of(name, scope));
      }
    }
    Attrs attrs = plain_attrs(node, attributes);
    std::vector<OnnxTensor> results;
    if (const auto function = functions_.find({node.domain, node.op}); function != functions_.end()) {
      results = add_call(function->second, attributes, scope.depth + 1, inputs, attrs);
    } else if (std::ranges::any_of(attributes, [](const OnnxAttribute& each) { return each.graph.has_value(); })) {
      results = add_subgraphs(node, attributes, scope, inputs, attrs);
    } else {
      results = infer(node, inputs, attrs);
    }
    results.resize(node.outputs.size());
    std::vector<Endpoint> sources;
    for (const OnnxTensor& input : inputs) {
      if (input.endpoint.node != kNoNode) sources.push_back(input.endpoint);
    }
    const std::string_view name = node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
    const NodeId id = scope.draft.add_op(name, node.op, std::move(sources), {}, std::move(attrs));
    for (int32_t port = 0; port < std::ssize(results); ++port) {
      OnnxTensor& result = results[port];
      if (const auto declared = scope.declared.find(node.outputs[port]); declared != scope.declared.end())
        add_declared(*declared->second, result.facts);
      result.endpoint = {id, port};
      scope.draft.type_of(result.endpoint) = result.type();
      if (!node.outputs[port].empty()) scope.values[node.outputs[port]] = std::move(result);
    }
  }

  const InputFile& input_;
  std::shared_ptr<OnnxDataFiles> data_files_ = std::make_shared<OnnxDataFiles>(input_.path());
  Translation translation_;
  std::map<std::pair<std::string_view, std::string_view>, OnnxGraph> functions_;  ///< By domain and name.
  std::set<std::string_view> batch_names_;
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

}  // namespace tracescope
