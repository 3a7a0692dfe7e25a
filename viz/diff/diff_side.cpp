#include "viz/diff/diff_side.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"

namespace tracescope::inline viz {
namespace {

/// Digests of functions together with all that they call.
class FunctionDigests {
 public:
  explicit FunctionDigests(const Module& module) : module_(module) {}

  uint64_t of_call(const Graph& graph, NodeId id) {
    uint64_t digest = 0;
    for (const Graph* body : bodies(graph, id)) digest = mix(digest, of_function(body));
    return digest;
  }

 private:
  std::vector<const Graph*> bodies(const Graph& graph, NodeId id) const {
    std::vector<const Graph*> found;
    for (const Callee& callee : callees(module_, graph, id)) {
      if (const Graph* body = module_.find_function(callee.function)) found.push_back(body);
    }
    return found;
  }

  /// A function is visited twice: first to queue what it calls, then to sum that up. Recursion counts as zero.
  uint64_t of_function(const Graph* root) {
    for (std::vector<std::pair<const Graph*, bool>> pending = {{root, false}}; !pending.empty();) {
      const auto [function, is_summing] = pending.back();
      pending.pop_back();
      if (!is_summing && !known_.emplace(function, 0).second) continue;
      if (!is_summing) pending.emplace_back(function, true);
      uint64_t digest = is_summing ? digest_graph(*function).whole : 0;
      for (NodeId id = 0; id < function->size(); ++id) {
        for (const Graph* body : bodies(*function, id)) {
          if (is_summing) {
            digest = mix(digest, known_[body]);
          } else {
            pending.emplace_back(body, false);
          }
        }
      }
      known_[function] = digest;
    }
    return known_[root];
  }

  const Module& module_;
  std::unordered_map<const Graph*, uint64_t> known_;
};

}  // namespace

DiffSide::DiffSide(std::shared_ptr<const FlatGraph> flat, bool ignores_freezing)
    : flat_(std::move(flat)), ignores_freezing_(ignores_freezing), data_input_counts_(flat_->size()) {
  inputs_.reserve(flat_->edges().size());
  for (OpId op = 0; op < flat_->size(); ++op) {
    input_starts_.push_back(inputs_.size());
    const bool is_dropped = ignores_freezing_ && (flat_->is_plain_call(op) || flat_->traits(op).is_barrier ||
                                                  (flat_->outputs(op).empty() && flat_->traits(op).is_constant));
    if (is_passage(op) || is_dropped) continue;
    ops_.push_back(op);
    add_inputs(op);
  }
  input_starts_.push_back(inputs_.size());
  index_consumers();
  add_digests();
}

bool DiffSide::has_variables() const {
  return std::ranges::any_of(ops_, [&](OpId op) { return flat_->traits(op).is_variable; });
}

bool DiffSide::has_frozen_variables() const {
  return std::ranges::any_of(ops_, [&](OpId op) { return is_frozen_variable(op); });
}

bool DiffSide::is_frozen_variable(OpId op) const {
  const auto is_read = [&](EdgeId id) {
    const std::string_view user = flat_->node(flat_->edges()[id].to).name;
    return is_one_of(without_last_counter(leaf_part(user)), {"read", "ReadVariableOp"});
  };
  return flat_->traits(op).is_constant &&
         (leaf_part(flat_->node(op).name) == "resource" || std::ranges::any_of(flat_->outputs(op), is_read));
}

bool DiffSide::is_passage(OpId op) const {
  if (ignores_freezing_ && flat_->is_stored(op) && (flat_->traits(op).is_identity || flat_->traits(op).is_read))
    return !flat_->inputs(op).empty() && !flat_->inputs(op)[0].is_control();
  return !flat_->is_stored(op) && flat_->instance(op).caller != kNoOp && flat_->inputs(op).size() == 1;
}

void DiffSide::add_inputs(OpId op) {
  // Passages can form a cycle only in a damaged file.
  constexpr int kMostPassages = 1024;
  for (const bool wants_control : {false, true}) {
    for (const FlatGraph::Edge& edge : flat_->inputs(op)) {
      if (edge.is_control() != wants_control || (wants_control && ignores_freezing_)) continue;
      FlatGraph::Edge source = edge;
      for (int hops = 0; hops < kMostPassages && is_passage(source.from); ++hops)
        source = flat_->inputs(source.from)[0];
      if (is_passage(source.from) || (ignores_freezing_ && flat_->is_plain_call(source.from))) continue;
      inputs_.push_back(
          wants_control ? Link{source.from, kControlPort, -1}
                        : Link{source.from, std::max(source.port, 0), static_cast<int32_t>(data_input_counts_[op]++)});
    }
  }
}

void DiffSide::index_consumers() {
  consumer_starts_.assign(flat_->size() + 1, 0);
  for (const Link& input : inputs_) ++consumer_starts_[input.op + 1];
  std::partial_sum(consumer_starts_.begin(), consumer_starts_.end(), consumer_starts_.begin());
  std::vector<uint32_t> next_free = consumer_starts_;
  consumers_.resize(inputs_.size());
  for (const OpId op : ops_) {
    for (const Link& input : inputs(op)) consumers_[next_free[input.op]++] = {op, input.port, input.slot};
  }
}

void DiffSide::add_digests() {
  digests_.resize(flat_->size());
  names_.resize(flat_->size());
  FunctionDigests functions(flat_->module());
  const bool has_functions = !flat_->module().functions().empty();
  for (const OpId op : ops_) {
    const Node& node = flat_->node(op);
    const FlatGraph::Instance& instance = flat_->instance(op);
    names_[op] = digest_of(node.name);
    if (instance.caller != kNoOp && !(ignores_freezing_ && instance.role.empty()))
      names_[op] = mix(mix(names_[instance.caller], digest_of(instance.role)), names_[op]);

    NodeDigest& digest = digests_[op] = digest_node(node);
    if (ignores_freezing_ && (flat_->traits(op).is_variable || is_frozen_variable(op))) digest = {digest_of("weight")};
    if (!flat_->is_stored(op) && flat_->traits(op).is_argument)
      digest.shapes = digest_of(flat_->output_type(op, 0).to_string());
    const bool is_named_call = has_functions && flat_->module().find_function(node.op) != nullptr;
    if (is_named_call) digest.kind = 0;
    digest.calls |= is_named_call;
    if (digest.calls && flat_->bodies(op).empty())
      digest.value = functions.of_call(flat_->graph(op), flat_->node_id(op));
  }
}

}  // namespace tracescope::inline viz
