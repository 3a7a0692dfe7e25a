#include "formats/saved/graph_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "formats/graph/proto_text.h"
#include "formats/saved/event_log.h"
#include "formats/saved/meta_graph.h"
#include "formats/saved/recognise.h"
#include "formats/support/error.h"
#include "formats/support/file_io.h"
#include "formats/wire/records.h"

namespace tracescope {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostFolderEntries = 100'000;

GraphFile read_message(FileKind kind, const Bytes& message) {
  GraphFile file{kind};
  if (kind == FileKind::kSavedModel) add_saved_model(message, file);
  if (kind == FileKind::kMetaGraph) add_meta_graph(message, file);
  if (kind == FileKind::kGraphDef) file.graphs.push_back({message});
  if (file.graphs.empty()) throw FormatError("it holds no graph");
  return file;
}

GraphFile read_content(const Bytes& content, const fs::path& path) {
  if (content.empty()) throw FormatError("the file is empty");
  if (content.view().starts_with(kTraceMagic)) {
    GraphFile file{FileKind::kTrace, {}, read_trace_log(content)};
    file.warnings = file.log->warnings;
    return file;
  }
  if (RecordReader::starts_with_record(content.view())) {
    GraphFile file{FileKind::kEvents};
    add_event_log(content, "", file);
    return file;
  }
  if (const auto kind = binary_message_kind(content.view())) return read_message(*kind, content);
  if (const auto explanation = explain_foreign_file(content.view(), path.filename().string()))
    throw FormatError(*explanation);
  const auto text = decode_text(content.view());
  if (!text) throw FormatError(explain_unrecognised_binary(content.view()));
  const FileKind kind = text_message_kind(*text);
  const char* const type =
      kind == FileKind::kSavedModel ? "SavedModel" : (kind == FileKind::kMetaGraph ? "MetaGraphDef" : "GraphDef");
  const Bytes message(text_to_binary(*text, type));
  if (message.empty()) throw FormatError("it is text that holds no graph");
  return read_message(kind, message);
}

GraphFile read_one_file(const fs::path& path) {
  const Bytes content = read_file(path);
  try {
    return read_content(content, path);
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

std::string_view kind_name(FileKind kind) {
  constexpr std::array kNames = {"graphdef", "metagraph", "savedmodel", "events", "trace"};
  return kNames[static_cast<size_t>(kind)];
}

GraphFile read_graph_file(const fs::path& path) {
  std::error_code absent;
  if (!fs::exists(path, absent) && fs::exists(fs::path(path) += ".index", absent)) {
    throw FileError(path.string(), std::string(kCheckpointExplanation));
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
