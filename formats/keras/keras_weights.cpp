#include "formats/keras/keras_weights.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "formats/keras/keras_wiring.h"
#include "formats/reader/graph_draft.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

constexpr std::string_view kLegacyGroup = "model_weights/";
constexpr size_t kMostPartsSearched = 128;

/// Without what only says how it is stored.
std::string weight_label(std::string_view path) {
  std::string label;
  for (std::string_view part : split(path, '/')) {
    if (part.ends_with(":0")) part.remove_suffix(2);
    if (part.starts_with('_')) part.remove_prefix(1);
    if (part != "vars" && part != "layers" && part != "model_weights")
      label.append(label.empty() ? "" : "/").append(part);
  }
  return label;
}

/// A nested model keeps its own optimiser and metrics if it has been trained.
bool is_no_weight(std::string_view path) {
  if (path.starts_with("optimizer") || path.ends_with("/seed_generator_state") || path.ends_with("vars/idf_weights"))
    return true;
  if (path.starts_with(kLegacyGroup) || path.find("/vars/") == std::string_view::npos) return false;
  std::string_view before;
  for (const std::string_view part : split(path, '/')) {
    const bool trains = part.ends_with("optimizer") || part == "metrics" || part == "_metrics" ||
                        part == "_loss_tracker" || part.starts_with("_compile_");
    if (trains && before != "layers") return true;
    before = part;
  }
  return false;
}

/// Where each part of the path starts.
std::vector<size_t> part_starts(std::string_view path) {
  std::vector<size_t> starts = {0};
  for (size_t slash = path.find('/'); slash != std::string_view::npos && starts.size() < kMostPartsSearched;
       slash = path.find('/', slash + 1))
    starts.push_back(slash + 1);
  return starts;
}

std::string_view last_part(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// How sure it is that the dataset is that weight; 0 if it is not.
int likeness(const KerasWeight& weight, const std::string& label, const Shape& shape) {
  const int fits = weight.shape.accepts(shape) ? 1 : 0;
  if (weight.name.empty()) return label == weight.stored_as ? fits : 0;
  if (label == weight.stored_as) return 1000;
  if (last_part(label) != last_part(weight.name)) return 0;
  int score = 1 + fits;
  for (const std::string_view part : split(label, '/')) {
    for (const std::string& holder : weight.holders)
      score += part == holder ? 4 : (part.starts_with(holder + "_") ? 2 : 0);
  }
  return score;
}

}  // namespace

struct KerasWeights::Index {
  std::map<std::string, const KerasJson*, std::less<>> by_group;  ///< "layers/sequential/layers/dense_1/".
  /// By the name of each top-level layer, it or the members inside it by their names.
  std::map<std::string, std::multimap<std::string, const KerasJson*, std::less<>>, std::less<>> by_name;
  std::set<std::string, std::less<>> top_level_models;
  std::set<std::string_view> legacy_paths;
};

KerasWeights::KerasWeights(std::vector<std::pair<std::string, ForeignTensor>> datasets,
                           std::vector<std::string> layer_names)
    : datasets_(std::move(datasets)), layer_names_(std::move(layer_names)) {
  for (auto& dataset : datasets_) {
    // Keras on Windows, and Keras 2.12 to 2.15, spell a path otherwise.
    std::string path = dataset.first;
    std::ranges::replace(path, '\\', '/');
    dataset.first.clear();
    for (const std::string_view part : split(path, '/'))
      dataset.first.append(dataset.first.empty() ? "" : "/")
          .append(part == "_layer_checkpoint_dependencies" ? "layers" : part);
  }
  std::erase_if(datasets_, [](const auto& dataset) { return is_no_weight(dataset.first); });
  is_taken_.resize(datasets_.size());
}

void KerasWeights::restore_names(KerasJson& model) const {
  const size_t count = keras_layers_of(model).size();
  if (count == 0 || !json_member(json_member(model, "config"), "layers").is_array()) return;
  KerasJson& layers = model["config"]["layers"];
  const size_t unlisted = count > layer_names_.size() && keras_class(layers[0]) == "InputLayer" ? 1 : 0;
  if (layer_names_.size() + unlisted != count) return;
  for (size_t index = unlisted; index < count; ++index) {
    if (layers[index].is_object() && keras_layer_name(layers[index]).empty())
      layers[index]["name"] = layer_names_[index - unlisted];
  }
}

void KerasWeights::list_members(const KerasJson& model, const std::string& group, const std::string& outermost,
                                int depth, Index& index) {
  if (depth > kDeepestNesting) throw FormatError(fmt::format("its models nest more than {} deep", kDeepestNesting));
  std::map<std::string, int> class_counts;
  std::map<std::string, int> nameless_counts;
  for (const KerasJson& layer : keras_layers_of(model)) {
    if (keras_layer_name(layer).empty()) ++nameless_counts[keras_class(layer)];
  }
  for (const KerasJson& layer : keras_layers_of(model)) {
    if (json_string(json_member(layer, "module")).starts_with("keras.src.ops")) continue;
    std::string own = keras_group_name(keras_class(layer));
    if (const int earlier = class_counts[own]++; earlier > 0) own += fmt::format("_{}", earlier);
    own = fmt::format("{}layers/{}/", group, own);
    std::string name = keras_layer_name(layer);
    if (name.empty() && nameless_counts[keras_class(layer)] == 1) name = keras_group_name(keras_class(layer));
    const std::string& top = depth == 0 ? name : outermost;
    if (const KerasJson* inner = keras_model_in(layer)) {
      index.top_level_models.insert(top);
      list_members(*inner, inner == &layer ? own : own + "layer/", top, depth + 1, index);
      continue;
    }
    members_[&layer] = {name, keras_layer_name(model)};
    index.by_group.emplace(own, &layer);
    index.by_name[top].emplace(name, &layer);
  }
}

void KerasWeights::share_out(const KerasJson& model) {
  Index index;
  list_members(model, "", "", 0, index);
  for (const auto& dataset : datasets_) {
    if (!index.top_level_models.empty() && dataset.first.starts_with(kLegacyGroup))
      index.legacy_paths.insert(dataset.first);
  }
  for (size_t dataset = 0; dataset < datasets_.size(); ++dataset) {
    const std::string_view path = datasets_[dataset].first;
    if (path.starts_with(kLegacyGroup)) share_out_by_name(dataset, index);
    for (const size_t start : part_starts(path)) {
      const auto found = index.by_group.find(path.substr(0, start));
      if (found == index.by_group.end()) continue;
      Member& member = members_[found->second];
      if (member.datasets.empty()) stored_by_name_.emplace(member.name, found->second);
      member.datasets.emplace_back(weight_label(path.substr(start)), dataset);
      break;
    }
  }
}

/// The path is the top-level layer's name and then the weight's own, in which its layer's name stands at some depth. A
/// name may have slashes, so "stem/norm" wins over "stem".
void KerasWeights::share_out_by_name(size_t dataset, const Index& index) {
  std::string_view path = std::string_view(datasets_[dataset].first).substr(kLegacyGroup.size());
  std::vector<size_t> starts = part_starts(path);
  auto top = index.by_name.end();
  for (size_t end = starts.size(); --end > 0 && top == index.by_name.end();)
    top = index.by_name.find(path.substr(0, starts[end] - 1));
  if (top == index.by_name.end()) return;
  path.remove_prefix(top->first.size() + 1);
  starts = part_starts(path);
  // Keras 3 starts a weight's path with the Sequential that built it, also where another model stores it again.
  const std::string_view builder = path.substr(0, path.find('/'));
  if (builder != top->first && index.top_level_models.contains(builder) &&
      index.top_level_models.contains(top->first) &&
      index.legacy_paths.contains(fmt::format("{}{}/{}", kLegacyGroup, builder, path))) {
    is_taken_[dataset] = true;
    return;
  }
  const auto give = [&](const KerasJson* layer, size_t start) {
    if (builder == top->first && members_[layer].datasets.empty() && index.top_level_models.contains(builder))
      stored_by_name_.emplace(members_[layer].name, layer);
    members_[layer].datasets.emplace_back(weight_label(path.substr(start)), dataset);
  };
  for (size_t first = 0; first < starts.size(); ++first) {
    for (size_t end = starts.size(); --end > first;) {
      const auto [begin, stop] = top->second.equal_range(path.substr(starts[first], starts[end] - 1 - starts[first]));
      if (begin == stop) continue;
      const auto is_in_named_model = [&](const auto& entry) {
        return first > 0 && path.substr(starts[first - 1]).starts_with(members_[entry.second].model_name + "/");
      };
      const auto named = std::find_if(begin, stop, is_in_named_model);
      return give((named != stop ? named : begin)->second, starts[end]);
    }
  }
  if (!index.top_level_models.contains(top->first)) return give(top->second.begin()->second, 0);
  // TensorFlow 1 adds a counter to a name that it has seen.
  const std::string_view scope = path.substr(0, path.find('/'));
  const auto uncounted = top->second.find(scope.substr(0, scope.rfind('_')));
  if (uncounted != top->second.end() && starts.size() > 1) give(uncounted->second, starts[1]);
}

const KerasJson& KerasWeights::owner_of(const KerasJson& layer) const {
  const auto member = members_.find(&layer);
  if (member == members_.end() || !member->second.datasets.empty()) return layer;
  const KerasJson* owner = &layer;
  for (auto [other, stop] = stored_by_name_.equal_range(member->second.name); other != stop; ++other) {
    if (keras_class(*other->second) != keras_class(layer)) continue;
    if (members_.at(other->second).model_name == member->second.model_name) return *other->second;
    if (owner == &layer) owner = other->second;
  }
  return *owner;
}

KerasWeights::OfLayer KerasWeights::take(const KerasJson& layer, const KerasWeightList& implied) {
  OfLayer found{{}, !implied.known.empty()};
  auto stored = members_[&layer].datasets;
  for (const KerasWeight& weight : implied.known) {
    if (datasets_.empty()) {
      if (!weight.name.empty())
        found.weights.push_back({weight.name, {{DType::kFloat32, weight.shape}}, weight.is_trainable});
      continue;
    }
    const auto score = [&](const auto& each) {
      return likeness(weight, each.first, datasets_[each.second].second.type.shape);
    };
    const auto best = std::ranges::max_element(stored, {}, score);
    if (best == stored.end() || score(*best) == 0) {
      found.are_as_implied &= weight.name.empty();
      continue;
    }
    const ForeignTensor& tensor = datasets_[best->second].second;
    found.are_as_implied &= weight.shape.accepts(tensor.type.shape);
    if (!weight.name.empty()) found.weights.push_back({weight.name, tensor, weight.is_trainable});
    is_taken_[best->second] = true;
    stored.erase(best);
  }
  for (const auto& [label, dataset] : stored) {
    found.weights.push_back({label, datasets_[dataset].second});
    is_taken_[dataset] = true;
  }
  if (datasets_.empty() && !implied.is_complete) found.weights.push_back({"weights", {{DType::kFloat32}}});
  return found;
}

std::map<std::string, std::vector<KerasWeights::Named>> KerasWeights::take_rest() {
  std::map<std::string, std::vector<Named>> rest;
  for (size_t index = 0; index < datasets_.size(); ++index) {
    if (is_taken_[index]) continue;
    is_taken_[index] = true;
    const std::string label = weight_label(datasets_[index].first);
    const size_t slash = label.rfind('/');
    rest[slash == std::string::npos ? "model" : label.substr(0, slash)].push_back(
        {label.substr(slash + 1), datasets_[index].second});
  }
  return rest;
}

}  // namespace tracescope::inline formats
