#pragma once

// What libzip tells of a zip file in memory. Thread-safe.

#include <string>
#include <string_view>
#include <vector>

namespace tracescope::inline formats {

/// Empty if the file is damaged.
std::vector<std::string> zip_member_names(std::string_view zip);

/// Reads the whole member, and says whether it has the checksum that the file states.
bool is_zip_member_intact(std::string_view zip, const std::string& name);

}  // namespace tracescope::inline formats
