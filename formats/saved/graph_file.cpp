#include "formats/saved/graph_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/saved/event_log.h"
#include "formats/saved/keras_metadata.h"
#include "formats/saved/readers.h"
#include "formats/support/error.h"
#include "formats/support/file_io.h"

namespace tracescope {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostFolderEntries = 100'000;

/// The graphs are whole without it, so a fault in it is only a warning.
void add_keras_notes(const fs::path& path, GraphFile& file) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return;
  try {
    const auto notes = std::make_shared<const ModelNotes>(read_keras_metadata(read_file(path).view()));
    for (StoredGraph& graph : file.graphs) graph.notes = notes;
  } catch (const std::runtime_error& error) {
    file.warnings.push_back(
        fmt::format("skipped {}, so the layers' classes are inferred: {}", path.filename().string(), error.what()));
  }
}

GraphFile read_one_file(const fs::path& path) {
  try {
    GraphFile file = read_by_format(InputFile(path, read_file(path)));
    if (file.kind == FileKind::kSavedModel) add_keras_notes(path.parent_path() / "keras_metadata.pb", file);
    return file;
  } catch (const FormatError& error) {
    throw FileError(path.string(), error.what());
  }
}

/// Sorted, with a folder's own files before those of its subfolders. Links to folders are not followed.
std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  size_t visited = 0;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    if (++visited > kMostFolderEntries)
      throw FileError(folder.string(), "the folder is too large to search; name a model or a log inside it");
    std::error_code broken_link;
    if (entry->is_regular_file(broken_link)) files.push_back(entry->path());
  }
  if (error) throw FileError(folder.string(), "cannot list: " + error.message());
  std::ranges::sort(files, {}, [](const fs::path& file) { return std::pair(file.parent_path(), file.filename()); });
  return files;
}

GraphFile read_folder(const fs::path& folder) {
  std::error_code absent;
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (fs::exists(folder / name, absent)) return read_one_file(folder / name);
  }
  GraphFile file{FileKind::kEvents};
  bool has_log = false;
  fs::path suggestion;
  for (const fs::path& path : files_under(folder)) {
    if (path.stem() == "saved_model" ||
        (suggestion.empty() && (path.extension() == ".meta" || path.extension() == ".pb")))
      suggestion = path;
    if (path.filename().string().find("tfevents") == std::string::npos) continue;
    has_log = true;
    const fs::path relative = path.lexically_relative(folder);
    try {
      add_event_log(read_file(path), relative.parent_path().string(), file);
    } catch (const std::runtime_error& error) {
      file.warnings.push_back(fmt::format("skipped {}: {}", relative.string(), error.what()));
    }
  }
  if (has_log && (!file.graphs.empty() || suggestion.empty())) return file;
  throw FileError(folder.string(), "the folder is neither a SavedModel nor a log folder with a graph" +
                                       (suggestion.empty() ? "" : "; try " + suggestion.string()));
}

}  // namespace

GraphFile read_graph_file(const fs::path& path) {
  std::error_code absent;
  if (!fs::exists(path, absent) && fs::exists(fs::path(path) += ".index", absent)) {
    throw FileError(path.string(), std::string(kCheckpointAdvice));
  }
  GraphFile file = fs::is_directory(path, absent) ? read_folder(path) : read_one_file(path);
  if (file.kind == FileKind::kEvents && file.graphs.empty()) {
    throw FileError(path.string(),
                    "the event log holds no graph; write one with tf.summary.graph or tf.summary.trace_export" +
                        (file.warnings.empty() ? "" : " (" + file.warnings[0] + ")"));
  }
  return file;
}

}  // namespace tracescope
