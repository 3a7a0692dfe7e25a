#pragma once

#include <nlohmann/json_fwd.hpp>

#include <stop_token>

#include "app/workspace/export/export_file.h"

namespace tracescope::inline app {

/// One graph as assets/page takes it, with the layout of every scope, so that each can be opened. Nothing outside the
/// options' scope or the outline's focus is in it. Throws Cancelled.
nlohmann::json page_graph(const std::shared_ptr<const Outline>& outline, const ViewState& view,
                          const ExportOptions& options, Placer& placer, const std::stop_token& stop);

}  // namespace tracescope::inline app
