#include "formats/tflite/tflite_options.h"

#include <flatbuffers/flexbuffers.h>
#include <fmt/format.h>

#include <map>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/reader/graph_draft.h"
#include "formats/system/text.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline formats {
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
  if (type == "float32s") return options.numbers<float>(field);
  if (type == "bytes") return fingerprint(options.text(field));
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

/// Calls `visit` for each item of any kind of list, and for each value of a map.
template <typename Visit>
void for_each_flex_item(const flexbuffers::Reference& list, Visit visit) {
  const auto visit_all = [&](const auto& items) {
    for (size_t index = 0; index < items.size(); ++index) visit(items[index], index);
  };
  if (list.IsVector()) visit_all(list.AsVector());
  if (list.IsTypedVector()) visit_all(list.AsTypedVector());
  if (list.IsFixedTypedVector()) visit_all(list.AsFixedTypedVector());
}

/// Lists may share their items, so a small buffer can spell any amount of text. Throws FormatError for too much.
void append_flex_text(const flexbuffers::Reference& value, int depth, std::string& text) {
  if (depth > kDeepestNesting || text.size() > 16 * kLargestCustomOptions) throw FormatError("it is too long");
  if (value.IsBlob()) {
    text += fingerprint({reinterpret_cast<const char*>(value.AsBlob().data()), value.AsBlob().size()});
  } else if (value.IsFloat()) {
    text += fmt::to_string(value.AsDouble());
  } else if (!value.IsAnyVector()) {
    if (value.IsString()) text += '"' + c_escaped(value.AsString().str()) + '"';
    if (value.IsKey()) text += '"' + c_escaped(value.AsKey()) + '"';
    if (value.IsBool()) text += value.AsBool() ? "true" : "false";
    if (value.IsIntOrUint()) text += fmt::to_string(value.AsInt64());
    if (value.IsNull()) text += "null";
  } else {
    text += value.IsMap() ? '{' : '[';
    for_each_flex_item(value, [&](const flexbuffers::Reference& item, size_t index) {
      if (index > 0) text += ", ";
      if (value.IsMap()) text.append(value.AsMap().Keys()[index].AsKey()).append(": ");
      append_flex_text(item, depth + 1, text);
    });
    text += value.IsMap() ? '}' : ']';
  }
}

AttrValue flex_value(const flexbuffers::Reference& value) {
  if (value.IsBool()) return value.AsBool();
  if (value.IsIntOrUint()) return value.AsInt64();
  if (value.IsFloat() && value.AsFloat() == value.AsDouble()) return value.AsFloat();
  if (value.IsString()) return value.AsString().str();
  std::vector<int64_t> integers;
  bool has_only_integers = value.IsAnyVector() && !value.IsMap();
  for_each_flex_item(value, [&](const flexbuffers::Reference& item, size_t /*index*/) {
    has_only_integers &= item.IsIntOrUint();
    if (has_only_integers) integers.push_back(item.AsInt64());
  });
  if (has_only_integers) return integers;
  std::string text;
  append_flex_text(value, 0, text);
  return text;
}

/// Throws FormatError unless they are a map, or as for one of TensorFlow's own ops, its type and its NodeDef.
void add_flex_options(const flexbuffers::Reference& root, Attrs& attrs) {
  if (root.IsMap()) {
    for_each_flex_item(root, [&](const flexbuffers::Reference& value, size_t index) {
      const std::string_view key = root.AsMap().Keys()[index].AsKey();
      if (!key.starts_with('_')) attrs.set(key, flex_value(value));
    });
    return;
  }
  const flexbuffers::Vector pair = root.AsVector();
  const Bytes node(pair[1].AsString().str());
  if (pair.size() != 2 || find_bytes_field(node.view(), fields::kNodeOp) != pair[0].AsString().str())
    throw FormatError("they have no known form");
  for (const std::string_view entry : repeated_field(node.view(), fields::kNodeAttr)) {
    const fields::MapEntry attr(entry);
    if (attr.key.starts_with('_')) continue;
    const AttrValue value = decode_attr(node.slice(attr.value));
    const bool is_plain =
        !std::holds_alternative<std::monostate>(value) && !std::holds_alternative<StoredTensor>(value) &&
        !std::holds_alternative<FunctionName>(value) && !std::holds_alternative<std::vector<FunctionName>>(value);
    attrs.set(attr.key, is_plain ? value : fingerprint(attr.value));
  }
}

/// By custom they are a FlexBuffer, but they may be any bytes.
void add_custom_options(std::string_view stored, Attrs& attrs) {
  if (stored.empty()) return;
  const std::vector<uint8_t> bytes(stored.begin(), stored.begin() + std::min(stored.size(), kLargestCustomOptions));
  std::vector<uint8_t> visited;
  try {
    if (bytes.size() == stored.size() && flexbuffers::VerifyBuffer(bytes.data(), bytes.size(), &visited))
      return add_flex_options(flexbuffers::GetRoot(bytes), attrs);
  } catch (const FormatError&) {
    // They are then compared as bytes.
  }
  attrs.set("custom_options", fingerprint(stored));
}

}  // namespace

LiteCode tflite_op_code(const FlatTable& code) {
  const int32_t number = std::max<int32_t>(code.number<uint8_t>(kCodeBelow128), code.number<int32_t>(kCodeOfAnySize));
  const auto names = schema_row("op", number);
  if (names.empty()) return {fmt::format("BUILTIN_{}", number)};
  const std::string_view custom = code.text(kCodeCustomName);
  if (names[0] != "CUSTOM" || custom.empty())
    return {std::string(names[0]), is_one_of(names[0], {"CUSTOM", "DELEGATE", "STABLEHLO_CUSTOM_CALL"})};
  // The rule of a built-in op says nothing of a custom one that has its name.
  const bool is_taken = !custom.starts_with("Flex") && op_traits(custom, Dialect::kTfLite).is_listed;
  return {fmt::format("{}{}", is_taken ? "CUSTOM_" : "", custom), true};
}

Attrs tflite_options(const FlatTable& op) {
  Attrs attrs;
  add_builtin_options(op, kOperatorOptionsType, "options", attrs);
  add_builtin_options(op, kOperatorLaterOptionsType, "later_options", attrs);
  add_custom_options(op.text(kOperatorCustomOptions), attrs);
  return attrs;
}

}  // namespace tracescope::inline formats
