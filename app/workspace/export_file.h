#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>

#include "viz/palette.h"
#include "viz/placer.h"
#include "viz/view_state.h"

namespace tracescope {

struct ExportOptions {
  const Palette* palette = &light_palette();
};

/// Throws UsageError if `path` has an extension that `export_file` does not write, or is the opened file itself.
void check_export_target(const std::filesystem::path& path, const std::filesystem::path& opened);

/// Writes a view in the format that the path's extension names. On failure it throws UsageError, FileError or
/// Cancelled, and any file that was there is untouched.
void export_file(const std::filesystem::path& path, const std::shared_ptr<const Outline>& outline,
                 const ViewState& view, const ExportOptions& options, Placer& placer, const std::stop_token& stop = {});

}  // namespace tracescope
