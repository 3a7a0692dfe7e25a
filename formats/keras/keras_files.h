#pragma once

// The forms in which Keras saves a model. Each reader throws FormatError or FileError, and reads no weight.

#include <filesystem>

#include "formats/reader/graph_file.h"
#include "formats/reader/input_file.h"

namespace tracescope::inline formats {

/// A `.keras` zip file. The checksum of large weights is compared when the first of them is read. Returns false
/// if someone has zipped it anew, so that it cannot be read in place.
[[nodiscard]] bool read_keras_archive(const InputFile& input, GraphFile& file);
/// An `.h5` file of a model, or of weights alone.
void read_keras_hdf5(const InputFile& input, GraphFile& file);

bool is_keras_json(const InputFile& input);
void read_keras_json(const InputFile& input, GraphFile& file);

/// The `.weights.json` file that says which `.weights.h5` files hold a model's weights.
bool is_keras_shard_list(const InputFile& input);
void read_keras_shards(const InputFile& input, GraphFile& file);

/// What a `.keras` file holds, unzipped.
bool is_keras_folder(const std::filesystem::path& folder);
void read_keras_folder(const std::filesystem::path& folder, GraphFile& file);

}  // namespace tracescope::inline formats
