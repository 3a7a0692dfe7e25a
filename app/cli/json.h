#pragma once

#include <nlohmann/json.hpp>

#include <string>

#include "formats/system/unsafe_characters.h"

namespace tracescope::inline app {

using Json = nlohmann::ordered_json;

/// Names may hold any bytes, and JSON only valid text. An indent of -1 gives one line.
inline std::string dump(const Json& json, int indent) {
  return with_json_escapes(json.dump(indent, ' ', false, Json::error_handler_t::replace));
}

}  // namespace tracescope::inline app
