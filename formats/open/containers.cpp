#include "formats/open/containers.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <set>

#include "formats/archive/unpacker.h"
#include "formats/checkpoint/model_files.h"
#include "formats/keras/keras_files.h"
#include "formats/open/readers.h"
#include "formats/open/recognise.h"
#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "formats/system/opened_files.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

namespace fs = std::filesystem;

// A zipped `.keras` file inside a `.tar.gz` needs two.
constexpr int kMostNestedArchives = 2;

thread_local int open_archives = 0;

struct OpenArchive {
  OpenArchive() { ++open_archives; }
  ~OpenArchive() { --open_archives; }
  OpenArchive(const OpenArchive&) = delete;
  OpenArchive& operator=(const OpenArchive&) = delete;
};

// A frozen graph comes with its weights, which a checkpoint's graph beside it may not.
constexpr std::array kModelEndings = {".keras", ".onnx", ".tflite", ".pb",   ".weights.json",
                                      ".h5",    ".hdf5", ".meta",   ".pbtxt"};

/// The position of its ending among those, or their count.
size_t rank_by_ending(const fs::path& file) {
  const std::string name = lowercased(file.filename().string());
  return std::ranges::find_if(kModelEndings, [&](const char* each) { return name.ends_with(each); }) -
         kModelEndings.begin();
}

bool is_event_log_name(const fs::path& file) { return file.filename().string().find("tfevents") != std::string::npos; }

/// For files whose names say nothing. Archives come last, since an `.npz` file is one too.
std::vector<fs::path> models_by_content(const std::vector<fs::path>& files) {
  std::vector<fs::path> models;
  std::vector<fs::path> archives;
  for (const fs::path& file : files) {
    const InputFile input(file, read_file(file));
    const FileFormat* const format = format_of(input);
    // The table of readers takes any text for a graph.
    if (format == nullptr || format->read == nullptr || (format->kind == FileKind::kGraphDef && input.is_text()))
      continue;
    (is_archive(input) && format->kind != FileKind::kKeras ? archives : models).push_back(file);
  }
  return models.empty() ? archives : models;
}

/// A graph may take its variables from any checkpoint in its folder, so all of those count.
void note_stored_values(const fs::path& folder) {
  const auto note_checkpoints = [](const fs::path& place) {
    for (const std::string& name : names_in(place)) {
      if (is_checkpoint_name(name)) OpenedFiles::note(place / name);
      // A folder of versions opens on one of them, but the others are no less a part of it.
      if (name.find_first_not_of("0123456789") == std::string::npos)
        std::ranges::for_each(saved_model_files(place / name), OpenedFiles::note);
    }
  };
  std::ranges::for_each(saved_model_files(folder), OpenedFiles::note);
  note_checkpoints(folder);
  try {
    const fs::path latest = latest_checkpoint(folder);
    if (!latest.empty() && latest.parent_path() != folder) note_checkpoints(latest.parent_path());
  } catch (const FileError&) {
    // No weight comes from a checkpoint that cannot be found.
  }
}

/// Throws FileError.
bool may_have_other_files(const fs::path& file) {
  const FileFormat* const format = format_of(InputFile(file, read_file(file)));
  return format != nullptr && format->has_other_files;
}

/// The index of the latest checkpoint, if the files are checkpoints without a graph; otherwise empty.
fs::path lone_checkpoint_among(const std::vector<fs::path>& files) {
  const auto index = std::ranges::find(files, fs::path(".index"), &fs::path::extension);
  if (index == files.end() || std::ranges::any_of(files, is_named_like_model)) return {};
  const fs::path latest = latest_checkpoint(index->parent_path());
  return latest.empty() ? *index : fs::path(latest) += ".index";
}

/// The model among an archive's files, and whether there are others.
std::pair<fs::path, bool> model_among(const fs::path& folder) {
  const std::vector<fs::path> files = files_under(folder);
  std::vector<fs::path> models = likely_models(files);
  if (models.empty() && files.size() == 1) return {files[0], false};
  if (models.empty() && std::ranges::none_of(files, is_event_log_name)) models = models_by_content(files);
  if (models.empty()) return {folder, false};
  const bool is_version =
      models[0] != folder && holds_saved_model(models[0]) && !highest_version_in(models[0].parent_path()).empty();
  const bool is_checkpoint = models[0].extension() == ".meta" && !checkpoint_graph_in(models[0].parent_path()).empty();
  if (is_version) return {models[0].parent_path(), false};
  return {is_checkpoint ? checkpoint_graph_in(models[0].parent_path()) : models[0], models.size() > 1};
}

}  // namespace

bool is_archive(const InputFile& input) {
  constexpr size_t kTarMarkOffset = 257;
  return is_zip_archive(input) || input.has_mark("\x1f\x8b") ||
         input.has_mark(
             "\xfd"
             "7zXZ") ||
         (input.has_mark("BZh") && input.has_mark("1AY&SY", 4)) || input.has_mark("ustar", kTarMarkOffset);
}

void read_archive(const InputFile& input, GraphFile& file) {
  if (open_archives >= kMostNestedArchives) throw FormatError("it is an archive inside two others. Unpack it first");
  const OpenArchive open;
  std::shared_ptr<const ScratchFolder> scratch;
  try {
    scratch = unpack(input.path());
  } catch (const FormatError& error) {
    throw FormatError(std::string("this archive cannot be unpacked: ") + error.what());
  }
  const auto inner_name = [&](std::string path) {
    const std::string prefix = scratch->path().string();
    for (size_t start = 0; (start = path.find(prefix)) != std::string::npos;)
      path.replace(start, prefix.size() + (path.compare(start + prefix.size(), 1, "/") == 0 ? 1 : 0), "");
    return path;
  };
  try {
    const fs::path checkpoint = lone_checkpoint_among(files_under(scratch->path()));
    if (!checkpoint.empty()) throw ArchivedCheckpoint(input.path(), checkpoint, scratch);
    const auto [model, has_others] = model_among(scratch->path());
    file = read_graph_file(model);
    if (has_others)
      file.warnings.push_back(
          fmt::format("of the models in it, '{}' is shown. Unpack it for the others", printable(inner_name(model))));
  } catch (const ArchivedCheckpoint&) {
    throw;
  } catch (const FileError& error) {
    const std::string cause = inner_name(error.what());
    throw FormatError(cause.starts_with(':') ? "the archive holds no model that tracescope knows"
                                             : "in the archive, " + cause);
  }
  file.scratch_folders.push_back(scratch);
}

fs::path highest_version_in(const fs::path& folder) {
  std::map<std::pair<size_t, std::string>, std::string> by_value;
  for (const std::string& name : names_in(folder)) {
    if (name.find_first_not_of("0123456789") != std::string::npos || !holds_saved_model(folder / name)) continue;
    const std::string digits = name.substr(std::min(name.find_first_not_of('0'), name.size()));
    by_value[{digits.size(), digits}] = name;
  }
  return by_value.empty() ? fs::path() : folder / by_value.rbegin()->second;
}

fs::path checkpoint_graph_in(const fs::path& folder) {
  std::vector<std::string> graphs = names_in(folder);
  std::erase_if(graphs, [](const std::string& name) { return !name.ends_with(".meta"); });
  if (graphs.size() <= 1) return graphs.empty() ? fs::path() : folder / graphs[0];
  const std::string latest = latest_checkpoint(folder).filename().string() + ".meta";
  return std::ranges::count(graphs, latest) > 0 ? folder / latest : fs::path();
}

bool is_named_like_model(const fs::path& file) {
  return rank_by_ending(file) < kModelEndings.size() || is_event_log_name(file) || file.extension() == ".tftrace";
}

std::vector<fs::path> likely_models(const std::vector<fs::path>& files) {
  std::multimap<int64_t, fs::path> by_rank;
  for (const fs::path& file : files) {
    const fs::path name = file.filename();
    const size_t rank = rank_by_ending(file);
    if (name == "saved_model.pb" || name == "saved_model.pbtxt" ||
        (name == "config.json" && is_keras_folder(file.parent_path()))) {
      by_rank.emplace(-1, file.parent_path());
    } else if (rank < kModelEndings.size() && !holds_saved_model(file.parent_path()) &&
               !is_keras_folder(file.parent_path())) {
      by_rank.emplace(rank, file);
    }
  }
  std::vector<fs::path> models;
  models.reserve(by_rank.size());
  for (auto& [rank, path] : by_rank) models.push_back(std::move(path));
  return models;
}

std::vector<fs::path> saved_model_files(const fs::path& folder) {
  if (!holds_saved_model(folder)) return {};
  std::vector<fs::path> files = {folder / "saved_model.pb", folder / "saved_model.pbtxt", folder / "fingerprint.pb",
                                 folder / "keras_metadata.pb"};
  for (const char* part : {"variables", "assets", "assets.extra", "debug"}) {
    try {
      std::ranges::move(files_under(folder / part), std::back_inserter(files));
    } catch (const FileError&) {
      // A model need not have these folders.
    }
  }
  return files;
}

std::vector<fs::path> files_of_input(const fs::path& input) {
  const OpenedFiles opened;
  std::error_code absent;
  const bool is_folder = fs::is_directory(input, absent);
  if (!fs::exists(input, absent) && !fs::exists(fs::path(input) += ".index", absent)) return {};
  std::set<fs::path> folders;
  for (const fs::path& spelling : {fs::absolute(input, absent), fs::canonical(input, absent)}) {
    if (!spelling.empty()) folders.insert(is_folder ? spelling : spelling.parent_path());
  }
  try {
    // What is read here is thrown away, so a file that stands alone is spared the time.
    if (is_folder || may_have_other_files(input)) {
      const GraphFile file = read_graph_file(input);
      for (const StoredGraph& graph : file.graphs) {
        if (file.kind == FileKind::kEvents) folders.insert(file.location / graph.run);
      }
    }
  } catch (const FileError&) {
    // Whoever opens the input reports the fault.
  }
  std::ranges::for_each(folders, note_stored_values);
  return opened.paths();
}

}  // namespace tracescope::inline formats
