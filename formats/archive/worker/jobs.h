#pragma once

// What `tracescope-unpack` does. Lists are MessagePack, since names may hold any bytes. Each throws std::runtime_error.

#include <filesystem>
#include <string>
#include <string_view>

namespace tracescope::inline formats {

/// Each regular file's `name`, and unless it is compressed its `offset` and `size`.
std::string list_members(std::string_view zip);
/// It gives up once the program that asked has closed its end of the standard input.
void unpack_members(const std::filesystem::path& archive, const std::filesystem::path& folder);

/// `model_config`, and `datasets` with `name`, `dtype`, `shape`, and where the elements lie as they are, `offset` and
/// `size`.
std::string list_datasets(std::string_view image);
/// Its elements, packed.
std::string read_dataset(std::string_view image, const std::string& name);

}  // namespace tracescope::inline formats
