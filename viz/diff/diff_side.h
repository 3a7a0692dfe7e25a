#pragma once

#include <memory>
#include <span>
#include <vector>

#include "formats/graph/flat_graph.h"
#include "formats/graph/node_digest.h"

namespace tracescope::inline viz {

/// One of two graphs that are being compared. Edges run straight through the parameters and results of opened calls,
/// which are left out. Immutable, so any thread may read it.
class DiffSide {
 public:
  /// One end of an edge, seen from the other. `slot` is the edge's position among its consumer's data inputs.
  struct Link {
    OpId op = kNoOp;
    int32_t port = 0;
    int32_t slot = 0;

    bool is_control() const { return port == kControlPort; }
  };

  /// With `ignores_freezing`, what freezing a graph changes is left out too: calls, reads, Identities, NoOps, unused
  /// constants and control edges. A variable and the constant that it became are then alike.
  explicit DiffSide(std::shared_ptr<const FlatGraph> flat, bool ignores_freezing = false);

  bool ignores_freezing() const { return ignores_freezing_; }
  bool has_variables() const;
  /// Whether it has constants that are read as variables were.
  bool has_frozen_variables() const;
  const FlatGraph& flat() const { return *flat_; }
  const std::shared_ptr<const FlatGraph>& shared_flat() const { return flat_; }
  /// The ops that count, in the flat graph's order.
  const std::vector<OpId>& ops() const { return ops_; }
  std::span<const Link> inputs(OpId op) const { return slice(inputs_, input_starts_, op); }
  std::span<const Link> consumers(OpId op) const { return slice(consumers_, consumer_starts_, op); }
  /// Those of its inputs that are not control edges, by slot.
  std::span<const Link> data_inputs(OpId op) const { return inputs(op).first(data_input_counts_[op]); }

  /// For a call that stayed closed, `value` is that of the functions that it runs.
  const NodeDigest& digest(OpId op) const { return digests_[op]; }
  /// Of its whole path.
  uint64_t name(OpId op) const { return names_[op]; }
  uint64_t content(OpId op) const { return mix(mix(digests_[op].kind, digests_[op].settings), digests_[op].value); }

 private:
  static std::span<const Link> slice(const std::vector<Link>& all, const std::vector<uint32_t>& starts, OpId op) {
    return {all.data() + starts[op], all.data() + starts[op + 1]};
  }
  bool is_passage(OpId op) const;
  bool is_frozen_variable(OpId op) const;
  void add_inputs(OpId op);
  void index_consumers();
  void add_digests();

  std::shared_ptr<const FlatGraph> flat_;
  bool ignores_freezing_;
  std::vector<OpId> ops_;
  std::vector<Link> inputs_;
  std::vector<uint32_t> input_starts_;
  std::vector<uint32_t> data_input_counts_;
  std::vector<Link> consumers_;
  std::vector<uint32_t> consumer_starts_;
  std::vector<NodeDigest> digests_;
  std::vector<uint64_t> names_;
};

}  // namespace tracescope::inline viz
