#pragma once

// Reads the JSON in which Keras describes a model, whatever it holds. This header is heavy.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/graph/ops/keras_json.h"

namespace tracescope::inline formats {

inline constexpr int kDeepestSetting = 100;

/// Python writes NaN and Infinity, which JSON lacks; they become strings. Throws FormatError.
KerasJson parse_keras_json(std::string_view text);

/// Among a call's arguments, Keras 2 writes a tensor as a list of a layer's name, its call and its port.
bool is_keras_2_tensor(const KerasJson::array_t& items);
/// Whether the file shows that the layer's class is not Keras's own, whatever its name.
bool is_custom_layer(const KerasJson& layer);

/// The plain entries of a layer's `config`, as Python would write them.
std::vector<std::pair<std::string, std::string>> keras_settings(const KerasJson& config);
/// Any setting, or a call's arguments, in full. It leaves out what differs between two saves of one model, and what is
/// None or a default; it is empty if only that and tensors remain.
std::string keras_value_text(std::string_view key, const KerasJson& value);

}  // namespace tracescope::inline formats
