#pragma once

// The JSON files in which the window keeps the user's state. People edit them, and several windows share them.

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <functional>

namespace tracescope::inline app {

/// Always an object: of a damaged file all that can be made out, and nothing of one that cannot be read.
nlohmann::json read_stored_json(const std::filesystem::path& path);

/// Lets `change` edit the file as it is now, while other windows wait. A damaged file is first copied to a name that
/// ends in ".damaged". Throws FileError, and the file is then as it was.
void change_stored_json(const std::filesystem::path& path, const std::function<void(nlohmann::json&)>& change);

/// Gives `stored` each member of `now` that differs from `earlier`'s, or that it lacks.
void merge_changes(nlohmann::json& stored, const nlohmann::json& earlier, const nlohmann::json& now);

}  // namespace tracescope::inline app
