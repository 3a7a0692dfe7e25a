#pragma once

#include <filesystem>
#include <string>

namespace tracescope::inline app {

struct WeightsOptions {
  std::filesystem::path path;
  std::string graph;
  std::string name;  ///< Of one weight; empty for all.
  std::filesystem::path output;
  bool as_json = false;
  bool as_real = false;  ///< Quantised weights are given as the numbers that they stand for.
};

/// Returns and throws as the commands of commands.h do.
int run_weights(const WeightsOptions& options);

}  // namespace tracescope::inline app
