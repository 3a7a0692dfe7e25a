#include "formats/keras/keras_wiring.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "formats/graph/topological_order.h"
#include "formats/keras/keras_arguments.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

std::string name_or_class(const KerasJson& layer) {
  const std::string name = keras_layer_name(layer);
  return name.empty() ? keras_group_name(keras_class(layer)) : name;
}

/// The tensors in an argument's description, in order, with kNone for anything else that takes a place.
void list_tensors(const KerasJson& argument, Dims& found) {
  const int64_t index = json_size(json_member(argument, "input"));
  if (index >= 0 || argument.is_primitive()) return found.push_back(index);
  for (const KerasJson& item : argument) list_tensors(item, found);
}

}  // namespace

const KerasJson::array_t& keras_layers_of(const KerasJson& model) {
  // Early versions give a Sequential's layers as its whole `config`.
  const KerasJson& config = json_member(model, "config");
  if (config.is_array()) return json_items(config);
  const bool has_graph = config.contains("output_layers") || config.contains("build_input_shape") ||
                         keras_class(model) == "Sequential" ||
                         (keras_class(model) == "Pipeline" && !is_custom_layer(model));
  return json_items(json_member(config, has_graph ? "layers" : ""));
}

const KerasJson* keras_model_in(const KerasJson& layer) {
  const bool wraps = keras_class(layer) == "TimeDistributed";
  const KerasJson& model = wraps ? json_member(json_member(layer, "config"), "layer") : layer;
  return keras_layers_of(model).empty() ? nullptr : &model;
}

std::string keras_layer_name(const KerasJson& layer) {
  const std::string name = json_string(json_member(layer, "name"));
  return name.empty() ? json_string(json_member(json_member(layer, "config"), "name")) : name;
}

KerasWiring::KerasWiring(const KerasJson& model)
    : input_structure_(&json_member(json_member(model, "config"), "input_layers")) {
  if (json_member(model, "config").contains("output_layers")) {
    wire_graph(model);
  } else {
    wire_chain(model);
  }
  for (const Call& call : calls) {
    for (const Source& source : call.inputs) {
      std::vector<TensorType>& recorded = calls[source.call].recorded;
      recorded.resize(std::max<size_t>(recorded.size(), source.port + 1));
      recorded[source.port] = source.recorded;
    }
  }
  const auto sorted = topological_order(
      static_cast<int32_t>(calls.size()), [&](int32_t call) { return std::span(calls[call].inputs); },
      [](const Source& source) { return static_cast<int32_t>(source.call); });
  order.assign(sorted.begin(), sorted.end());
}

void KerasWiring::wire_chain(const KerasJson& model) {
  const KerasJson& first = keras_layers_of(model).front();
  if (keras_class(first) != "InputLayer") {
    const KerasJson& config = json_member(first, "config");
    const KerasJson& declared = json_member(config, "batch_input_shape");
    const Shape shape =
        json_shape(declared.is_null() ? json_member(json_member(model, "config"), "build_input_shape") : declared);
    if (shape.has_rank()) implied_input_["config"]["batch_shape"] = shape.dims();
    implied_input_["config"]["dtype"] = json_string(json_member(config, "dtype"));
    calls.push_back({&implied_input_, name_or_class(first) + "_input"});
  }
  for (const KerasJson& layer : keras_layers_of(model)) {
    Call call{&layer, name_or_class(layer), read_keras_arguments(layer, {}).description};
    const Shape built_for = json_shape(json_member(json_member(layer, "build_config"), "input_shape"));
    if (!calls.empty()) call.inputs = {{calls.size() - 1, 0, {DType::kInvalid, built_for}}};
    calls.push_back(std::move(call));
  }
  inputs = {{0}};
  outputs = {{calls.size() - 1}};
}

void KerasWiring::wire_graph(const KerasJson& model) {
  std::map<std::string, std::vector<size_t>> calls_by_layer;
  std::vector<std::vector<KerasReference>> references;
  bool is_keras_3 = false;
  for (const KerasJson& layer : keras_layers_of(model)) {
    const KerasJson::array_t& inbound = json_items(json_member(layer, "inbound_nodes"));
    for (size_t index = 0; index < std::max<size_t>(inbound.size(), 1); ++index) {
      const KerasJson* arguments = inbound.empty() ? nullptr : &inbound[index];
      KerasArguments read = read_keras_arguments(layer, arguments != nullptr ? *arguments : json_member(layer, ""));
      is_keras_3 |= read.is_keras_3;
      calls_by_layer[name_or_class(layer)].push_back(calls.size());
      calls.push_back(
          {&layer, name_or_class(layer), std::move(read.description), read.is_operation, {}, {}, arguments});
      references.push_back(std::move(read.tensors));
    }
  }
  const auto ends = keras_references_in(json_member(json_member(model, "config"), "output_layers"));

  // Keras may count a nested model's own inner call as its first, so that its calls here start at 1. Keras 2 does so
  // everywhere, and every call is used, so the lowest number tells. Keras 3 does so only among the model's outputs, and
  // only for a Functional. A subclass of that shows only by a number that is too high.
  std::set<std::string> count_from_zero;
  for (size_t call = 0; !is_keras_3 && call < calls.size(); ++call) {
    for (const KerasReference& each : references[call]) {
      if (each.call == 0) count_from_zero.insert(each.layer);
    }
  }
  std::set<std::string> overshoot;
  for (const KerasReference& each : ends) {
    if (each.call == 0) count_from_zero.insert(each.layer);
    if (each.call == std::ssize(calls_by_layer[each.layer])) overshoot.insert(each.layer);
  }
  const auto resolve = [&](const std::vector<KerasReference>& list, bool may_count_from_one) {
    std::vector<Source> sources;
    for (const KerasReference& each : list) {
      const std::vector<size_t>& own = calls_by_layer[each.layer];
      const bool is_functional = !own.empty() && json_member(*calls[own[0]].layer, "config").contains("output_layers");
      const bool counts_from_one = may_count_from_one && !count_from_zero.contains(each.layer) &&
                                   (!is_keras_3 || is_functional || overshoot.contains(each.layer));
      const auto number = static_cast<size_t>(each.call - (counts_from_one ? 1 : 0));
      if (number >= own.size())
        throw FormatError(
            fmt::format("it uses a call of the layer '{}' that it does not describe", printable(each.layer)));
      sources.push_back({own[number], static_cast<int32_t>(each.port), each.recorded});
    }
    return sources;
  };
  for (size_t call = 0; call < calls.size(); ++call) calls[call].inputs = resolve(references[call], !is_keras_3);
  inputs = resolve(keras_references_in(*input_structure_), false);
  outputs = resolve(ends, true);
}

Dims KerasWiring::inputs_among(const KerasJson& description) const {
  const KerasJson::array_t& listed = json_items(json_member(description, "args"));
  const KerasJson& given = listed.empty() ? json_member(json_member(description, "config"), "inputs") : listed[0];
  std::vector<std::string> keys;
  if (input_structure_->is_object() && json_items(*input_structure_).empty()) {
    for (auto entry = input_structure_->begin(); entry != input_structure_->end(); ++entry) keys.push_back(entry.key());
  } else {
    for (const Source& input : inputs) keys.push_back(calls[input.call].name);
  }
  // A dict is matched by its keys, and may have more than the model takes.
  const bool is_dict = given.is_object() && json_size(json_member(given, "input")) < 0;
  Dims found;
  if (is_dict && std::ranges::any_of(keys, [&](const std::string& key) { return given.contains(key); })) {
    for (const std::string& key : keys) list_tensors(json_member(given, key), found);
  } else {
    list_tensors(given, found);
  }
  return found;
}

}  // namespace tracescope::inline formats
