#pragma once

#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "formats/graph/flat_graph.h"

namespace tracescope::inline viz {

/// A name that the picture shows and no op may have: a layer's, a group's, a weight's, a tensor's or a key.
struct DrawnName {
  std::string path;    ///< Printable, and what follows its last slash counts as its own name.
  std::string type;    ///< A layer's class, which is searched too; otherwise empty.
  std::string detail;  ///< What it is, such as "weight".
  OpId op = kNoOp;     ///< What to select, unless it has an item.
  int32_t item = -1;   ///< Of the outline.
};

struct SearchHit {
  OpId op = kNoOp;     ///< kNoOp for a group.
  std::string reason;  ///< The attribute that matched, as "name=value", or what a drawn name is; otherwise empty.
  std::string name;    ///< The drawn name that matched; empty for an op's own.
  int32_t item = -1;   ///< As in DrawnName.
};

struct SearchResult {
  /// Whole names first, then whole types, parts of either, parts of the scopes around, and attributes. Within each,
  /// drawn names come before ops, which are in graph order.
  std::vector<SearchHit> hits;
  std::string problem;  ///< What is wrong with the regular expression, if anything.
};

/// Finds the names, and the ops, inside opened calls too, whose path, type or an attribute contains the query, ignoring
/// case. A regular expression has RE2's syntax, and takes linear time. Throws Cancelled.
SearchResult search(const FlatGraph& flat, const std::string& query, bool is_regex,
                    std::span<const DrawnName> names = {}, const std::stop_token& stop = {});

}  // namespace tracescope::inline viz
