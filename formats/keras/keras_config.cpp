#include "formats/keras/keras_config.h"

#include "formats/system/error.h"

namespace tracescope::inline formats {
namespace {

constexpr size_t kLongestSettingList = 8;

std::string with_quoted_nonfinites(std::string_view text) {
  std::string mended;
  for (bool is_in_string = false; !text.empty();) {
    size_t length = is_in_string && text[0] == '\\' ? 2 : 1;
    is_in_string ^= text[0] == '"';
    bool needs_quotes = false;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!is_in_string && text.starts_with(word)) std::tie(length, needs_quotes) = std::pair(word.size(), true);
    }
    mended.append(needs_quotes ? "\"" : "").append(text.substr(0, length)).append(needs_quotes ? "\"" : "");
    text.remove_prefix(std::min(length, text.size()));
  }
  return mended;
}

/// Empty for None and for all but strings, numbers, booleans and short tuples of numbers.
std::string setting_text(const KerasJson& value) {
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  if (value.is_number()) return value.dump();
  const KerasJson::array_t& items = json_items(value);
  if (items.empty() || items.size() > kLongestSettingList) return json_string(value);
  std::string text;
  for (const KerasJson& item : items) {
    if (!item.is_number() && !item.is_null()) return "";
    text += (text.empty() ? "(" : ", ") + (item.is_null() ? "None" : item.dump());
  }
  return text + (items.size() == 1 ? ",)" : ")");
}

std::string nested_text(std::string_view key, const KerasJson& value, int depth) {
  if (depth > kDeepestSetting) throw FormatError("a layer's settings nest more than 100 deep");
  const std::string type = json_string(json_member(value, "class_name"));
  const KerasJson& config = json_member(value, "config");
  if (key == "dtype") {
    const std::string name = json_string(value.is_object() ? json_member(config, "name") : value);
    if (!name.empty()) return name == "float32" ? "" : name;
  }
  if (key == "name" || key == "shared_object_id" || key == "inbound_nodes" || (key == "trainable" && value == true) ||
      type == "__keras_tensor__")
    return "";
  if (!value.is_structured()) return setting_text(value);
  const bool is_list = value.is_array() || type == "__tuple__";
  if (!is_list && !type.empty() && !config.is_null()) {
    const std::string inner = nested_text("", config, depth + 1);
    return keras_class(value) + (inner.starts_with('(') ? inner : "(" + inner + ")");
  }
  std::string text;
  bool says_anything = false;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "(" : ", ") + part; };
  const KerasJson::array_t& items = json_items(value);
  for (size_t index = key == "call_arguments" && is_keras_2_tensor(items) ? 3 : 0; index < items.size(); ++index) {
    const std::string part = nested_text(key == "call_arguments" ? key : "", items[index], depth + 1);
    says_anything |= !part.empty();
    add(part.empty() ? "_" : part);
  }
  for (auto entry = value.begin(); !is_list && entry != value.end(); ++entry) {
    const bool is_argument = key == "call_arguments" && entry.key() != "name";
    const std::string part = nested_text(is_argument ? key : entry.key(), *entry, depth + 1);
    says_anything |= !part.empty();
    if (!part.empty()) add(entry.key() + "=" + part);
  }
  return says_anything ? text + ")" : "";
}

}  // namespace

std::string keras_value_text(std::string_view key, const KerasJson& value) { return nested_text(key, value, 0); }

KerasJson parse_keras_json(std::string_view text) {
  KerasJson parsed = KerasJson::parse(text, nullptr, false);
  try {
    return parsed.is_discarded() ? KerasJson::parse(with_quoted_nonfinites(text)) : std::move(parsed);
  } catch (const KerasJson::exception& error) {
    const std::string_view cause = error.what();
    throw FormatError("its description is not JSON:" + std::string(cause.substr(cause.find(']') + 1, 200)));
  }
}

bool is_keras_2_tensor(const KerasJson::array_t& items) {
  return items.size() >= 3 && items[0].is_string() && json_size(items[1]) >= 0 && json_size(items[2]) >= 0;
}

bool is_custom_layer(const KerasJson& layer) {
  if (layer.contains("module")) {
    const std::string module = json_string(json_member(layer, "module"));
    const std::string package = module.substr(0, module.find('.'));
    return package != "keras" && package != "tf_keras" && package != "tensorflow";
  }
  // An `.h5` file names no modules. Many authors have an Attention of their own, without Keras's settings.
  const std::string name = json_string(json_member(layer, "class_name"));
  return name.find('>') != std::string::npos ||
         (name == "Attention" && !json_member(layer, "config").contains("use_scale"));
}

std::vector<std::pair<std::string, std::string>> keras_settings(const KerasJson& config) {
  std::vector<std::pair<std::string, std::string>> settings;
  for (auto entry = config.begin(); config.is_object() && entry != config.end(); ++entry) {
    if (entry.key() == "name" || entry.key() == "dtype" || (entry.key() == "trainable" && *entry == true)) continue;
    if (std::string value = setting_text(*entry); !value.empty()) settings.emplace_back(entry.key(), std::move(value));
  }
  return settings;
}

}  // namespace tracescope::inline formats
