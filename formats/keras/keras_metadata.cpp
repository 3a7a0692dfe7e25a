#include "formats/keras/keras_metadata.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "formats/keras/keras_config.h"
#include "formats/wire/wire.h"

namespace tracescope::inline formats {
namespace {

// Field numbers of Keras's SavedMetadata and SavedObject.
constexpr uint32_t kKerasObjects = 1;
constexpr uint32_t kKerasObjectPath = 3;
constexpr uint32_t kKerasObjectKind = 4;
constexpr uint32_t kKerasObjectJson = 5;

/// Keras's own layers that are made of others, and that people think of as one.
constexpr auto kCompoundLayers = std::to_array<std::string_view>(
    {"MultiHeadAttention", "Bidirectional", "TimeDistributed", "TextVectorization", "StackedRNNCells"});

std::optional<LayerNote> note_from_json(std::string_view text) {
  const KerasJson object = parse_keras_json(text);
  LayerNote note{"", json_string(json_member(object, "name")), keras_class(object),
                 keras_settings(json_member(object, "config"))};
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

}  // namespace tracescope::inline formats
