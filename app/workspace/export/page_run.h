#pragma once

#include <nlohmann/json_fwd.hpp>

#include <stop_token>

#include "app/workspace/document/document.h"

namespace tracescope {

/// Adds a document's history to a page's data. Of a recorded program, it also adds the source without any lesson's
/// comments, the output and the replay. `data["graphs"]` must be there. Throws FileError or Cancelled.
void add_run_to_page(nlohmann::json& data, const Document& document, const std::stop_token& stop);

}  // namespace tracescope
