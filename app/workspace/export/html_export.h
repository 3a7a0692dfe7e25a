#pragma once

#include <stop_token>
#include <string>

#include "app/workspace/export/export_file.h"

namespace tracescope {

/// The page's markup and script, from assets/page. `@DATA@` stands for the graph.
std::string_view page_template();

/// One offline page with the layout of every scope, so that each can be opened. Throws Cancelled.
std::string to_html(const std::shared_ptr<const Outline>& outline, const ViewState& view, const ExportOptions& options,
                    Placer& placer, const std::stop_token& stop);

}  // namespace tracescope
