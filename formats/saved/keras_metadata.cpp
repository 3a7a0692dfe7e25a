#include "formats/saved/keras_metadata.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "formats/support/error.h"
#include "formats/wire/wire.h"

namespace tracescope {
namespace {

// Field numbers of Keras's SavedMetadata and SavedObject.
constexpr uint32_t kKerasObjects = 1;
constexpr uint32_t kKerasObjectPath = 3;
constexpr uint32_t kKerasObjectKind = 4;
constexpr uint32_t kKerasObjectJson = 5;

constexpr size_t kLongestSettingList = 8;

/// Keras's own layers that are made of others, and that people think of as one.
constexpr auto kCompoundLayers = std::to_array<std::string_view>(
    {"MultiHeadAttention", "Bidirectional", "TimeDistributed", "TextVectorization", "StackedRNNCells"});

using nlohmann::json;

/// Null if it is absent, or `object` is no object.
const json& json_member(const json& object, const char* key) {
  static const json absent;
  const auto found = object.find(key);
  return found != object.end() ? *found : absent;
}

std::string json_string(const json& value) { return value.is_string() ? value.get<std::string>() : ""; }

/// As Python would write it. Empty for None and for all but strings, numbers, booleans and short tuples of numbers.
std::string setting_text(const json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "True" : "False";
  if (value.is_number()) return value.dump();
  const json& items = json_member(value, "class_name") == "__tuple__" ? json_member(value, "items") : value;
  if (!items.is_array()) return json_string(value);
  if (items.empty() || items.size() > kLongestSettingList) return "";
  std::string text;
  for (const json& item : items) {
    if (!item.is_number() && !item.is_null()) return "";
    text += (text.empty() ? "(" : ", ") + (item.is_null() ? "None" : item.dump());
  }
  return text + (items.size() == 1 ? ",)" : ")");
}

std::optional<LayerNote> note_from_json(std::string_view text) {
  const json object = json::parse(text, nullptr, false);
  if (object.is_discarded()) {
    // Python writes these, though JSON has no such numbers.
    if (text.find("Infinity") != std::string_view::npos || text.find("NaN") != std::string_view::npos)
      return std::nullopt;
    throw FormatError("a layer's description is not JSON");
  }
  LayerNote note{"", json_string(json_member(object, "name")), json_string(json_member(object, "class_name"))};
  // A registered class is written "package>Name".
  note.type.erase(0, note.type.rfind('>') + 1);
  const json& config = json_member(object, "config");
  for (auto entry = config.begin(); config.is_object() && entry != config.end(); ++entry) {
    if (entry.key() == "name" || entry.key() == "dtype" || (entry.key() == "trainable" && *entry == true)) continue;
    if (std::string value = setting_text(*entry); !value.empty())
      note.settings.emplace_back(entry.key(), std::move(value));
  }
  return note.name.empty() ? std::nullopt : std::optional(std::move(note));
}

}  // namespace

ModelNotes read_keras_metadata(std::string_view content) {
  struct Object {
    std::string_view kind;
    std::string_view description;
  };
  std::map<std::string_view, Object> by_path;
  for (WireReader reader(content); const auto field = reader.next();) {
    if (!field->holds_bytes(kKerasObjects)) continue;
    const auto part = [&](uint32_t number) { return find_bytes_field(field->bytes, number).value_or(""); };
    if (part(kKerasObjectKind) != "_tf_keras_metric")
      by_path[part(kKerasObjectPath)] = {part(kKerasObjectKind), part(kKerasObjectJson)};
  }
  std::map<std::string, LayerNote> by_name;
  std::set<std::string> ambiguous;
  for (const auto& [path, object] : by_path) {
    std::optional<LayerNote> note = note_from_json(object.description);
    if (!note) continue;
    const std::string inside = std::string(path) + ".";
    const auto next = by_path.lower_bound(inside);
    const bool has_children = next != by_path.end() && next->first.starts_with(inside);
    // A model's layers may all be listed under other paths, if they are shared.
    note->is_model =
        object.kind == "_tf_keras_network" || object.kind == "_tf_keras_sequential" ||
        (has_children && object.kind != "_tf_keras_rnn_layer" && std::ranges::count(kCompoundLayers, note->type) == 0);
    const LayerNote& first = by_name.try_emplace(note->name, *note).first->second;
    if (first.type != note->type || first.settings != note->settings) ambiguous.insert(note->name);
  }
  ModelNotes notes;
  for (auto& [name, note] : by_name) {
    if (!ambiguous.contains(name)) notes.layers.push_back(std::move(note));
  }
  return notes;
}

}  // namespace tracescope
