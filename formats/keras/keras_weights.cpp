#include "formats/keras/keras_weights.h"

#include "formats/system/text.h"

namespace tracescope {
namespace {

constexpr std::string_view kLegacyGroup = "model_weights/";
constexpr size_t kMostPartsIndexed = 16;

/// Without what only says how it is stored.
std::string weight_label(std::string_view path) {
  std::string label;
  for (std::string_view part : split(path, '/')) {
    if (part.ends_with(":0")) part.remove_suffix(2);
    if (part != "vars" && part != "layers" && part != "model_weights")
      label.append(label.empty() ? "" : "/").append(part);
  }
  return label;
}

}  // namespace

KerasWeights::KerasWeights(std::vector<std::pair<std::string, ForeignTensor>> datasets)
    : datasets_(std::move(datasets)) {
  for (auto& dataset : datasets_) {
    // Keras on Windows, and Keras 2.12 to 2.15, spell a path otherwise.
    std::string path = dataset.first;
    std::ranges::replace(path, '\\', '/');
    dataset.first.clear();
    for (const std::string_view part : split(path, '/'))
      dataset.first.append(dataset.first.empty() ? "" : "/")
          .append(part == "_layer_checkpoint_dependencies" ? "layers" : part);
  }
  std::erase_if(datasets_, [](const auto& dataset) {
    const std::string& path = dataset.first;
    return path.starts_with("optimizer") || path.starts_with("metrics/") || path.starts_with("_loss_tracker/") ||
           path.starts_with("_compile_");
  });
  is_taken_.resize(datasets_.size());
  for (size_t index = 0; index < datasets_.size(); ++index) {
    const std::string& path = datasets_[index].first;
    by_key_.emplace(path, index);
    if (!path.starts_with(kLegacyGroup)) continue;
    // A nested layer's name may stand at any depth under its top-level layer's group.
    const size_t group_end = path.find('/', kLegacyGroup.size());
    size_t count = 0;
    for (size_t slash = group_end; slash != std::string::npos && ++count <= kMostPartsIndexed;
         slash = path.find('/', slash + 1))
      by_key_.emplace(path.substr(0, group_end) + "\n" + path.substr(slash + 1), index);
  }
}

void KerasWeights::take_under(const std::string& prefix, std::vector<Named>& taken) {
  for (auto entry = by_key_.lower_bound(prefix); entry != by_key_.end() && entry->first.starts_with(prefix);
       entry = by_key_.erase(entry)) {
    if (is_taken_[entry->second]) continue;
    is_taken_[entry->second] = true;
    taken.push_back({weight_label(entry->first.substr(prefix.size())), datasets_[entry->second].second});
  }
}

std::vector<KerasWeights::Named> KerasWeights::take(const KerasPlace& place) {
  std::vector<Named> taken;
  take_under(place.by_class, taken);
  const std::string group = std::string(kLegacyGroup) + place.outermost;
  take_under(place.is_nested ? group + "\n" + place.name + "/" : group + "/", taken);
  for (Named& weight : taken) {
    // An `.h5` file repeats the layer's name, and may put its model's before that.
    if (const size_t own = ("/" + weight.name).find("/" + place.name + "/"); own != std::string::npos)
      weight.name.erase(0, own + place.name.size() + 1);
  }
  return taken;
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

std::string keras_group_name(std::string_view class_name) {
  const auto is_lower = [&](size_t index) {
    return index < class_name.size() && class_name[index] >= 'a' && class_name[index] <= 'z';
  };
  std::string name;
  for (size_t index = 0; index < class_name.size(); ++index) {
    const bool is_upper = class_name[index] >= 'A' && class_name[index] <= 'Z';
    if (is_upper && index > 0 && (is_lower(index - 1) || is_lower(index + 1))) name += '_';
    name += class_name[index];
  }
  return lowercased(name);
}

}  // namespace tracescope
