#include "formats/graph_file.h"

#include "formats/error.h"
#include "formats/file_io.h"
#include "formats/module.h"
#include "formats/proto_text.h"

namespace tracescope {
namespace {

GraphFile read_content(const Bytes& content) {
  if (content.empty()) throw FormatError("the file is empty");
  GraphFile file;
  if (content.view().starts_with(kTraceMagic)) {
    file.kind = FileKind::kTrace;
    file.log = read_trace_log(content);
    file.warnings = file.log->warnings;
    return file;
  }
  const auto text = decode_text(content.view());
  const Bytes graph_def = text ? Bytes(text_to_binary(*text, "GraphDef")) : content;
  if (count_nodes(graph_def.view()) == 0) throw FormatError("it holds no graph");
  file.graphs.push_back({graph_def});
  return file;
}

}  // namespace

std::string_view kind_name(FileKind kind) { return kind == FileKind::kTrace ? "trace" : "graphdef"; }

GraphFile read_graph_file(const std::filesystem::path& path) {
  const Bytes content = read_file(path);
  try {
    return read_content(content);
  } catch (const FormatError& error) {
    throw FileError(path.string(), error.what());
  }
}

}  // namespace tracescope
