#include "formats/saved/foreign/tflite_options.h"

#include <flatbuffers/flexbuffers.h>
#include <fmt/format.h>

#include <map>

#include "formats/support/text.h"

namespace tracescope {
namespace {

// Positions of fields in the tables OperatorCode and Operator.
constexpr int kCodeBelow128 = 0;
constexpr int kCodeCustomName = 1;
constexpr int kCodeOfAnySize = 3;
constexpr int kOperatorOptionsType = 3;
constexpr int kOperatorCustomOptions = 5;
constexpr int kOperatorLaterOptionsType = 11;

constexpr size_t kLargestCustomOptions = 4096;

/// The words of the row that starts with `kind` and `number`; none if there is no such row.
std::vector<std::string_view> schema_row(std::string_view kind, int64_t number) {
  static const auto rows = [] {
    std::map<std::string_view, std::string_view> by_key;
    for (const std::string_view line : split(kTfLiteSchemaTable, '\n')) {
      if (const size_t tab = line.rfind('\t'); tab != std::string_view::npos)
        by_key.emplace(line.substr(0, tab), line.substr(tab + 1));
    }
    return by_key;
  }();
  const auto found = rows.find(fmt::format("{}\t{}", kind, number));
  return found != rows.end() ? split(found->second, ' ') : std::vector<std::string_view>();
}

AttrValue option_value(const FlatTable& options, int field, std::string_view type, int32_t absent) {
  if (type == "bool") return options.number<uint8_t>(field, static_cast<uint8_t>(absent)) != 0;
  if (type == "float32") return options.number<float>(field, static_cast<float>(absent));
  if (type == "int32") return int64_t{options.number<int32_t>(field, absent)};
  if (type == "int64") return options.number<int64_t>(field, absent);
  if (type == "string") return std::string(options.text(field));
  if (type == "int32s") return options.numbers<int32_t, int64_t>(field);
  if (type == "int64s") return options.numbers<int64_t>(field);
  // Any other type is a byte, and may be the name of an enumeration.
  const int64_t value = options.number<uint8_t>(field, static_cast<uint8_t>(absent));
  const auto names = schema_row(type, value);
  return names.empty() ? AttrValue(value) : AttrValue(std::string(names[0]));
}

/// The table of options comes right after the field that gives its type.
void add_builtin_options(const FlatTable& op, int type_field, std::string_view kind, Attrs& attrs) {
  for (const std::string_view word : schema_row(kind, op.number<uint8_t>(type_field))) {
    const auto parts = split(word, ':');
    const int field = std::stoi(std::string(parts.at(0)));
    const int32_t absent = parts.size() > 3 ? std::stoi(std::string(parts[3])) : 0;
    attrs.set(parts.at(1), option_value(op.table(type_field + 1), field, parts.at(2), absent));
  }
}

/// By custom they are a FlexBuffer's map, but they may be any bytes.
void add_custom_options(std::string_view stored, Attrs& attrs) {
  if (stored.empty()) return;
  const std::vector<uint8_t> bytes(stored.begin(), stored.begin() + std::min(stored.size(), kLargestCustomOptions));
  std::vector<uint8_t> visited;
  if (bytes.size() < stored.size() || !flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited) ||
      !flexbuffers::GetRoot(bytes).IsMap()) {
    attrs.set("custom_options", counted(std::ssize(stored), "byte"));
    return;
  }
  const flexbuffers::Map options = flexbuffers::GetRoot(bytes).AsMap();
  for (size_t index = 0; index < std::min(options.size(), options.Keys().size()); ++index) {
    const flexbuffers::Reference value = options.Values()[index];
    AttrValue shown = std::string("(a list or a map)");
    if (value.IsBool()) shown = value.AsBool();
    if (value.IsIntOrUint()) shown = value.AsInt64();
    if (value.IsFloat()) shown = value.AsFloat();
    if (value.IsString()) shown = value.AsString().str();
    const std::string_view key = options.Keys()[index].AsKey();
    if (!key.starts_with('_')) attrs.set(key, std::move(shown));
  }
}

}  // namespace

std::string tflite_op_name(const FlatTable& code) {
  const int32_t number = std::max<int32_t>(code.number<uint8_t>(kCodeBelow128), code.number<int32_t>(kCodeOfAnySize));
  const auto names = schema_row("op", number);
  if (names.empty()) return fmt::format("BUILTIN_{}", number);
  const std::string_view custom = code.text(kCodeCustomName);
  return std::string(names[0] == "CUSTOM" && !custom.empty() ? custom : names[0]);
}

Attrs tflite_options(const FlatTable& op) {
  Attrs attrs;
  add_builtin_options(op, kOperatorOptionsType, "options", attrs);
  add_builtin_options(op, kOperatorLaterOptionsType, "later_options", attrs);
  add_custom_options(op.bytes(kOperatorCustomOptions), attrs);
  return attrs;
}

}  // namespace tracescope
