#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/facts/model_facts.h"

namespace tracescope::inline viz {

/// One output of an op.
struct Outlet {
  OpId op = kNoOp;
  int32_t port = 0;

  auto operator<=>(const Outlet&) const = default;
};

/// The ops that a figure is about: those of the model, within any scope, through which the data flows. Constants,
/// weights and the ops that only hand a value on are not among them, nor are a model's casts and quantisers. The facts
/// must outlive it.
class Subject {
 public:
  struct Terminal {
    Outlet outlet;
    std::string name;               ///< Printable.
    bool is_for_metrics = false;    ///< Nothing else takes it.
    DType dtype = DType::kInvalid;  ///< As it leaves, which may be after a cast.
  };

  /// `scope` has a flag for each op, or is empty for the whole graph.
  Subject(const ModelFacts& facts, std::vector<bool> scope);

  const ModelFacts& facts() const { return facts_; }
  bool has_scope() const { return !scope_.empty(); }
  /// In ascending order.
  const std::vector<OpId>& ops() const { return ops_; }
  /// Each after its feeders.
  const std::vector<OpId>& ops_in_order() const { return ops_in_order_; }
  /// Those of the ops whose values it takes, but for the edges that close a cycle.
  std::span<const OpId> feeders(OpId op) const { return feeders_[op]; }
  bool has(OpId op) const { return is_drawn_[op]; }
  /// Where the edge's value was made, which is before any op that only hands it on. Its op is kNoOp if the edge
  /// carries no data.
  Outlet source_of(const FlatGraph::Edge& edge) const;
  /// The name for a value that comes from outside.
  std::string input_name(Outlet outlet) const;
  /// The inputs that a whole model declares, even those from which no data flows.
  std::vector<OpId> declared_inputs() const;
  const std::vector<Terminal>& outputs() const { return outputs_; }
  /// How many copies of the model a distribution strategy made. Only the first is in the subject.
  int replica_count() const { return replica_count_; }

 private:
  void choose_ops();
  bool is_graph_input(OpId op) const;
  bool is_switch(OpId op) const;
  bool hands_on(OpId op) const;
  void follow_data();
  void find_origins();
  void find_ops();
  void find_feeders();
  void find_outputs();
  std::string owner_name(OpId op) const;

  const ModelFacts& facts_;
  const FlatGraph& flat_;
  std::vector<bool> scope_;
  std::vector<bool> is_chosen_;
  std::vector<bool> has_data_;
  std::vector<bool> is_drawn_;
  std::vector<Outlet> origins_;  ///< Set for the ops that hand a value on.
  bool hides_conversions_;
  std::vector<OpId> ops_;
  std::vector<OpId> ops_in_order_;
  std::vector<std::vector<OpId>> feeders_;
  std::vector<Terminal> outputs_;
  int replica_count_ = 1;
};

}  // namespace tracescope::inline viz
