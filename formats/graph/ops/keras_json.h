#pragma once

// Looks into the JSON in which Keras describes a layer, whatever it holds. This header is heavy.

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

#include "formats/values/shape.h"

namespace tracescope::inline formats {

using KerasJson = nlohmann::json;

/// Null if it is absent, or `object` is no object.
const KerasJson& json_member(const KerasJson& object, std::string_view key);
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
/// "conv2d" for "Conv2D", which is what a `.keras` file calls that layer's group.
std::string keras_group_name(std::string_view class_name);

}  // namespace tracescope::inline formats
