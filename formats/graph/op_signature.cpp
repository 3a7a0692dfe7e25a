#include "formats/graph/op_signature.h"

#include <charconv>
#include <mutex>
#include <unordered_map>

#include "formats/graph/module.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {

// The text of assets/op_signatures.tsv, compiled in. scripts/generate_op_signatures.py describes its columns.
std::string_view op_signature_table();

namespace {

ArgSignature parse_arg(std::string_view text) {
  const auto parts = split(text, ':');
  ArgSignature arg;
  arg.name = parts[0];
  if (parts[1].starts_with('*')) {
    arg.type_list_attr = parts[1].substr(1);
  } else if (parts[1].starts_with('$')) {
    arg.type_attr = parts[1].substr(1);
  } else {
    arg.dtype = dtype_from_name(parts[1]).value_or(DType::kInvalid);
  }
  if (parts.size() > 2) arg.count_attr = parts[2];
  return arg;
}

Bytes from_hex(std::string_view hex) {
  std::string bytes;
  for (size_t index = 0; index + 1 < hex.size(); index += 2) {
    int byte = 0;
    std::from_chars(&hex[index], &hex[index] + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return Bytes(std::move(bytes));
}

AttrSignature parse_attr(std::string_view text) {
  const auto parts = split(text, ':');
  AttrSignature attr{std::string(parts[0]), std::string(parts[1]), {}, {}};
  if (parts.size() > 2 && !parts[2].empty()) attr.default_value = decode_attr(from_hex(parts[2]));
  for (const std::string_view number : split(parts.size() > 3 ? parts[3] : "", ',')) {
    attr.allowed_dtypes.push_back(dtype_from_number(std::stoi(std::string(number))));
  }
  return attr;
}

OpSignature parse_row(std::string_view row) {
  const auto columns = split(row, '\t');
  OpSignature signature;
  signature.name = columns[0];
  for (const auto text : split(columns[1], ' ')) signature.inputs.push_back(parse_arg(text));
  for (const auto text : split(columns[2], ' ')) signature.outputs.push_back(parse_arg(text));
  for (const auto text : split(columns[3], ' ')) signature.attrs.push_back(parse_attr(text));
  signature.is_stateful = columns[4] == "stateful";
  return signature;
}

// Rows are parsed on first use: a graph needs a few dozen of the 1,900.
struct Row {
  std::string_view text;
  std::once_flag parsed;
  OpSignature signature;
};

struct RowIndex {
  RowIndex() {
    const auto lines = split(op_signature_table(), '\n');
    rows.reserve(lines.size());
    for (const std::string_view line : lines) {
      if (!line.empty() && line[0] != '#') rows[names.emplace_back(line.substr(0, line.find('\t')))].text = line;
    }
  }

  std::vector<std::string_view> names;
  std::unordered_map<std::string_view, Row> rows;
};

RowIndex& row_index() {
  static RowIndex index;
  return index;
}

}  // namespace

std::vector<DType> ArgSignature::dtypes(const Attrs& attrs) const {
  if (!type_list_attr.empty()) return attrs.list<DType>(type_list_attr);
  DType element = dtype;
  if (const auto* chosen = type_attr.empty() ? nullptr : attrs.find_as<DType>(type_attr)) element = *chosen;
  int64_t count = 1;
  if (const auto* chosen = count_attr.empty() ? nullptr : attrs.find_as<int64_t>(count_attr)) count = *chosen;
  // A count may come from a file, so it must not size an allocation unchecked.
  std::vector<DType> all(std::clamp<int64_t>(count, 0, kMaxNodes), element);
  return all;
}

const AttrSignature* OpSignature::find_attr(std::string_view attr_name) const {
  const auto attr = std::ranges::find(attrs, attr_name, &AttrSignature::name);
  return attr != attrs.end() ? &*attr : nullptr;
}

void OpSignature::fill_defaults(Attrs& node_attrs) const {
  for (const AttrSignature& attr : attrs) {
    const bool has_default = !std::holds_alternative<std::monostate>(attr.default_value);
    if (has_default && node_attrs.find(attr.name) == nullptr) node_attrs.set(attr.name, attr.default_value);
  }
}

std::vector<DType> OpSignature::output_dtypes(const Attrs& node_attrs) const {
  std::vector<DType> all;
  for (const ArgSignature& output : outputs) {
    const std::vector<DType> some = output.dtypes(node_attrs);
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

const OpSignature* find_op_signature(std::string_view op) {
  auto& rows = row_index().rows;
  const auto found = rows.find(op);
  if (found == rows.end()) return nullptr;
  Row& row = found->second;
  std::call_once(row.parsed, [&row] { row.signature = parse_row(row.text); });
  return &row.signature;
}

const std::vector<std::string_view>& declared_ops() { return row_index().names; }

}  // namespace tracescope::inline formats
