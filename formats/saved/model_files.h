#pragma once

// The files that go with a graph: its checkpoint and its assets. A name that comes from a file never leads out of that
// file's folder, by "..", an absolute path or a link. A checkpoint is named by its prefix, the path before ".index".

#include <filesystem>
#include <string>
#include <vector>

namespace tracescope {

/// Sorted. Empty if the folder cannot be listed.
std::vector<std::string> names_in(const std::filesystem::path& folder);

/// The path of a file that a model in the folder names. Throws FormatError if that leads out of the folder.
std::filesystem::path file_inside(const std::filesystem::path& folder, const std::string& name);

/// The one file of a checkpoint from before TensorFlow 0.12, or its shards. Empty if there is none.
std::vector<std::filesystem::path> first_format_files(const std::filesystem::path& prefix);

/// In either format.
bool is_checkpoint_prefix(const std::filesystem::path& prefix);

/// What the folder's state file, `checkpoint`, names as the latest; empty if there is no such file. Folders get moved,
/// so of a path that leads elsewhere only the last name counts. Throws FileError if that is not in the folder.
std::filesystem::path latest_checkpoint(const std::filesystem::path& folder);

/// The prefix for what a user gave: a prefix, any one file of a checkpoint, a state file, a training folder or a
/// SavedModel. Throws FileError.
std::filesystem::path find_checkpoint(const std::filesystem::path& given);

/// What TensorFlow feeds for the asset of this name.
std::string asset_path(const std::filesystem::path& model_folder, const std::string& name);
/// The content of a file in the model's `assets` folder. `path` is an `asset_path`, or relative to that folder.
/// Throws FileError for any other.
std::string read_asset_file(const std::filesystem::path& model_folder, const std::string& path);

}  // namespace tracescope
