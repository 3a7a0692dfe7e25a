#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tracescope::inline app {

struct DiffOptions {
  /// With one path, both graphs are in it, and the earlier one defaults to the later one's closest earlier trace.
  std::vector<std::string> paths;
  std::vector<std::string> graphs;
  std::filesystem::path picture;
  bool counts_values = false;  ///< Whether differing weights count towards the exit status.
  bool as_json = false;
};

/// Returns and throws as the commands of commands.h do.
int run_diff(const DiffOptions& options);

}  // namespace tracescope::inline app
