#pragma once

// Finds the model in what people hand over: an archive, a folder of versions, a folder of checkpoints.

#include <filesystem>
#include <vector>

#include "formats/reader/graph_file.h"
#include "formats/reader/input_file.h"
#include "formats/system/error.h"

namespace tracescope::inline formats {

/// Thrown for an archive that holds a checkpoint and no graph. The unpacked copy lives as long as this does.
struct ArchivedCheckpoint : FileError {
  ArchivedCheckpoint(const std::filesystem::path& archive, std::filesystem::path unpacked_index,
                     std::shared_ptr<const ScratchFolder> unpacked)
      : FileError(archive.string(), "it holds a checkpoint and no graph. `tracescope weights` lists its values"),
        index(std::move(unpacked_index)),
        folder(std::move(unpacked)) {}

  std::filesystem::path index;
  std::shared_ptr<const ScratchFolder> folder;
};

/// A zip or tar file, or anything that gzip, xz or bzip2 has compressed.
bool is_archive(const InputFile& input);
/// Unpacks it into a scratch folder that lives as long as `file`, which becomes the model inside. Throws FormatError.
void read_archive(const InputFile& input, GraphFile& file);

/// Of the SavedModels in subfolders that are named by a number, the one that TensorFlow Serving would load; or empty.
std::filesystem::path highest_version_in(const std::filesystem::path& folder);
/// The `.meta` file of the folder's latest checkpoint, or its only one; or empty.
std::filesystem::path checkpoint_graph_in(const std::filesystem::path& folder);
/// Whether the name alone suggests a file that tracescope opens.
bool is_named_like_model(const std::filesystem::path& file);
/// The files and folders among these that are named like models, the likeliest first.
std::vector<std::filesystem::path> likely_models(const std::vector<std::filesystem::path>& files);

/// The files of the SavedModel in the folder, some of which may not exist; none if it holds no SavedModel.
std::vector<std::filesystem::path> saved_model_files(const std::filesystem::path& folder);
/// Every file that the readers open for this file, folder or checkpoint prefix, or would open for a weight. Of an input
/// that cannot be read, it gives those that were found up to the fault.
std::vector<std::filesystem::path> files_of_input(const std::filesystem::path& input);

}  // namespace tracescope::inline formats
