#pragma once

// What kind of file some content is. Extensions mislead, so names count only where the content has no mark at all.

#include <optional>
#include <string>
#include <string_view>

#include "formats/saved/graph_file.h"

namespace tracescope {

inline constexpr std::string_view kCheckpointExplanation =
    "it is part of a TensorFlow checkpoint, which holds variable values and no graph. Open the .meta file beside it if "
    "there is one, or else a SavedModel of the same model";

/// GraphDef, MetaGraphDef or SavedModel, judged by where the first node lies.
std::optional<FileKind> binary_message_kind(std::string_view content);

/// The same for protobuf text, judged by its first telling field. GraphDef if there is none.
FileKind text_message_kind(std::string_view text);

/// For a known kind of file that tracescope does not read: what it is, and what to do instead.
std::optional<std::string> explain_foreign_file(std::string_view content, std::string_view file_name);

std::string explain_unrecognised_binary(std::string_view content);

}  // namespace tracescope
