#pragma once

#include <filesystem>
#include <string>

namespace tracescope {

struct WeightsOptions {
  std::filesystem::path path;
  std::string graph;
  std::string name;  ///< Of one weight; empty for all.
  std::filesystem::path output;
  bool as_json = false;
};

/// Returns and throws as the commands of commands.h do.
int run_weights(const WeightsOptions& options);

}  // namespace tracescope
