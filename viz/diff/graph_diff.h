#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/profile/rewrites.h"
#include "viz/diff/op_pairing.h"

namespace tracescope::inline viz {

/// kReshaped is a change in nothing but output shapes, which is usually the consequence of another.
enum class Change : uint8_t { kNone, kAdded, kRemoved, kChanged, kReshaped };

/// "added", "removed", "changed" or "reshaped"; empty for none.
std::string_view change_name(Change change);
/// "+", "-" or "~".
std::string_view change_sign(Change change);

/// One way in which a changed op differs. Its texts are printable.
struct Difference {
  /// "type", "attribute", "device", "function", "inputs", "control-inputs", "shapes", a table's "contents", or
  /// "rewrite", which has only a sentence, in `after`.
  std::string_view kind;
  std::string name;  ///< Of an attribute.
  std::string before;
  std::string after;

  std::string to_string() const;
};

struct OpChange {
  Change change = Change::kNone;
  std::array<OpId, 2> ops = {kNoOp, kNoOp};  ///< By side.
  std::vector<Difference> differences;
  int32_t rewrite = -1;  ///< Index into the diff's rewrites.

  /// Set if the change is one of a layer, for which `ops` then has the ops that give its results.
  struct Layer {
    std::array<std::string, 2> names;  ///< By side. Any bytes.
    std::string type;
    OpId later_source = kNoOp;  ///< For a removed layer: the op of the later graph that it would follow.
  };
  std::shared_ptr<const Layer> layer{};

  /// The later side, unless the op is gone from it.
  size_t side() const { return change == Change::kRemoved ? kBefore : kAfter; }
};

/// What differs between two graphs, with their calls opened. Another name alone is no difference.
/// Once all differences are added, any thread may read it.
class GraphDiff {
 public:
  GraphDiff(DiffSide before, DiffSide after);
  /// Between a graph and its optimised form. Only what the rewrites tell is a change, so a device or an attribute is
  /// none.
  GraphDiff(DiffSide traced, DiffSide optimized, std::shared_ptr<const Rewrites> rewrites);
  /// Between two models whose layers were compared. No ops are paired, and all counts are of layers.
  GraphDiff(DiffSide before, DiffSide after, std::vector<OpChange> changes, int64_t unchanged, int64_t renamed);
  /// For what the graphs themselves do not show. The op of the later graph must have a partner.
  void add_difference(OpId later, Difference difference);

  const DiffSide& side(size_t which) const { return sides_[which]; }
  const Pairing& pairing() const { return pairing_; }
  /// In the graphs' order: first changed and added ops, then removed ones, then those that are only reshaped.
  const std::vector<OpChange>& changes() const { return changes_; }
  /// Null unless it was made from them. The changes then come in their order.
  const Rewrites* rewrites() const { return rewrites_.get(); }
  bool is_by_layers() const { return unchanged_layers_.has_value(); }
  /// The path of the change's op, or the name of its layer. Any bytes.
  std::string name_of(const OpChange& change, size_t side) const;
  /// The type of its op or layer, on the side that it is shown on. Any bytes.
  std::string_view type_of(const OpChange& change) const;
  int64_t count(Change change) const;
  int64_t unchanged_count() const;
  /// Paired ops whose paths differ.
  int64_t renamed_count() const { return renamed_count_; }
  /// "2 added, 0 removed, 3 changed, 40 unchanged".
  std::string summary() const;

 private:
  std::array<DiffSide, 2> sides_;
  Pairing pairing_;
  std::vector<OpChange> changes_;
  std::shared_ptr<const Rewrites> rewrites_;
  int64_t renamed_count_ = 0;
  std::optional<int64_t> unchanged_layers_;
};

/// The printable path of the op by which one of the diff's rewrites is known; empty for the plumbing.
std::string place_of(const GraphDiff& diff, const Rewrite& rewrite);

}  // namespace tracescope::inline viz
