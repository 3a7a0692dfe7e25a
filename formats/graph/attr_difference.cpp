#include "formats/graph/attr_difference.h"

#include <cstring>
#include <map>

#include "formats/graph/dialect.h"
#include "formats/graph/node_digest.h"
#include "formats/graph/onnx_defaults.h"
#include "formats/graph/op_signature.h"
#include "formats/graph/proto_convert.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline formats {
namespace {

bool have_same_elements(const StoredTensor& first, const StoredTensor& second) {
  constexpr int64_t kAlwaysLoaded = 4096;
  if (first.type() != second.type()) return false;
  if (!first.encoded().empty() && first.encoded().view() == second.encoded().view()) return true;
  // One value may stand for a huge tensor, which is then loaded only if the other really holds that much.
  const auto stored = static_cast<int64_t>(std::max(first.encoded().size(), second.encoded().size()));
  if (first.type().shape.element_count() > std::max(stored, kAlwaysLoaded)) return false;
  try {
    const Array ours = first.load();
    const Array theirs = second.load();
    if (ours.dtype() == DType::kString)
      return std::ranges::equal(ours.elements<std::string>(), theirs.elements<std::string>());
    return ours.size() == 0 || std::memcmp(ours.data(), theirs.data(), ours.byte_size()) == 0;
  } catch (const FormatError&) {
    return false;
  }
}

/// The digests of two recordings cannot be compared.
bool is_withheld(const AttrValue* value) {
  const auto* tensor = std::get_if<StoredTensor>(value);
  return tensor != nullptr && tensor->encoded().view().find(kWithheldMark) != std::string_view::npos;
}

std::string encoded(const AttrValue& value) {
  proto::AttrValue message;
  to_proto(value, message);
  return serialize(message);
}

bool are_same(const AttrValue& first, const AttrValue& second) {
  const auto* tensor = std::get_if<StoredTensor>(&first);
  const auto* other = std::get_if<StoredTensor>(&second);
  if (tensor == nullptr && other == nullptr) return encoded(first) == encoded(second);
  return tensor != nullptr && other != nullptr && have_same_elements(*tensor, *other);
}

/// An attribute that cannot be decoded, such as a list of tensors, is compared by these bytes.
std::string_view stored_attr(const Node& node, std::string_view name) {
  for (const std::string_view entry : repeated_field(node.encoded, fields::kNodeAttr)) {
    if (const fields::MapEntry attr(entry); attr.key == name) return attr.value;
  }
  return {};
}

Attrs with_defaults(const Graph& graph, NodeId id) {
  Attrs attrs = graph.attrs(id);
  const OpSignature* signature = find_op_signature(graph.node(id).op);
  if (signature != nullptr && attrs.find(kOutputTypesAttr) == nullptr) signature->fill_defaults(attrs);
  return attrs;
}

bool counts(const Node& node, const Attrs::Entry& attr) {
  const auto* text = std::get_if<std::string>(&attr.value);
  return !is_annotation(node, attr.name, text != nullptr ? *text : "") &&
         !std::holds_alternative<FunctionName>(attr.value) &&
         !std::holds_alternative<std::vector<FunctionName>>(attr.value);
}

}  // namespace

std::vector<AttrDifference> attr_differences(const Graph& earlier_graph, NodeId earlier, const Graph& later_graph,
                                             NodeId later, Dialect dialect) {
  Attrs before = with_defaults(earlier_graph, earlier);
  Attrs after = with_defaults(later_graph, later);
  if (dialect == Dialect::kOnnx) {
    fill_onnx_defaults(earlier_graph.node(earlier).op, before, after);
    fill_onnx_defaults(later_graph.node(later).op, after, before);
  }
  std::map<std::string_view, std::pair<const AttrValue*, const AttrValue*>> by_name;
  for (const Attrs::Entry& attr : before.entries()) {
    if (counts(earlier_graph.node(earlier), attr)) by_name[attr.name] = {&attr.value, after.find(attr.name)};
  }
  for (const Attrs::Entry& attr : after.entries()) {
    if (counts(later_graph.node(later), attr)) by_name[attr.name] = {before.find(attr.name), &attr.value};
  }
  std::vector<AttrDifference> differences;
  for (const auto& [name, values] : by_name) {
    if (values.first != nullptr && values.second != nullptr && are_same(*values.first, *values.second) &&
        (!std::holds_alternative<std::monostate>(*values.first) ||
         stored_attr(earlier_graph.node(earlier), name) == stored_attr(later_graph.node(later), name)))
      continue;
    AttrDifference& difference = differences.emplace_back(AttrDifference{printable(name)});
    if (values.first != nullptr) difference.before = attr_text(*values.first);
    if (values.second != nullptr) difference.after = attr_text(*values.second);
    if (difference.before != difference.after) continue;
    difference.after += is_withheld(values.first) || is_withheld(values.second)
                            ? ", whose values were not kept and may differ"
                            : " with other values";
  }
  return differences;
}

}  // namespace tracescope::inline formats
