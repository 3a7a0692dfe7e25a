#include "formats/graph/converted_names.h"

#include <map>

#include "formats/graph/module.h"
#include "formats/graph/scope_names.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {

std::string own_name(const FlatGraph& flat, OpId op) {
  if (flat.module().dialect() != Dialect::kOnnx || !flat.is_stored(op)) return "";
  AttrValue value = flat.graph(op).attr(flat.node_id(op), kOwnNameAttr);
  auto* name = std::get_if<std::string>(&value);
  return name != nullptr ? std::move(*name) : "";
}

std::string_view fused_op_name(std::string_view joined, std::string_view work) {
  std::string_view chosen = joined.substr(0, joined.find(';'));
  if (work.empty()) return chosen;
  const auto parts = split(joined, ';');
  // A constant that layers share brings in the name of another layer's product, but no other name from that layer.
  std::map<std::string_view, int> names_in_scope;
  for (const std::string_view part : parts) ++names_in_scope[scope_part(part)];
  int most = 0;
  for (const std::string_view part : parts) {
    if (!lowercased(leaf_part(part)).starts_with(work) || names_in_scope[scope_part(part)] < most) continue;
    most = names_in_scope[scope_part(part)];
    chosen = part;
  }
  return chosen;
}

}  // namespace tracescope::inline formats
