#include "formats/saved/foreign/keras_files.h"

#include "formats/saved/foreign/keras_model.h"
#include "formats/saved/model_files.h"
#include "formats/saved/shipped.h"
#include "formats/support/error.h"
#include "formats/support/file_io.h"

namespace tracescope {
namespace {

constexpr std::string_view kKerasDescription = "config.json";
// A large model has several such files.
constexpr std::string_view kKerasWeightsEnding = ".weights.h5";

void append_datasets(Hdf5File from, Hdf5File& to) {
  to.datasets.insert(to.datasets.end(), std::move_iterator(from.datasets.begin()),
                     std::move_iterator(from.datasets.end()));
}

}  // namespace

void read_keras_archive(const InputFile& input, GraphFile& file) {
  std::optional<Bytes> description;
  Hdf5File weights;
  for (const ArchiveMember& member : list_zip(input.path(), input.content())) {
    const bool has_weights = member.name.ends_with(kKerasWeightsEnding);
    // Someone has zipped it anew.
    if (has_weights && (!member.content || member.name.find('/') != std::string::npos))
      return read_archive(input, file);
    if (has_weights && member.content)
      append_datasets(list_hdf5(input.path(), input.content(), *member.content), weights);
    if (member.name == kKerasDescription) description = member.content;
  }
  if (!description || weights.datasets.empty()) return read_archive(input, file);
  add_keras_model(description->view(), KerasWeights(std::move(weights.datasets)), file);
}

void read_keras_hdf5(const InputFile& input, GraphFile& file) {
  Hdf5File stored = list_hdf5(input.path(), input.content(), input.content());
  add_keras_model(stored.model_config, KerasWeights(std::move(stored.datasets)), file);
}

bool is_keras_json(const InputFile& input) {
  const std::string_view text = input.text();
  const size_t start = text.find_first_not_of(" \t\r\n");
  return start != std::string_view::npos && text[start] == '{' &&
         text.find("\"class_name\"") != std::string_view::npos &&
         text.find("\"modelTopology\"") == std::string_view::npos;
}

void read_keras_json(const InputFile& input, GraphFile& file) { add_keras_model(input.text(), KerasWeights({}), file); }

bool is_keras_folder(const std::filesystem::path& folder) {
  std::error_code absent;
  const auto has = [&](std::string_view name) { return std::filesystem::is_regular_file(folder / name, absent); };
  return has(kKerasDescription) && (has("model.weights.h5") || has("metadata.json"));
}

void read_keras_folder(const std::filesystem::path& folder, GraphFile& file) {
  Hdf5File weights;
  for (const std::string& name : names_in(folder)) {
    if (!name.ends_with(kKerasWeightsEnding)) continue;
    const Bytes content = read_file(folder / name);
    append_datasets(list_hdf5(folder / name, content, content), weights);
  }
  const InputFile description(folder / kKerasDescription, read_file(folder / kKerasDescription));
  add_keras_model(description.text(), KerasWeights(std::move(weights.datasets)), file);
}

}  // namespace tracescope
