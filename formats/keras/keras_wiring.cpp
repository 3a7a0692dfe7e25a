#include "formats/keras/keras_wiring.h"

#include <fmt/format.h>

#include <map>

#include "formats/graph/topological_order.h"
#include "formats/keras/keras_weights.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope {
namespace {

constexpr int64_t kMostLayerOutputs = 1024;

/// A tensor as a description names it.
struct KerasReference {
  std::string layer;
  int64_t call = 0;
  int64_t port = 0;
  TensorType recorded{};
};

/// All the tensors in a call's arguments, which may be nested in any way. Keras 2 writes one as a list of the layer,
/// the call and the port, which the call's keyword arguments may follow. Keras 3 wraps that list with the tensor's
/// type.
std::vector<KerasReference> references_in(const KerasJson& arguments) {
  std::vector<KerasReference> found;
  for (std::vector<const KerasJson*> waiting = {&arguments}; !waiting.empty();) {
    const KerasJson& value = *waiting.back();
    waiting.pop_back();
    const bool is_wrapped = json_string(json_member(value, "class_name")) == "__keras_tensor__";
    const KerasJson& config = json_member(value, "config");
    const KerasJson::array_t& items = json_items(is_wrapped ? json_member(config, "keras_history") : value);
    const bool is_tensor = items.size() >= 3 && items[0].is_string() && json_size(items[1]) >= 0 &&
                           json_size(items[2]) >= 0 && json_size(items[2]) < kMostLayerOutputs;
    if (is_tensor) {
      found.push_back({json_string(items[0]),
                       json_size(items[1]),
                       json_size(items[2]),
                       {dtype_from_name(json_string(json_member(config, "dtype"))).value_or(DType::kInvalid),
                        json_shape(json_member(config, "shape"))}});
    }
    for (auto inner = value.rbegin(); value.is_structured() && !is_wrapped && inner != value.rend(); ++inner)
      waiting.push_back(&*inner);
  }
  return found;
}

}  // namespace

const KerasJson::array_t& KerasWiring::layers_of(const KerasJson& model) {
  // Early versions give a Sequential's layers as its whole `config`.
  const KerasJson& config = json_member(model, "config");
  if (config.is_array()) return json_items(config);
  const bool has_graph =
      config.contains("output_layers") || config.contains("build_input_shape") || keras_class(model) == "Sequential";
  return json_items(json_member(config, has_graph ? "layers" : ""));
}

KerasWiring::KerasWiring(const KerasJson& model) {
  const KerasJson& config = json_member(model, "config");
  const bool is_chain = !config.contains("output_layers");
  std::map<std::string, int> class_counts;
  std::map<std::string, std::vector<size_t>> calls_by_layer;
  std::vector<std::vector<KerasReference>> references;
  for (const KerasJson& layer : layers_of(model)) {
    Call call{&layer, json_string(json_member(layer, "name")), keras_group_name(keras_class(layer))};
    if (call.name.empty()) call.name = json_string(json_member(json_member(layer, "config"), "name"));
    if (const int earlier = class_counts[call.group]++; earlier > 0) call.group += fmt::format("_{}", earlier);
    if (call.name.empty()) call.name = call.group;
    const KerasJson::array_t& inbound = json_items(json_member(layer, "inbound_nodes"));
    for (size_t index = 0; index < std::max<size_t>(is_chain ? 1 : inbound.size(), 1); ++index) {
      calls_by_layer[call.name].push_back(calls.size());
      references.push_back(is_chain || inbound.empty() ? std::vector<KerasReference>() : references_in(inbound[index]));
      if (is_chain && !calls.empty()) {
        const Shape built_for = json_shape(json_member(json_member(layer, "build_config"), "input_shape"));
        call.inputs = {{calls.size() - 1, 0, {DType::kInvalid, built_for}}};
      }
      if (!is_chain && !inbound.empty()) call.arguments = &inbound[index];
      calls.push_back(call);
    }
  }
  references.push_back(references_in(json_member(config, "input_layers")));
  references.push_back(references_in(json_member(config, "output_layers")));

  // Some versions count a nested model's own inner call as its first, so its calls here start at 1.
  std::map<std::string, int64_t> first_numbers;
  for (const auto& list : references) {
    for (const KerasReference& each : list) {
      int64_t& first = first_numbers.try_emplace(each.layer, 1).first->second;
      first = std::min(first, each.call);
    }
  }
  const auto resolve = [&](const std::vector<KerasReference>& list) {
    std::vector<Source> sources;
    for (const KerasReference& each : list) {
      const std::vector<size_t>& own = calls_by_layer[each.layer];
      const auto number = static_cast<size_t>(each.call - first_numbers[each.layer]);
      if (number >= own.size())
        throw FormatError(
            fmt::format("it uses a call of the layer '{}' that it does not describe", printable(each.layer)));
      sources.push_back({own[number], static_cast<int32_t>(each.port), each.recorded});
    }
    return sources;
  };
  for (size_t call = 0; !is_chain && call < calls.size(); ++call) calls[call].inputs = resolve(references[call]);
  inputs = is_chain ? std::vector<Source>{{0}} : resolve(references[calls.size()]);
  outputs = is_chain ? std::vector<Source>{{calls.size() - 1}} : resolve(references.back());

  const auto sorted = topological_order(
      static_cast<int32_t>(calls.size()), [&](int32_t call) { return std::span(calls[call].inputs); },
      [](const Source& source) { return static_cast<int32_t>(source.call); });
  order.assign(sorted.begin(), sorted.end());
}

}  // namespace tracescope
