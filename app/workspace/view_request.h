#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/workspace/document.h"
#include "viz/view_state.h"

namespace tracescope {

inline constexpr int kAllDepths = 30'000;

/// What to show of a document, as the command line asks for it.
struct ViewRequest {
  std::string graph;
  std::optional<int> depth;  ///< Without it, the first picture.
  std::vector<std::string> expand;
  Simplifications simplifications;
};

/// Throws FileError.
std::shared_ptr<const Outline> outline_of(const GraphEntry& entry, const Simplifications& simplifications);

/// These throw UsageError, with the nearest names, for a scope that does not exist.
ViewState requested_view(const Outline& outline, const ViewRequest& request);
std::vector<ItemId> require_groups(const Outline& outline, const std::string& name);

}  // namespace tracescope
