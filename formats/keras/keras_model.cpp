#include "formats/keras/keras_model.h"

#include <fmt/format.h>

#include "formats/graph/ops/op_table.h"
#include "formats/keras/keras_wiring.h"
#include "formats/reader/graph_draft.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/trace/model_notes.h"

namespace tracescope::inline formats {
namespace {

constexpr size_t kLongestKerasSetting = 200;

using Endpoints = std::vector<Endpoint>;

/// Of a dtype or a policy. A mixed policy computes in the narrow type.
DType keras_dtype(const KerasJson& config) {
  const KerasJson& policy = json_member(config, "dtype");
  const std::string name =
      json_string(policy.is_object() ? json_member(json_member(policy, "config"), "name") : policy);
  return dtype_from_name(name.substr(name.starts_with("mixed_") ? 6 : 0)).value_or(DType::kFloat32);
}

bool holds_floats(DType dtype) { return dtype_name(dtype).find("float") != std::string_view::npos; }

bool is_frozen(const KerasJson& layer) { return json_member(json_member(layer, "config"), "trainable") == false; }

void add_recorded(TensorType& type, const TensorType& recorded) {
  type.shape = type.shape.merged_with(recorded.shape).value_or(recorded.shape);
  if (recorded.dtype != DType::kInvalid) type.dtype = recorded.dtype;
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
    const bool has_graph = !keras_layers_of(model).empty();
    if (has_graph) {
      is_keras_2_ = std::ranges::none_of(keras_layers_of(model), [](const KerasJson& layer) {
        const KerasJson& config = json_member(layer, "config");
        return config.contains("batch_shape") || keras_class(json_member(config, "dtype")).ends_with("DTypePolicy");
      });
      weights_.share_out(model);
      add_model(model, {"", {}, lets_train(model), 0});
    }
    add_keras_properties(model, translation_.file);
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

  Endpoint add_input(const std::string& name, const KerasJson& config) {
    const Shape shape =
        json_shape(json_member(config, config.contains("batch_shape") ? "batch_shape" : "batch_input_shape"));
    return draft_.add_input(scopes_.take(name), name, {keras_dtype(config), shape}, "InputLayer");
  }

  /// One call of a model.
  struct Level {
    std::string scope;
    Endpoints given;  ///< For each input of a nested model. It is kNoNode where there is nothing.
    bool is_trainable = true;
    int depth = 0;
    std::vector<TensorType> recorded{};  ///< What the model around it says of its outputs.
  };

  /// Keras records a tensor's type where it is used, which for a nested model's output is outside that model.
  static std::vector<TensorType> recorded_outputs(const KerasWiring& wiring, size_t call, const Level& level) {
    std::vector<TensorType> recorded = wiring.calls[call].recorded;
    for (size_t index = 0; index < std::min(wiring.outputs.size(), level.recorded.size()); ++index) {
      const KerasWiring::Source& output = wiring.outputs[index];
      if (output.call != call || !level.recorded[index].shape.has_rank()) continue;
      recorded.resize(std::max<size_t>(recorded.size(), output.port + 1));
      add_recorded(recorded[output.port], level.recorded[index]);
    }
    return recorded;
  }

  Endpoints add_model(const KerasJson& model, const Level& level) {
    const KerasWiring& wiring = wiring_of(model);
    std::vector<Endpoints> results(wiring.calls.size());
    const auto value_of = [&](const KerasWiring::Source& source) {
      const Endpoints& made = results[source.call];
      if (made.empty()) throw FormatError("its layers feed each other in a circle");
      const Endpoint value = source.port < std::ssize(made) ? made[source.port] : Endpoint{made[0].node, source.port};
      add_recorded(draft_.type_of(value), source.recorded);
      return value;
    };
    for (size_t index = 0; index < wiring.inputs.size(); ++index) {
      const KerasWiring::Call& call = wiring.calls[wiring.inputs[index].call];
      const KerasJson& config = json_member(*call.layer, "config");
      const bool is_given = index < level.given.size() && level.given[index].node != kNoNode;
      results[wiring.inputs[index].call] = {is_given ? level.given[index] : add_input(level.scope + call.name, config)};
    }
    for (const size_t index : wiring.order) {
      const KerasWiring::Call& call = wiring.calls[index];
      if (!results[index].empty()) continue;
      if (keras_class(*call.layer) == "InputLayer") {
        results[index] = {add_input(level.scope + call.name, json_member(*call.layer, "config"))};
        continue;
      }
      Endpoints inputs;
      for (const KerasWiring::Source& source : call.inputs) inputs.push_back(value_of(source));
      const KerasJson* inner = keras_model_in(*call.layer);
      const std::string scope = add_scope(level.scope, call.name, *call.layer, inner != nullptr);
      const std::vector<TensorType> recorded = recorded_outputs(wiring, index, level);
      results[index] = inner != nullptr ? add_nested(call, recorded, *inner, level, scope, inputs)
                                        : add_call(call, recorded, level, scope, std::move(inputs));
    }
    Endpoints outputs;
    for (const KerasWiring::Source& output : wiring.outputs) {
      outputs.push_back(value_of(output));
      if (level.depth == 0) draft_.add_output(wiring.calls[output.call].name, outputs.back());
    }
    return outputs;
  }

  const KerasWiring& wiring_of(const KerasJson& model) { return wirings_.try_emplace(&model, model).first->second; }

  /// Keras 3 trains a layer whose own setting says so, even in a frozen model.
  bool lets_train(const KerasJson& model) const { return !is_keras_2_ || !is_frozen(model); }

  Endpoints add_nested(const KerasWiring::Call& call, const std::vector<TensorType>& recorded, const KerasJson& model,
                       const Level& outer, const std::string& scope, const Endpoints& inputs) {
    Level level{scope + "/", {}, outer.is_trainable && lets_train(*call.layer) && lets_train(model), outer.depth + 1};
    for (const int64_t index : wiring_of(model).inputs_among(call.description))
      level.given.push_back(index >= 0 && index < std::ssize(inputs) ? inputs[index] : Endpoint{kNoNode});
    if (&model == call.layer) level.recorded = recorded;
    if (&model == call.layer || inputs.empty()) return add_model(model, level);
    const auto add_step = [&](const char* step, Endpoints operands) {
      KerasJson description = {{"config", {{step, true}}}, {"tensors", operands.size()}};
      const TensorFacts outputs = run_rule("TimeDistributed", description, operands).outputs;
      const std::string own =
          add_scope(level.scope, std::string(step) + "_steps", {{"class_name", "TimeDistributed"}}, false);
      return add_op(own, "TimeDistributed", description, std::move(operands), outputs, {})[0];
    };
    for (Endpoint& given : level.given) given = given.node == kNoNode ? given : add_step("folds", {given});
    Endpoints outputs = add_model(model, level);
    for (Endpoint& output : outputs) output = add_step("unfolds", {output, inputs[0]});
    return outputs;
  }

  struct Implied {
    TensorFacts outputs{1};
    KerasWeightList weights;
  };

  /// Which weights a layer has, and what they are called, follows from its settings and its inputs' shapes.
  Implied run_rule(const std::string& op, const KerasJson& description, const Endpoints& inputs) {
    TensorFacts facts;
    for (const Endpoint input : inputs) {
      facts.push_back({draft_.type_of(input)});
      const auto known = integers_.find({input.node, input.port});
      if (known != integers_.end()) facts.back().integers = known->second;
    }
    const Attrs none;
    OpContext context(op, none, std::move(facts), {});
    Implied implied;
    try {
      KerasCall call(context, description, implied.weights);
      call.run(op);
      implied.outputs = std::move(call.outputs);
    } catch (const FormatError&) {
      // The analysis runs the rule again, and reports that.
      implied.weights.is_complete = false;
    }
    return implied;
  }

  Endpoints add_op(const std::string& scope, const std::string& op, const KerasJson& description, Endpoints inputs,
                   const TensorFacts& outputs, Attrs attrs) {
    attrs.set(kKerasCallAttr, description.dump(-1, ' ', false, KerasJson::error_handler_t::replace));
    std::vector<TensorType> types;
    for (const TensorFact& output : outputs) types.push_back(output.type);
    const NodeId node = draft_.add_op(scope + "/" + op, op, std::move(inputs), std::move(types), std::move(attrs));
    Endpoints made;
    for (int32_t port = 0; port < std::ssize(outputs); ++port) {
      made.push_back({node, port});
      if (const auto& integers = outputs[port].integers) integers_[{node, port}] = *integers;
    }
    return made;
  }

  struct AddedWeights {
    Endpoints nodes;
    bool are_as_implied = false;
  };

  /// A shared layer has them once.
  const AddedWeights& weights_of(const KerasJson& layer, const KerasWeightList& implied, const std::string& scope,
                                 bool may_train) {
    const KerasJson& owner = implied.known.empty() && implied.is_complete ? layer : weights_.owner_of(layer);
    const auto [known, is_new] = weights_by_layer_.try_emplace(&owner);
    if (!is_new) return known->second;
    KerasWeights::OfLayer found = weights_.take(owner, implied);
    for (KerasWeights::Named& weight : found.weights) {
      Attrs attrs;
      if (!may_train || weight.is_trainable)
        attrs.set(kTrainableAttr, may_train && weight.is_trainable.value_or(false));
      known->second.nodes.push_back(
          draft_.add_weight(scope + "/" + weight.name, std::move(weight.tensor), kWeightOp, std::move(attrs)));
    }
    known->second.are_as_implied = found.are_as_implied;
    return known->second;
  }

  Endpoints add_call(const KerasWiring::Call& call, const std::vector<TensorType>& recorded, const Level& level,
                     const std::string& scope, Endpoints inputs) {
    const KerasJson& layer = *call.layer;
    std::string op = keras_class(layer);
    const bool is_custom = is_custom_layer(layer) || find_keras_row(op, call.is_operation) == nullptr;
    // The op table must not take it for Keras's class of that name.
    if (is_custom && op_traits(op, Dialect::kKeras).is_listed) op.insert(0, "Custom>");
    KerasJson description = call.description;
    description["tensors"] = inputs.size();
    if (is_custom) description.erase("config");
    if (is_keras_2_) description["keras_2"] = true;
    Implied implied = run_rule(op, description, inputs);
    if (call.is_operation && !is_custom) implied.weights = {};
    TensorFacts& outputs = implied.outputs;
    if (!outputs[0].type.shape.has_rank() && !recorded.empty()) {
      for (const TensorType& type : recorded) description["recorded"].push_back(type.shape.dims());
      for (const Endpoint input : inputs) description["built_for"].push_back(draft_.type_of(input).shape.dims());
    }
    outputs.resize(std::max(outputs.size(), recorded.size()));
    const DType policy = keras_dtype(json_member(layer, "config"));
    for (size_t port = 0; port < outputs.size(); ++port) {
      TensorType& type = outputs[port].type;
      if (!call.is_operation && holds_floats(type.dtype) && holds_floats(policy)) type.dtype = policy;
      if (port < recorded.size()) add_recorded(type, recorded[port]);
    }
    Attrs attrs;
    for (const auto& [key, value] : notes_->layers.back().settings) {
      if (!key.starts_with('_')) attrs.set(key, value);
    }
    add_other_settings(call, attrs);
    if (is_custom) attrs.set(kCustomAttr, true);
    const AddedWeights& weights = weights_of(layer, implied.weights, scope, level.is_trainable && !is_frozen(layer));
    if (weights.are_as_implied) description["weighted"] = true;
    inputs.insert(inputs.end(), weights.nodes.begin(), weights.nodes.end());
    return add_op(scope, op, description, std::move(inputs), outputs, std::move(attrs));
  }

  void add_group(const std::string& group, const std::vector<KerasWeights::Named>& weights) {
    const std::string scope = add_scope("", group, {}, false);
    std::vector<Endpoint> inputs;
    inputs.reserve(weights.size());
    for (const auto& weight : weights) inputs.push_back(draft_.add_weight(scope + "/" + weight.name, weight.tensor));
    draft_.add_op(scope + "/Layer", "Layer", std::move(inputs), {});
  }

  Translation translation_;
  GraphDraft draft_;
  KerasWeights weights_;
  UniqueNames scopes_;
  std::shared_ptr<ModelNotes> notes_ = std::make_shared<ModelNotes>();
  bool is_keras_2_ = false;
  std::map<const KerasJson*, KerasWiring> wirings_;
  std::map<const KerasJson*, AddedWeights> weights_by_layer_;
  std::map<std::pair<NodeId, int32_t>, Dims> integers_;  ///< The values of the small integer tensors.
};

}  // namespace

void add_keras_properties(const KerasJson& object, GraphFile& file) {
  for (const auto& [key, name] : {std::pair("keras_version", "Keras version"), std::pair("date_saved", "date saved"),
                                  std::pair("backend", "backend")}) {
    std::string value = json_string(json_member(object, key));
    std::ranges::replace(value, '@', ' ');
    const auto known = std::ranges::find(file.properties, name, &std::pair<std::string, std::string>::first);
    if (!value.empty() && known == file.properties.end()) file.properties.emplace_back(name, std::move(value));
  }
}

StoredGraph& add_keras_model(std::string_view description, KerasWeights weights, GraphFile& file) {
  KerasJson model = description.empty() ? KerasJson() : parse_keras_json(description);
  weights.restore_names(model);
  return KerasTranslator(std::move(weights), file).run(model);
}

}  // namespace tracescope::inline formats
