#include "formats/graph/proto_text.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include <climits>
#include <set>

#include "formats/graph/proto_convert.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

namespace pb = google::protobuf;

constexpr size_t kSniffedBytes = 4096;

class FirstError : public pb::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, pb::io::ColumnNumber column, absl::string_view problem) override {
#else
  void AddError(int line, pb::io::ColumnNumber column, const std::string& problem) override {
#endif
    if (!message.empty()) return;
    message = fmt::format("line {}, column {}: {}", line + 1, column + 1, shortened(printable(problem), 200));
  }

  std::string message;
};

/// Text may spell out the message in an Any. Only an asset's is of use, and the fields of any other are skipped.
class AnyTypeFinder : public pb::TextFormat::Finder {
 public:
  const pb::Descriptor* FindAnyType(const pb::Message& /*any*/, const std::string& /*prefix*/,
                                    const std::string& name) const override {
    return name.ends_with(".AssetFileDef") ? proto::AssetFileDef::descriptor()
                                           : proto::StructuredValue::None::descriptor();
  }
};

bool is_unknown_type_name(const std::string& word) {
  return (word.starts_with("DT_") && proto::DataType_descriptor()->FindValueByName(word) == nullptr) ||
         (word.starts_with("TFT_") && proto::FullTypeId_descriptor()->FindValueByName(word) == nullptr);
}

/// Where the word, string, comment or single character that starts there ends.
size_t token_end(std::string_view text, size_t start) {
  const char first = text[start];
  if (first == '#') return std::min(text.find('\n', start), text.size());
  size_t end = start + 1;
  if (first == '"' || first == '\'') {
    while (end < text.size() && text[end] != first) end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  const auto is_in_word = [](char letter) { return std::isalnum(static_cast<uint8_t>(letter)) != 0 || letter == '_'; };
  while (is_in_word(first) && end < text.size() && is_in_word(text[end])) ++end;
  return end;
}

bool is_text_byte(char byte) { return static_cast<uint8_t>(byte) >= ' ' || (byte >= '\t' && byte <= '\r'); }

/// UTF-16 without a mark shows itself by the zero that pads each of its first, ASCII, characters.
bool is_padded_ascii(std::string_view content, size_t zero_offset) {
  constexpr size_t kEnough = 16;
  if (content.size() < kEnough) return false;
  for (size_t offset = 0; offset < kEnough; offset += 2) {
    if (content[offset + zero_offset] != 0 || !is_text_byte(content[offset + 1 - zero_offset])) return false;
  }
  return true;
}

std::unique_ptr<pb::Message> new_message(std::string_view message_type) {
  if (message_type == "SavedModel") return std::make_unique<proto::SavedModel>();
  if (message_type == "MetaGraphDef") return std::make_unique<proto::MetaGraphDef>();
  if (message_type == "CheckpointState") return std::make_unique<proto::CheckpointState>();
  return std::make_unique<proto::GraphDef>();
}

}  // namespace

std::optional<std::string> decode_text(std::string_view content) {
  if (content.starts_with("\xff\xfe")) return from_utf16(content.substr(2), std::endian::little);
  if (content.starts_with("\xfe\xff")) return from_utf16(content.substr(2), std::endian::big);
  if (is_padded_ascii(content, 1)) return from_utf16(content, std::endian::little);
  if (is_padded_ascii(content, 0)) return from_utf16(content, std::endian::big);
  while (content.starts_with("\xef\xbb\xbf")) content.remove_prefix(3);
  // DOS editors end a file with Ctrl+Z.
  if (content.ends_with('\x1a')) content.remove_suffix(1);
  if (!std::ranges::all_of(content.substr(0, kSniffedBytes), is_text_byte)) return std::nullopt;
  return std::string(content);
}

std::string text_to_binary(std::string_view text, std::string_view message_type) {
  if (text.size() > INT_MAX) throw FormatError("it is larger than 2 GiB, the most that protobuf text can be");
  FirstError error;
  const AnyTypeFinder finder;
  pb::TextFormat::Parser parser;
  parser.SetFinder(&finder);
  parser.RecordErrorsTo(&error);
  parser.AllowUnknownField(true);
  parser.AllowUnknownExtension(true);
  parser.SetRecursionLimit(kMaxTextNesting);
  pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  const auto message = new_message(message_type);
  // Merge, unlike Parse, lets a singular field repeat, as it does in two graphs written one after the other.
  if (!parser.Merge(&stream, message.get())) throw FormatError(error.message);
  return serialize(*message);
}

std::vector<std::string> replace_unknown_types(std::string& text) {
  std::set<std::string> names;
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    end = token_end(text, start);
    if (text[start] != 'D' && text[start] != 'T') continue;
    const std::string word = text.substr(start, end - start);
    if (!is_unknown_type_name(word)) continue;
    names.insert(word);
    // Padded, so that a later error has the right column.
    text.replace(start, word.size(), fmt::format("{:<{}}", 99, word.size()));
  }
  return {names.begin(), names.end()};
}

std::string binary_to_text(std::string_view binary, std::string_view message_type) {
  const auto message = new_message(message_type);
  parse_into(*message, binary);
  pb::TextFormat::Printer printer;
  printer.SetHideUnknownFields(true);
  std::string text;
  printer.PrintToString(*message, &text);
  return text;
}

std::string graph_schema() {
  pb::FileDescriptorSet files;
  proto::TensorShapeProto::descriptor()->file()->CopyTo(files.add_file());
  proto::GraphDef::descriptor()->file()->CopyTo(files.add_file());
  google::protobuf::Any::descriptor()->file()->CopyTo(files.add_file());
  proto::SavedModel::descriptor()->file()->CopyTo(files.add_file());
  return serialize(files);
}

}  // namespace tracescope::inline formats
