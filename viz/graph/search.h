#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "formats/graph/flat_graph.h"

namespace tracescope {

struct SearchHit {
  OpId op = kNoOp;
  std::string reason;  ///< The attribute that matched, as "name=value"; empty for a name or an op type.
};

struct SearchResult {
  std::vector<SearchHit> hits;  ///< Names and op types first, then attributes, each in graph order.
  std::string problem;          ///< What is wrong with the regular expression, if anything.
};

/// Finds the ops, inside opened calls too, whose path, type or an attribute contains the query, ignoring case.
/// A regular expression has RE2's syntax, and takes linear time. Throws Cancelled.
SearchResult search(const FlatGraph& flat, const std::string& query, bool is_regex, const std::stop_token& stop = {});

}  // namespace tracescope
