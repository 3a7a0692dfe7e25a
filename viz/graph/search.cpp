#include "viz/graph/search.h"

#include <re2/re2.h>

#include "formats/support/error.h"
#include "formats/support/text.h"

namespace tracescope {

SearchResult search(const FlatGraph& flat, const std::string& query, bool is_regex, const std::stop_token& stop) {
  RE2::Options options(RE2::Quiet);
  options.set_literal(!is_regex);
  options.set_case_sensitive(false);
  const RE2 pattern(query, options);
  if (!pattern.ok()) return {{}, printable(pattern.error())};
  const auto matches = [&](std::string_view text) { return RE2::PartialMatch({text.data(), text.size()}, pattern); };

  SearchResult result;
  std::vector<SearchHit> by_attribute;
  for (OpId op = 0; op < flat.size(); ++op) {
    if (stop.stop_requested()) throw Cancelled();
    const Node& node = flat.node(op);
    if (matches(node.name) || matches(node.op) || (flat.instance_index(op) > 0 && matches(flat.path(op)))) {
      result.hits.push_back({op, {}});
      continue;
    }
    const Attrs attrs = flat.graph(op).attrs(flat.node_id(op));
    std::string reason = !node.device.empty() && matches(node.device) ? "device=" + std::string(node.device) : "";
    for (const auto& [name, value] : attrs.entries()) {
      // Nearly every op stores its shapes, and they would drown the hits for any number.
      if (!reason.empty() || name == "_output_shapes") continue;
      // Without quotes, so that `padding=SAME` finds what it looks like it should.
      const auto* text = std::get_if<std::string>(&value);
      reason = name + "=" + (text != nullptr ? *text : attr_text(value));
      if (!matches(reason)) reason.clear();
    }
    if (!reason.empty()) by_attribute.push_back({op, printable(shortened(reason, 80))});
  }
  result.hits.insert(result.hits.end(), by_attribute.begin(), by_attribute.end());
  return result;
}

}  // namespace tracescope
