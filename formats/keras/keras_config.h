#pragma once

// Reads the JSON in which Keras describes a model, whatever it holds. This header is heavy.

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/values/shape.h"

namespace tracescope {

using KerasJson = nlohmann::json;

/// Python writes NaN and Infinity, which JSON lacks; they become strings. Throws FormatError.
KerasJson parse_keras_json(std::string_view text);

/// Null if it is absent, or `object` is no object.
const KerasJson& json_member(const KerasJson& object, const char* key);
/// Empty unless it is a string.
std::string json_string(const KerasJson& value);
/// The items of a list, or of a tuple as Keras marks it; none for anything else.
const KerasJson::array_t& json_items(const KerasJson& value);
/// kNone unless it is a size.
int64_t json_size(const KerasJson& value);
/// Unknown unless it is a list of sizes and nulls.
Shape json_shape(const KerasJson& value);

/// Of a layer: its class, without the package under which it was registered.
std::string keras_class(const KerasJson& layer);
/// The plain entries of a layer's `config`, as Python would write them.
std::vector<std::pair<std::string, std::string>> keras_settings(const KerasJson& config);
/// Any setting, or a call's arguments, in full. It leaves out what differs between two saves of one model, and what is
/// None or a default; it is empty if only that and tensors remain.
std::string keras_value_text(std::string_view key, const KerasJson& value);

}  // namespace tracescope
