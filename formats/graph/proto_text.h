#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracescope::inline formats {

/// Messages in a text file may nest this deeply.
inline constexpr int kMaxTextNesting = 100;

/// The content as UTF-8 without a byte order mark, if it looks like UTF-8 or UTF-16 text.
std::optional<std::string> decode_text(std::string_view content);

/// Converts protobuf text to the binary form of `message_type`, "GraphDef", "MetaGraphDef", "SavedModel" or
/// "CheckpointState". Unknown fields are skipped. Throws FormatError, with the line and column.
std::string text_to_binary(std::string_view text, std::string_view message_type);

/// A newer TensorFlow may write the name of a dtype or full type that the schema lacks, which the parser would refuse.
/// This puts a number without a meaning in the place of each, and returns the names.
std::vector<std::string> replace_unknown_types(std::string& text);

/// The reverse of `text_to_binary`. Unknown fields have no name to print and are left out. Throws FormatError.
std::string binary_to_text(std::string_view binary, std::string_view message_type);

/// The encoded FileDescriptorSet of the GraphDef and SavedModel schemas, for building message classes in another
/// language.
std::string graph_schema();

}  // namespace tracescope::inline formats
