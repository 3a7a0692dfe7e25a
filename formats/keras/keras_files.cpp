#include "formats/keras/keras_files.h"

#include <future>
#include <set>

#include "formats/archive/zip_file.h"
#include "formats/checkpoint/model_files.h"
#include "formats/keras/keras_config.h"
#include "formats/keras/keras_model.h"
#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "formats/system/opened_files.h"

namespace tracescope::inline formats {
namespace {

constexpr const char* kKerasDescription = "config.json";
constexpr const char* kKerasMetadata = "metadata.json";
constexpr const char* kKerasWeights = "model.weights.h5";
constexpr const char* kKerasShardList = "model.weights.json";
constexpr size_t kLargestWeightsCheckedAtOnce = size_t{8} << 20;

using KerasDatasets = decltype(Hdf5File::datasets);

bool is_json_object_with(const InputFile& input, std::string_view quoted_key) {
  const std::string_view text = input.text();
  const size_t start = text.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && text[start] == '{' && text.find(quoted_key) != std::string_view::npos;
}

KerasDatasets datasets_in(const std::filesystem::path& path) {
  const Bytes content = read_model_file(path);
  try {
    return list_hdf5(path, content, content).datasets;
  } catch (const FormatError& error) {
    throw FileError(path.string(), error.what());
  }
}

KerasDatasets datasets_in_shards(const InputFile& list) {
  const KerasJson parsed = parse_keras_json(list.text());
  std::set<std::filesystem::path> shards;
  // A layer's weights lie in one shard, or in a list of them.
  for (const KerasJson& names : json_member(parsed, "weight_map")) {
    for (const KerasJson& name : names) {
      if (!json_string(name).ends_with(".h5")) throw FormatError("it lists weights that are not in Keras's files");
      shards.insert(file_named_by(list.path(), json_string(name)));
    }
  }
  KerasDatasets datasets;
  for (const std::filesystem::path& shard : shards) std::ranges::move(datasets_in(shard), std::back_inserter(datasets));
  return datasets;
}

/// The model is whole without them, so damaged ones are left out.
void add_properties(std::string_view metadata, GraphFile& file) {
  add_keras_properties(KerasJson::parse(metadata, nullptr, false), file);
}

void require_intact(const Bytes& zip, const std::string& member) {
  if (!is_zip_member_intact(zip.view(), member)) throw FormatError("its " + member + " is damaged (wrong checksum)");
}

}  // namespace

bool read_keras_archive(const InputFile& input, GraphFile& file) {
  std::optional<Bytes> description;
  std::optional<Bytes> weights;
  std::optional<Bytes> metadata;
  try {
    for (const ArchiveMember& member : list_zip(input.path(), input.content())) {
      if (member.name == kKerasDescription) description = member.content;
      if (member.name == kKerasWeights) weights = member.content;
      if (member.name == kKerasMetadata) metadata = member.content;
    }
  } catch (const FormatError& error) {
    throw FormatError(std::string("this archive cannot be unpacked: ") + error.what());
  }
  if (!description || !weights || !is_keras_json(InputFile({}, *description)) ||
      weights->view().starts_with(kLfsPointerMark))
    return false;
  require_intact(input.content(), kKerasDescription);
  // It runs once, for the first who asks, and gives its exception to all of them.
  const std::shared_future<void> checked =
      std::async(std::launch::deferred, require_intact, input.content(), kKerasWeights);
  if (weights->size() <= kLargestWeightsCheckedAtOnce) checked.get();
  KerasDatasets datasets = list_hdf5(input.path(), input.content(), *weights).datasets;
  for (auto& [name, tensor] : datasets) {
    tensor.read = [checked, read = std::move(tensor.read)] {
      checked.get();
      return read();
    };
  }
  add_keras_model(description->view(), KerasWeights(std::move(datasets)), file);
  if (metadata) add_properties(metadata->view(), file);
  return true;
}

void read_keras_hdf5(const InputFile& input, GraphFile& file) {
  Hdf5File stored = list_hdf5(input.path(), input.content(), input.content());
  add_keras_model(stored.model_config, KerasWeights(std::move(stored.datasets), std::move(stored.layer_names)), file);
  add_keras_properties({{"keras_version", stored.keras_version}, {"backend", stored.backend}}, file);
}

bool is_keras_json(const InputFile& input) {
  return is_json_object_with(input, "\"class_name\"") && is_json_object_with(input, "\"config\"") &&
         !is_json_object_with(input, "\"modelTopology\"");
}

void read_keras_json(const InputFile& input, GraphFile& file) { add_keras_model(input.text(), KerasWeights({}), file); }

bool is_keras_shard_list(const InputFile& input) {
  return is_json_object_with(input, "\"weight_map\"") && is_json_object_with(input, ".weights.h5\"");
}

void read_keras_shards(const InputFile& input, GraphFile& file) {
  add_keras_model("", KerasWeights(datasets_in_shards(input)), file);
}

bool is_keras_folder(const std::filesystem::path& folder) {
  std::error_code absent;
  const auto has = [&](std::string_view name) { return std::filesystem::is_regular_file(folder / name, absent); };
  if (!has(kKerasDescription) || !(has(kKerasWeights) || has(kKerasShardList) || has(kKerasMetadata))) return false;
  // Many programs call their settings by that name.
  const InputFile description({}, read_file(folder / kKerasDescription));
  return is_keras_json(description) || (has(kKerasWeights) && description.has_mark(kLfsPointerMark));
}

void read_keras_folder(const std::filesystem::path& folder, GraphFile& file) {
  std::error_code absent;
  OpenedFiles::note(folder / kKerasMetadata);
  if (std::filesystem::is_directory(folder / "assets", absent))
    std::ranges::for_each(files_under(folder / "assets"), OpenedFiles::note);
  const InputFile description({}, read_model_file(folder / kKerasDescription));
  KerasDatasets datasets;
  if (std::filesystem::exists(folder / kKerasWeights, absent)) {
    datasets = datasets_in(folder / kKerasWeights);
  } else if (std::filesystem::exists(folder / kKerasShardList, absent)) {
    datasets = datasets_in_shards(InputFile(folder / kKerasShardList, read_model_file(folder / kKerasShardList)));
  } else {
    for (const std::string& name : names_in(folder)) {
      if (name.ends_with(".weights.h5")) std::ranges::move(datasets_in(folder / name), std::back_inserter(datasets));
    }
  }
  add_keras_model(description.text(), KerasWeights(std::move(datasets)), file);
  if (std::filesystem::is_regular_file(folder / kKerasMetadata, absent))
    add_properties(read_file(folder / kKerasMetadata).view(), file);
}

}  // namespace tracescope::inline formats
