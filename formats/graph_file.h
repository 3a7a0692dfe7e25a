#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/bytes.h"
#include "formats/trace_log.h"

namespace tracescope {

enum class FileKind { kGraphDef, kTrace };

/// As in the JSON of `info`.
std::string_view kind_name(FileKind kind);

/// One GraphDef in a file.
struct StoredGraph {
  Bytes graph_def;  ///< Binary, whatever the file was.
};

/// A file taken apart, with its graphs not yet indexed.
struct GraphFile {
  FileKind kind = FileKind::kGraphDef;
  std::vector<StoredGraph> graphs;  ///< Empty for a trace, whose graphs are in its log.
  std::optional<TraceLog> log;
  std::vector<std::string> warnings;
};

/// Recognises the file by its content. Throws FileError. Nothing in the file is executed, and no other file that it
/// names is opened.
[[nodiscard]] GraphFile read_graph_file(const std::filesystem::path& path);

}  // namespace tracescope
