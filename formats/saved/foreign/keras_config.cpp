#include "formats/saved/foreign/keras_config.h"

#include "formats/support/error.h"

namespace tracescope {
namespace {

constexpr size_t kLongestSettingList = 8;
constexpr size_t kMostKerasAxes = 64;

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

}  // namespace

KerasJson parse_keras_json(std::string_view text) {
  KerasJson parsed = KerasJson::parse(text, nullptr, false);
  try {
    return parsed.is_discarded() ? KerasJson::parse(with_quoted_nonfinites(text)) : std::move(parsed);
  } catch (const KerasJson::exception& error) {
    const std::string_view cause = error.what();
    throw FormatError("its description is not JSON:" + std::string(cause.substr(cause.find(']') + 1, 200)));
  }
}

const KerasJson& json_member(const KerasJson& object, const char* key) {
  static const KerasJson absent;
  const auto found = object.find(key);
  return found != object.end() ? *found : absent;
}

std::string json_string(const KerasJson& value) { return value.is_string() ? value.get<std::string>() : ""; }

const KerasJson::array_t& json_items(const KerasJson& value) {
  static const KerasJson::array_t none;
  const KerasJson* list = &value;
  if (json_string(json_member(value, "class_name")) == "__tuple__")
    list = value.contains("items") ? &json_member(value, "items") : &json_member(json_member(value, "config"), "value");
  return list->is_array() ? list->get_ref<const KerasJson::array_t&>() : none;
}

int64_t json_size(const KerasJson& value) {
  return value.is_number_integer() ? std::max(value.get<int64_t>(), kNone) : kNone;
}

Shape json_shape(const KerasJson& value) {
  Dims dims;
  for (const KerasJson& item : json_items(value)) {
    if (!item.is_number_integer() && !item.is_null()) return Shape::unknown();
    dims.push_back(json_size(item));
  }
  return dims.empty() || dims.size() > kMostKerasAxes ? Shape::unknown() : Shape(dims);
}

std::string keras_class(const KerasJson& layer) {
  const std::string name = json_string(json_member(layer, "class_name"));
  return name.substr(name.rfind('>') + 1);
}

std::vector<std::pair<std::string, std::string>> keras_settings(const KerasJson& config) {
  std::vector<std::pair<std::string, std::string>> settings;
  for (auto entry = config.begin(); config.is_object() && entry != config.end(); ++entry) {
    if (entry.key() == "name" || entry.key() == "dtype" || (entry.key() == "trainable" && *entry == true)) continue;
    if (std::string value = setting_text(*entry); !value.empty()) settings.emplace_back(entry.key(), std::move(value));
  }
  return settings;
}

}  // namespace tracescope
