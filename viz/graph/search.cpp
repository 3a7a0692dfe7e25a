#include "viz/graph/search.h"

#include <re2/re2.h>

#include <array>
#include <optional>

#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline viz {
namespace {

enum HitRank : uint8_t { kWholeName, kWholeType, kPartOfName, kPartOfScope, kInAttribute, kRankCount };

std::string_view after_last_slash(std::string_view path) { return path.substr(path.rfind('/') + 1); }

class Ranker {
 public:
  explicit Ranker(const RE2& pattern) : pattern_(pattern) {}

  std::optional<HitRank> rank(const DrawnName& name) const {
    const std::string_view own = after_last_slash(name.path);
    if (is(name.path) || is(own)) return kWholeName;
    const bool has_type = !name.type.empty();
    if (has_type && is(name.type)) return kWholeType;
    if (is_in(own) || (has_type && is_in(name.type))) return kPartOfName;
    return is_in(name.path) ? std::optional(kPartOfScope) : std::nullopt;
  }

  std::optional<HitRank> rank(const FlatGraph& flat, OpId op) const {
    const Node& node = flat.node(op);
    const std::string path = flat.instance_index(op) > 0 ? flat.path(op) : "";
    if (!is_in(node.name) && !is_in(node.op) && (path.empty() || !is_in(path))) return std::nullopt;
    if (is(node.name) || (!path.empty() && is(path))) return kWholeName;
    // The end of an op's name is seldom more than its type, which many ops share.
    const std::string_view own = after_last_slash(node.name);
    if (is(node.op) || is(own)) return kWholeType;
    return is_in(node.op) || is_in(own) ? kPartOfName : kPartOfScope;
  }

  /// The first that matches, as "name=value", or else nothing.
  std::string attribute_of(const FlatGraph& flat, OpId op) const {
    const Node& node = flat.node(op);
    if (!node.device.empty() && is_in(node.device)) return "device=" + std::string(node.device);
    const Attrs attrs = flat.graph(op).attrs(flat.node_id(op));
    for (const auto& [name, value] : attrs.entries()) {
      // Nearly every op stores its shapes, and they would drown the hits for any number.
      if (name == "_output_shapes") continue;
      // Without quotes, so that `padding=SAME` finds what it looks like it should.
      const auto* text = std::get_if<std::string>(&value);
      std::string attribute = name + "=" + (text != nullptr ? *text : attr_text(value));
      if (is_in(attribute)) return attribute;
    }
    return "";
  }

 private:
  bool is(std::string_view text) const { return RE2::FullMatch({text.data(), text.size()}, pattern_); }
  bool is_in(std::string_view text) const { return RE2::PartialMatch({text.data(), text.size()}, pattern_); }

  const RE2& pattern_;
};

}  // namespace

SearchResult search(const FlatGraph& flat, const std::string& query, bool is_regex, std::span<const DrawnName> names,
                    const std::stop_token& stop) {
  RE2::Options options(RE2::Quiet);
  options.set_literal(!is_regex);
  options.set_case_sensitive(false);
  const RE2 pattern(query, options);
  if (!pattern.ok()) return {{}, printable(pattern.error())};

  const Ranker ranker(pattern);
  std::array<std::vector<SearchHit>, kRankCount> by_rank;
  for (const DrawnName& name : names) {
    if (stop.stop_requested()) throw Cancelled();
    if (const auto rank = ranker.rank(name)) by_rank[*rank].push_back({name.op, name.detail, name.path, name.item});
  }
  for (OpId op = 0; op < flat.size(); ++op) {
    if (stop.stop_requested()) throw Cancelled();
    if (const auto rank = ranker.rank(flat, op)) {
      by_rank[*rank].push_back({op});
    } else if (const std::string attribute = ranker.attribute_of(flat, op); !attribute.empty()) {
      by_rank[kInAttribute].push_back({op, printable(shortened(attribute, 80))});
    }
  }

  SearchResult result;
  // An op that is found by a drawn name and by its own is listed once.
  std::vector<bool> is_listed(flat.size());
  for (std::vector<SearchHit>& hits : by_rank) {
    for (SearchHit& hit : hits) {
      if (hit.op != kNoOp && is_listed[hit.op]) continue;
      if (hit.op != kNoOp) is_listed[hit.op] = true;
      result.hits.push_back(std::move(hit));
    }
  }
  return result;
}

}  // namespace tracescope::inline viz
