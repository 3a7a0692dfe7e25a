#pragma once

// What TensorFlow's optimiser did to a graph. TensorFlow keeps no account of that, so it is inferred: an op that stays
// keeps its name, and one that went is explained by what became of the ops around it.

#include <span>
#include <string>
#include <vector>

#include "formats/profile/op_finder.h"

namespace tracescope::inline formats {

/// In the order in which they are told.
enum class RewriteKind : uint8_t {
  kFused,       ///< Several ops became one.
  kReplaced,    ///< One op became another.
  kFolded,      ///< Ops became a constant.
  kMerged,      ///< An op computed what another does.
  kSimplified,  ///< An op had no effect, as a product with 1 has none.
  kPruned,      ///< No result depends on it.
  kLowered,     ///< A branch or loop became Switch and Merge ops.
  kAdded,
  kPlumbing,  ///< Calls, Identities, NoOps and spare constants, all in one entry.
};

/// "fused", "replaced" and so on, as in the JSON of `diff`.
std::string_view rewrite_name(RewriteKind kind);

/// An op of the graph that ran. One without a name is left out.
struct RanOp {
  std::string name;
  std::string_view type;
};

/// One for each of the graph's ops. The graph must outlive them.
std::vector<RanOp> ran_ops_of(const FlatGraph& optimized);

struct Rewrite {
  RewriteKind kind = RewriteKind::kPlumbing;
  std::vector<OpId> traced;  ///< Producers first.
  std::vector<int32_t> ran;
  std::string text;  ///< "Softmax and Log became one LogSoftmax". Printable.
};

struct Rewrites {
  std::vector<Rewrite> all;
  /// Per traced op: the op that ran in its very place, or -1.
  std::vector<int32_t> heir;
  /// Per op that ran: the traced op that it is, was named after, or helps to run; or kNoOp.
  std::vector<OpId> source;
  /// Indices into `all`, or -1 for an op that is unchanged.
  std::vector<int32_t> of_traced;
  std::vector<int32_t> of_ran;

  /// The traced ops whose work an op that ran does.
  std::vector<OpId> replaced_by(int32_t ran) const;
};

/// `finder` is of `traced`. It takes time in proportion to the two graphs.
Rewrites find_rewrites(const FlatGraph& traced, const OpFinder& finder, std::span<const RanOp> ran);

}  // namespace tracescope::inline formats
