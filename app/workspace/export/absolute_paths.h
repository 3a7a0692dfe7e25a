#pragma once

#include <string>
#include <string_view>

namespace tracescope::inline app {

/// The text with each absolute path cut to its last name: "/home/ann/train.py" becomes "…/train.py". It knows the paths
/// of Windows too, and those that were shortened in the middle. Web addresses and the names of devices stay.
std::string without_absolute_paths(std::string_view text);

}  // namespace tracescope::inline app
