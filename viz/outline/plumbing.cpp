#include "viz/outline/plumbing.h"

#include <algorithm>
#include <map>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"

namespace tracescope::inline viz {
namespace {

class PlumbingFolder {
 public:
  PlumbingFolder(const ModelFacts& facts, Folding& folding)
      : facts_(facts),
        flat_(facts.flat()),
        folding_(folding),
        is_wrapped_(flat_.instances().size()),
        is_pending_(flat_.size()) {}

  std::vector<Terminal> run() {
    find_wrappers();
    add_keys(facts_.input_keys(), false);
    add_keys(facts_.output_keys(), true);
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (folding_.has_box(op)) classify(op);
    }
    for (const auto& [op, terminal] : terminals_) {
      if (terminal.is_output && terminal.stands_alone) fold_into_output(op);
    }
    fold_into_sources();
    fold_valueless();
    move_chips_to_boxes();
    std::vector<Terminal> sorted;
    sorted.reserve(terminals_.size());
    for (auto& [op, terminal] : terminals_) sorted.push_back(std::move(terminal));
    return sorted;
  }

 private:
  bool is_in_plain_layer(OpId op) const {
    return facts_.layer_of(op) != kNoLayer && !facts_.layers()[facts_.layer_of(op)].is_model;
  }

  int64_t data_use_count(OpId op) const {
    return std::ranges::count_if(flat_.outputs(op), [&](EdgeId id) { return !flat_.edges()[id].is_control(); });
  }

  /// The op that feeds it, if exactly one edge carries data to it.
  OpId only_source(OpId op) const {
    OpId source = kNoOp;
    for (const FlatGraph::Edge& edge : flat_.inputs(op)) {
      if (!edge.is_control() && std::exchange(source, edge.from) != kNoOp) return kNoOp;
    }
    return source;
  }

  bool does_work(OpId op) const {
    const OpTraits& traits = flat_.traits(op);
    return flat_.is_stored(op) && facts_.role(op) != Role::kBookkeeping && !traits.passes_on && !traits.is_constant &&
           !traits.is_variable && !traits.is_placeholder && !traits.is_barrier;
  }

  /// A call is a wrapper if it is all that its graph does, is a layer's way to run, or stands between the reader and
  /// layers, parts of a training step, or a signature's outputs.
  void find_wrappers() {
    const auto& instances = flat_.instances();
    if (instances.size() == 1) return;
    std::vector<int32_t> work_counts(instances.size());
    std::vector<bool> hides_model(instances.size());
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (!does_work(op)) continue;
      ++work_counts[flat_.instance_index(op)];
      const OpId caller = flat_.instance(op).caller;
      if (caller != kNoOp &&
          (facts_.layer_of(op) != facts_.layer_of(caller) || facts_.role(op) != facts_.role(caller))) {
        hides_model[flat_.instance_index(op)] = true;
      }
    }
    for (const ModelFacts::Key& key : facts_.output_keys()) {
      if (flat_.is_plain_call(key.op)) hides_model[flat_.bodies(key.op).data() - instances.data()] = true;
    }
    for (size_t index = instances.size(); index-- > 1;) {
      const OpId call = instances[index].caller;
      const int32_t outer = flat_.instance_index(call);
      if (hides_model[index]) hides_model[outer] = true;
      // In a damaged graph, data may reach the call itself and not its body.
      const bool is_bypassed = flat_.is_plain_call(call) && data_use_count(call) == 0 &&
                               std::ranges::all_of(flat_.inputs(call), &FlatGraph::Edge::is_control);
      is_wrapped_[index] = is_bypassed && (hides_model[index] || is_in_plain_layer(call) ||
                                           (work_counts[outer] == 1 && does_work(call)));
    }
  }

  bool is_wrapper(OpId op) const {
    return is_wrapped_.size() > 1 && flat_.is_plain_call(op) &&
           is_wrapped_[flat_.bodies(op).data() - flat_.instances().data()];
  }

  void add_keys(const std::vector<ModelFacts::Key>& keys, bool is_output) {
    for (const ModelFacts::Key& key : keys) {
      OpId op = key.op;
      if (is_wrapper(op)) {
        const FlatGraph::Instance& body = flat_.bodies(op)[0];
        if (key.port < 0 || key.port >= body.graph->result_count()) continue;
        op = body.first_op + body.graph->result(key.port);
      }
      if (!folding_.has_box(op)) continue;
      const OpTraits& traits = flat_.traits(op);
      const bool stands_alone = is_output ? (traits.is_result || traits.is_identity) && data_use_count(op) == 0
                                          : (traits.is_placeholder || traits.is_identity) && flat_.inputs(op).empty();
      const auto [entry, is_new] = terminals_.try_emplace(op, Terminal{op, is_output, stands_alone, key.name});
      if (!is_new && entry->second.key != key.name) entry->second.key += ", " + key.name;
    }
  }

  void classify(OpId op) {
    const OpTraits& traits = flat_.traits(op);
    const bool is_top = flat_.instance_index(op) == 0;
    const bool is_wrapped = is_wrapped_[flat_.instance_index(op)];
    if (traits.is_identity || traits.is_result) {
      if (terminals_.contains(op)) return;
      const bool may_be_output =
          is_top || (is_wrapped && traits.is_result && flat_.instance_index(flat_.instance(op).caller) == 0);
      if (may_be_output && flat_.outputs(op).empty() && facts_.output_keys().empty()) {
        if (only_source(op) != kNoOp) terminals_.emplace(op, Terminal{op, true});
      } else if (traits.is_result ? is_wrapped : without_last_counter(leaf_part(flat_.node(op).name)) == "Identity") {
        add_pass_through(op);
      }
    } else if (traits.is_argument && is_wrapped) {
      if (flat_.outputs(op).empty()) {
        valueless_.push_back(op);
      } else {
        add_pass_through(op);
      }
    } else if (is_top && traits.is_input) {
      if (!is_variable(flat_, op)) terminals_.try_emplace(op, Terminal{op});
    } else if (traits.is_barrier ? !is_top || !flat_.outputs(op).empty() : is_wrapper(op)) {
      // At the top, a NoOp that nothing waits for is what a program runs, such as `train_op`.
      if (!terminals_.contains(op) && data_use_count(op) == 0 &&
          std::ranges::all_of(flat_.inputs(op), &FlatGraph::Edge::is_control)) {
        valueless_.push_back(op);
      }
    }
  }

  /// An op with a chip needs a box to carry it.
  void add_pass_through(OpId op) {
    const OpId source = only_source(op);
    if (source == kNoOp || folding_.is_folded(source) || flat_.is_plain_call(source) || !flat_.bodies(op).empty())
      return;
    is_pending_[op] = true;
    pass_throughs_.push_back(op);
  }

  void fold_into_output(OpId output) {
    for (OpId op = only_source(output); op != kNoOp && is_pending_[op]; op = only_source(op)) {
      if (data_use_count(op) != 1 || is_in_plain_layer(op)) return;
      is_pending_[op] = false;
      folding_.host[op] = output;
    }
  }

  /// Those in a cycle of their own are never reached, and keep their boxes.
  void fold_into_sources() {
    std::vector<OpId> ready;
    for (const OpId op : pass_throughs_) {
      if (is_pending_[op] && !is_pending_[only_source(op)]) ready.push_back(op);
    }
    while (!ready.empty()) {
      const OpId op = ready.back();
      ready.pop_back();
      is_pending_[op] = false;
      const OpId host = folding_.host[only_source(op)];
      // A layer may be nothing but an Identity, as Dropout is outside training.
      const bool starts_layer =
          flat_.is_stored(op) && is_in_plain_layer(op) && facts_.layer_of(host) != facts_.layer_of(op);
      if (!starts_layer) folding_.host[op] = host;
      for (const EdgeId id : flat_.outputs(op)) {
        const FlatGraph::Edge& edge = flat_.edges()[id];
        if (!edge.is_control() && is_pending_[edge.to]) ready.push_back(edge.to);
      }
    }
  }

  /// Per instance, an op with a box that can stand for it: that of its first result, or else any nearby.
  std::vector<OpId> find_anchors() const {
    const auto& instances = flat_.instances();
    std::vector<OpId> anchors(instances.size(), kNoOp);
    for (size_t index = instances.size(); index-- > 0;) {
      const FlatGraph::Instance& instance = instances[index];
      OpId own = instance.first_op + instance.graph->size() - 1;
      if (instance.graph->result_count() > 0) own = instance.first_op + instance.graph->result(0);
      while (own >= instance.first_op && !can_host(own)) --own;
      if (own >= instance.first_op) anchors[index] = folding_.host[own];
      if (index > 0 && anchors[index] != kNoOp) anchors[flat_.instance_index(instance.caller)] = anchors[index];
    }
    for (size_t index = 1; index < instances.size(); ++index) {
      if (anchors[index] == kNoOp) anchors[index] = anchors[flat_.instance_index(instances[index].caller)];
    }
    return anchors;
  }

  bool can_host(OpId op) const { return !is_pending_[op] && !folding_.is_folded(op) && !flat_.is_plain_call(op); }

  /// Calls, NoOps and unused parameters carry no value, so they join whatever waits for them or ends their body.
  void fold_valueless() {
    for (const OpId op : valueless_) is_pending_[op] = true;
    const std::vector<OpId> anchors = find_anchors();
    for (auto op = valueless_.rbegin(); op != valueless_.rend(); ++op) {
      OpId host = anchors[flat_.instance_index(*op)];
      if (is_wrapper(*op)) {
        host = anchors[flat_.bodies(*op).data() - flat_.instances().data()];
      } else if (!flat_.outputs(*op).empty() && can_host(flat_.edges()[flat_.outputs(*op)[0]].to)) {
        host = folding_.host[flat_.edges()[flat_.outputs(*op)[0]].to];
      }
      if (host != kNoOp) folding_.host[*op] = host;
      is_pending_[*op] = host == kNoOp;
    }
  }

  /// A weight's first user may be its initialiser, but it is looked for in its layer.
  void move_chips_to_boxes() {
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (folding_.is_folded(op)) folding_.host[op] = folding_.host[folding_.host[op]];
    }
    for (const Weight& weight : facts_.weights()) {
      if (folding_.is_folded(weight.op) && weight.user != kNoOp) folding_.host[weight.op] = folding_.host[weight.user];
    }
  }

  const ModelFacts& facts_;
  const FlatGraph& flat_;
  Folding& folding_;
  std::vector<bool> is_wrapped_;  ///< Per instance: whether its caller is a wrapper.
  std::vector<bool> is_pending_;  ///< Per op: plumbing that has no host yet.
  std::vector<OpId> pass_throughs_;
  std::vector<OpId> valueless_;
  std::map<OpId, Terminal> terminals_;
};

}  // namespace

std::vector<Terminal> fold_plumbing(const ModelFacts& facts, Folding& folding) {
  return PlumbingFolder(facts, folding).run();
}

}  // namespace tracescope::inline viz
