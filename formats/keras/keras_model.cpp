#include "formats/keras/keras_model.h"

#include <fmt/format.h>

#include "formats/keras/keras_layers.h"
#include "formats/keras/keras_wiring.h"
#include "formats/reader/graph_draft.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/trace/model_notes.h"

namespace tracescope {
namespace {

constexpr size_t kLongestKerasSetting = 200;

/// Of a dtype or a policy. A mixed policy computes in the narrow type.
DType keras_dtype(const KerasJson& config) {
  const KerasJson& policy = json_member(config, "dtype");
  const std::string name =
      json_string(policy.is_object() ? json_member(json_member(policy, "config"), "name") : policy);
  return dtype_from_name(name.substr(name.starts_with("mixed_") ? 6 : 0)).value_or(DType::kFloat32);
}

Shape declared_input_shape(const KerasJson& config) {
  return json_shape(json_member(config, config.contains("batch_shape") ? "batch_shape" : "batch_input_shape"));
}

/// The notes have only a layer's plain settings, shortened. Its op has the rest too, so that a diff sees them.
void add_other_settings(const KerasWiring::Call& call, Attrs& attrs) {
  const auto add = [&](const std::string& key, const KerasJson& value) {
    const std::string text = keras_value_text(key, value);
    const std::string* const shown = attrs.find_as<std::string>(key);
    const bool is_long = text.size() > kLongestKerasSetting;
    if (text.empty() || key.starts_with('_') || (shown != nullptr && !is_long && !value.is_object())) return;
    attrs.set(shown != nullptr ? key + "_in_full" : key,
              is_long ? shortened(text, kLongestKerasSetting) + ", " + fingerprint(text) : text);
  };
  const KerasJson& config = json_member(*call.layer, "config");
  for (auto entry = config.begin(); config.is_object() && entry != config.end(); ++entry) add(entry.key(), *entry);
  if (call.arguments != nullptr) add("call_arguments", *call.arguments);
}

class KerasTranslator {
 public:
  KerasTranslator(KerasWeights weights, GraphFile& file)
      : translation_{file, Dialect::kKeras}, draft_(translation_), weights_(std::move(weights)) {}

  StoredGraph& run(const KerasJson& model) {
    const bool has_graph = !KerasWiring::layers_of(model).empty();
    if (has_graph) add_model(model, {}, "", {}, 0);
    const auto rest = weights_.take_rest();
    for (const auto& [group, weights] : rest) add_group(group, weights);
    if (!has_graph && rest.empty()) {
      throw FormatError(model.is_null() ? "it holds neither a Keras model nor weights"
                                        : "it describes no Keras layers. A subclassed model has them only in its code; "
                                          "call model.export('folder'), and open that folder");
    }
    std::vector<std::string>& warnings = translation_.file.warnings;
    if (!has_graph) {
      warnings.push_back(fmt::format("{}, so only its weights are shown, by their groups. For the graph, open {}",
                                     model.is_null() ? "it holds no model" : "the model is subclassed",
                                     model.is_null() ? "what model.save writes" : "what model.export writes"));
    } else if (!rest.empty()) {
      warnings.push_back(fmt::format("the weights of '{}' belong to no layer that it describes, and are drawn apart",
                                     printable(rest.begin()->first)));
    }
    StoredGraph& graph = draft_.finish_graph("main");
    graph.notes = notes_;
    return graph;
  }

 private:
  /// Each call has a scope of its own, and the note gives it the layer's name.
  std::string add_scope(const std::string& outer, const std::string& name, const KerasJson& layer, bool is_model) {
    std::string own = name;
    std::ranges::replace(own, '/', '.');
    std::ranges::replace(own, '^', '.');
    std::string scope = scopes_.take(outer + own);
    auto settings = keras_settings(json_member(layer, "config"));
    // A wrapper is told best by the layer in it.
    const KerasJson& inner = json_member(json_member(layer, "config"), "layer");
    if (inner.is_object()) settings.emplace_back("layer", keras_class(inner));
    for (auto& setting : keras_settings(json_member(inner, "config"))) settings.push_back(std::move(setting));
    for (auto& setting : settings) setting.second = shortened(setting.second, kLongestKerasSetting);
    notes_->layers.push_back({scope, name, keras_class(layer), std::move(settings), {}, is_model});
    return scope;
  }

  Endpoint add_input(const std::string& name, const KerasJson& config, const Shape& shape) {
    return draft_.add_input(scopes_.take(name), name, {keras_dtype(config), shape}, "InputLayer");
  }

  /// `given` is what a nested model is called with.
  std::vector<Endpoint> add_model(const KerasJson& model, const KerasPlace& place, const std::string& scope,
                                  const std::vector<Endpoint>& given, int depth) {
    if (depth > kDeepestNesting) throw FormatError(fmt::format("its models nest more than {} deep", kDeepestNesting));
    const KerasWiring wiring(model);
    std::vector<std::vector<Endpoint>> results(wiring.calls.size());
    std::vector<std::vector<Endpoint>> passed(wiring.calls.size());
    for (size_t index = 0; index < std::min(given.size(), wiring.inputs.size()); ++index)
      passed[wiring.inputs[index].call] = {given[index]};
    const auto value_of = [&](const KerasWiring::Source& source) {
      const std::vector<Endpoint>& made = results[source.call];
      if (made.empty()) throw FormatError("its layers feed each other in a circle");
      // A custom layer has as many outputs as are used.
      const Endpoint value = source.port < std::ssize(made) ? made[source.port] : Endpoint{made[0].node, source.port};
      TensorType& type = draft_.type_of(value);
      type.shape = type.shape.merged_with(source.recorded.shape).value_or(source.recorded.shape);
      if (source.recorded.dtype != DType::kInvalid) type.dtype = source.recorded.dtype;
      return value;
    };
    for (const size_t index : wiring.order) {
      const KerasWiring::Call& call = wiring.calls[index];
      const KerasJson& config = json_member(*call.layer, "config");
      std::vector<Endpoint> inputs = passed[index];
      for (const KerasWiring::Source& source : call.inputs) inputs.push_back(value_of(source));
      if (keras_class(*call.layer) == "InputLayer") {
        results[index] = {inputs.empty() ? add_input(scope + call.name, config, declared_input_shape(config))
                                         : inputs[0]};
        continue;
      }
      // A Sequential need not have an input layer.
      if (inputs.empty() && index == 0) {
        const Shape declared = declared_input_shape(config);
        const Shape built_for = json_shape(json_member(json_member(model, "config"), "build_input_shape"));
        inputs = {add_input(scope + call.name + "_input", config, declared.has_rank() ? declared : built_for)};
      }
      const KerasPlace inner{place.by_class + "layers/" + call.group + "/", depth == 0 ? call.name : place.outermost,
                             call.name, depth > 0};
      const bool is_model = !KerasWiring::layers_of(*call.layer).empty();
      const std::string own_scope = add_scope(scope, call.name, *call.layer, is_model);
      results[index] = is_model ? add_model(*call.layer, inner, own_scope + "/", inputs, depth + 1)
                                : add_call(call, inner, own_scope, inputs);
    }
    std::vector<Endpoint> outputs;
    for (const KerasWiring::Source& output : wiring.outputs) {
      outputs.push_back(value_of(output));
      if (depth == 0) draft_.add_output(wiring.calls[output.call].name, outputs.back());
    }
    return outputs;
  }

  /// From the file, or where there is none, as the layer's settings imply them. A shared layer has them once.
  const std::vector<Endpoint>& weights_of(const KerasCall& call, const KerasPlace& place, const std::string& scope) {
    const auto [known, is_new] = weights_by_place_.try_emplace(place.by_class);
    if (!is_new) return known->second;
    std::vector<KerasWeights::Named> stored = weights_.take(place);
    const auto expected = call.weights.value_or(decltype(call.weights)::value_type{{"weights", Shape::unknown()}});
    for (size_t index = 0; !weights_.has_file() && index < expected.size(); ++index)
      stored.push_back({expected[index].first, {{DType::kFloat32, expected[index].second}}});
    // An `.h5` file lists them by name.
    std::ranges::stable_sort(stored, {}, [&](const KerasWeights::Named& weight) {
      return std::ranges::find(expected, weight.name, &std::pair<std::string, Shape>::first);
    });
    for (size_t index = 0; index < stored.size(); ++index) {
      std::string& name = stored[index].name;
      const bool is_numbered =
          !name.empty() && name.find_first_not_of("0123456789", name.rfind('/') + 1) == std::string::npos;
      if (is_numbered && call.weights && stored.size() == expected.size()) name = expected[index].first;
      if (name.ends_with("dense/0") || name.ends_with("dense/1"))
        name.replace(name.size() - 1, 1, name.back() == '0' ? "kernel" : "bias");
      known->second.push_back(draft_.add_weight(scope + "/" + name, stored[index].tensor));
    }
    return known->second;
  }

  std::vector<Endpoint> add_call(const KerasWiring::Call& wired, const KerasPlace& place, const std::string& scope,
                                 std::vector<Endpoint> inputs) {
    const KerasJson& layer = *wired.layer;
    std::vector<Shape> shapes;
    shapes.reserve(inputs.size());
    for (const Endpoint input : inputs) shapes.push_back(draft_.type_of(input).shape);
    const std::string type = keras_class(layer);
    KerasCall call = infer_keras_call(layer, shapes);
    // An op between layers, as in `x * 2`, has no weights, and only a product has multiply-adds.
    const bool is_op = type == "TFOpLambda" || type == "SlicingOpLambda" || type == "TensorFlowOpLayer" ||
                       json_string(json_member(layer, "module")).starts_with("keras.src.ops");
    if (is_op) {
      const std::string what =
          lowercased(type + json_string(json_member(json_member(layer, "config"), "function")) + place.name);
      const auto names = [&](std::string_view word) { return what.find(word) != std::string::npos; };
      const bool multiplies = std::ranges::any_of(std::array{"matmul", "dot", "einsum", "conv"}, names);
      call = {{Shape::unknown()}, decltype(call.weights)::value_type(), multiplies ? kProductsWithoutRule : 0};
    }
    // A layer casts floats to its own dtype, and hands integers on unless it has weights.
    const DType given = inputs.empty() ? DType::kInvalid : draft_.type_of(inputs[0]).dtype;
    DType dtype = is_integer(given) && !call.gives_floats ? given : keras_dtype(json_member(layer, "config"));
    if (!call.outputs[0].has_rank()) dtype = DType::kInvalid;
    std::vector<TensorType> types;
    types.reserve(call.outputs.size());
    for (const Shape& shape : call.outputs) types.push_back({dtype, shape});
    Attrs attrs;
    for (const auto& [key, value] : notes_->layers.back().settings) {
      if (!key.starts_with('_')) attrs.set(key, value);
    }
    add_other_settings(wired, attrs);
    if (call.multiply_adds != 0) attrs.set(kMultiplyAddsAttr, call.multiply_adds);
    const std::vector<Endpoint>& weights = weights_of(call, place, scope);
    inputs.insert(inputs.end(), weights.begin(), weights.end());
    const NodeId node = draft_.add_op(scope + "/" + type, type, std::move(inputs), std::move(types), std::move(attrs));
    std::vector<Endpoint> outputs;
    outputs.reserve(call.outputs.size());
    for (int32_t port = 0; port < std::ssize(call.outputs); ++port) outputs.push_back({node, port});
    return outputs;
  }

  void add_group(const std::string& group, const std::vector<KerasWeights::Named>& weights) {
    const std::string scope = add_scope("", group, {}, false);
    std::vector<Endpoint> inputs;
    inputs.reserve(weights.size());
    for (const auto& [name, tensor] : weights) inputs.push_back(draft_.add_weight(scope + "/" + name, tensor));
    draft_.add_op(scope + "/Layer", "Layer", std::move(inputs), {},
                  Attrs().set(kMultiplyAddsAttr, kProductsWithoutRule));
  }

  Translation translation_;
  GraphDraft draft_;
  KerasWeights weights_;
  UniqueNames scopes_;
  std::shared_ptr<ModelNotes> notes_ = std::make_shared<ModelNotes>();
  std::map<std::string, std::vector<Endpoint>> weights_by_place_;
};

}  // namespace

StoredGraph& add_keras_model(std::string_view description, KerasWeights weights, GraphFile& file) {
  return KerasTranslator(std::move(weights), file)
      .run(description.empty() ? KerasJson() : parse_keras_json(description));
}

}  // namespace tracescope
