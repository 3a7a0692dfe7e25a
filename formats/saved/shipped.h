#pragma once

// Finds the model in what people hand over: an archive, a folder of versions, a folder of checkpoints.

#include <filesystem>
#include <vector>

#include "formats/saved/graph_file.h"
#include "formats/saved/input_file.h"

namespace tracescope {

/// A zip or tar file, or anything that gzip, xz or bzip2 has compressed.
bool is_archive(const InputFile& input);
/// Unpacks it into a scratch folder that lives as long as `file`, which becomes the model inside. Throws FormatError.
void read_archive(const InputFile& input, GraphFile& file);

/// Sorted, with a folder's own files before those of its subfolders. A link to a folder is followed, since people
/// gather their runs that way, but no folder is visited twice. Throws FileError.
std::vector<std::filesystem::path> files_under(const std::filesystem::path& folder);

/// Of the SavedModels in subfolders that are named by a number, the one that TensorFlow Serving would load; or empty.
std::filesystem::path highest_version_in(const std::filesystem::path& folder);
/// The `.meta` file of the folder's latest checkpoint, or its only one; or empty.
std::filesystem::path checkpoint_graph_in(const std::filesystem::path& folder);
/// The files and folders among these that are named like models, the likeliest first.
std::vector<std::filesystem::path> likely_models(const std::vector<std::filesystem::path>& files);

}  // namespace tracescope
