#pragma once

// The files that go with a graph: its checkpoint and its assets. A name that comes from a file never leads out of that
// file's folder, by "..", an absolute path or a link. The exception is a download cache such as Hugging Face's, where
// both files are links into one folder. A checkpoint is named by its prefix, the path before ".index".

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "formats/system/bytes.h"

namespace tracescope::inline formats {

inline constexpr std::string_view kLfsPointerMark = "version https://git-lfs";
inline constexpr std::string_view kLfsPointerAdvice =
    "it is a Git LFS pointer, not the file itself. Run `git lfs pull` in its repository";

/// As `read_file`, but it also throws FileError for a Git LFS pointer.
[[nodiscard]] Bytes read_model_file(const std::filesystem::path& path);

/// Whether macOS adds a file or folder of this name to what it copies or archives.
bool is_macos_side_file(std::string_view name);

/// Sorted, and without macOS's side files. Empty if the folder cannot be listed.
std::vector<std::string> names_in(const std::filesystem::path& folder);

/// Sorted, without macOS's side files, and with a folder's own files before those of its subfolders. A link to a folder
/// is followed, since people gather their runs that way, but no folder is visited twice. Throws FileError.
std::vector<std::filesystem::path> files_under(const std::filesystem::path& folder);

/// The path of a file that the file `model` names. Throws FormatError if that leads out of the model's folder.
std::filesystem::path file_named_by(const std::filesystem::path& model, const std::string& name);

bool holds_saved_model(const std::filesystem::path& folder);
/// Whether a checkpoint, its graph or its state file has such a name.
bool is_checkpoint_name(const std::string& name);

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

}  // namespace tracescope::inline formats
