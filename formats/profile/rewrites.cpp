#include "formats/profile/rewrites.h"

#include <fmt/format.h>

#include <array>
#include <map>

#include "formats/graph/node_digest.h"
#include "formats/graph/op_signature.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/graph/topological_order.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

/// oneDNN's kernel for an op is still that op.
std::string_view without_kernel_mark(std::string_view type) {
  for (const std::string_view mark : {"_MklNative", "_Mkl"}) {
    if (type.starts_with(mark)) return type.substr(mark.size());
  }
  return type;
}

bool only_connects(std::string_view type) {
  return op_traits(type).passes_on || is_one_of(type, {"NoOp", "IdentityN", "Snapshot", kResultOp, "_Send", "_Recv"});
}

class RewriteFinder {
 public:
  RewriteFinder(const FlatGraph& traced, const OpFinder& finder, std::span<const RanOp> ran)
      : traced_(traced),
        finder_(finder),
        ran_(ran),
        order_(topological_order(
            traced.size(), [&](OpId op) { return traced.inputs(op); },
            [](const FlatGraph::Edge& edge) { return edge.from; })) {
    found_.heir.assign(traced.size(), -1);
    found_.of_traced.assign(traced.size(), -1);
    found_.source.assign(ran.size(), kNoOp);
    found_.of_ran.assign(ran.size(), -1);
  }

  Rewrites run() {
    pair_by_name();
    study_values();
    find_sinks();
    for (const OpId op : order_) {
      if (traced_.is_stored(op)) explain(op);
    }
    for (int32_t index = 0; index < std::ssize(ran_); ++index) explain_new(index);
    for (auto& [key, rewrite] : rewrites_) {
      const auto works = [&](OpId op) { return !traits(op).is_constant; };
      if (rewrite.kind == RewriteKind::kFused && std::ranges::count_if(rewrite.traced, works) < 2)
        rewrite.kind = RewriteKind::kReplaced;
      rewrite.text = sentence(rewrite);
      found_.all.push_back(std::move(rewrite));
    }
    std::ranges::stable_sort(found_.all, {}, &Rewrite::kind);
    for (int32_t index = 0; index < std::ssize(found_.all); ++index) {
      for (const OpId op : found_.all[index].traced) found_.of_traced[op] = index;
      for (const int32_t op : found_.all[index].ran) found_.of_ran[op] = index;
    }
    return std::move(found_);
  }

 private:
  const OpTraits& traits(OpId op) const { return traced_.traits(op); }
  bool stays(OpId op) const { return found_.heir[op] >= 0; }
  std::string_view new_type(OpId op) const { return ran_[found_.heir[op]].type; }
  bool is_plumbing(OpId op) const {
    return !traced_.is_stored(op) || traced_.is_plain_call(op) || only_connects(traced_.node(op).op);
  }
  bool has_changed(OpId op) const {
    return stays(op) && !traits(op).is_input && !new_type(op).empty() &&
           without_kernel_mark(new_type(op)) != without_kernel_mark(traced_.node(op).op);
  }

  void pair_by_name() {
    for (const bool is_exact : {true, false}) {
      // Backwards, since of several new ops that are named after one, the last gives its result.
      for (auto index = static_cast<int32_t>(ran_.size()); index-- > 0;) {
        if (ran_[index].name.empty() || found_.source[index] != kNoOp) continue;
        const OpId op = found_.source[index] =
            is_exact ? finder_.namesake(ran_[index].name) : finder_.godparent(ran_[index].name);
        if (op != kNoOp && !stays(op) && (is_exact || !only_connects(ran_[index].type))) found_.heir[op] = index;
      }
    }
  }

  bool depends_only_on_inputs(OpId op) const {
    const OpSignature* signature = find_op_signature(traced_.node(op).op);
    return signature != nullptr && !signature->is_stateful && !traits(op).is_placeholder &&
           traits(op).control == ControlKind::kNone;
  }

  /// Which ops give a constant, and which compute the same as others.
  void study_values() {
    is_constant_.resize(traced_.size());
    values_.resize(traced_.size());
    for (const OpId op : order_) {
      const auto inputs = traced_.inputs(op);
      const OpId caller = traced_.instance(op).caller;
      const bool varies = !traced_.is_stored(op) && caller != kNoOp && traits(caller).control == ControlKind::kWhile;
      values_[op] = mix(1, op);
      if ((!traced_.is_stored(op) || traits(op).passes_on) && !varies && !inputs.empty()) {
        is_constant_[op] = is_constant_[inputs[0].from];
        values_[op] = inputs[0].port == 0 ? values_[inputs[0].from] : mix(values_[inputs[0].from], inputs[0].port);
      } else if (traced_.is_stored(op) && depends_only_on_inputs(op)) {
        const NodeDigest digest = digest_node(traced_.node(op));
        const bool commutes = is_one_of(traced_.node(op).op, {"Add", "AddV2", "Mul", "AddN"});
        const bool needs_only_shape = traits(op).only_inspects && !traced_.node(op).op.starts_with("Is");
        uint64_t of_inputs = 0;
        bool has_constant_inputs = true;
        for (const FlatGraph::Edge& edge : inputs) {
          if (edge.is_control()) continue;
          const uint64_t value = mix(values_[edge.from], edge.port);
          of_inputs = commutes ? of_inputs + value : mix(of_inputs, value);
          has_constant_inputs &= is_constant_[edge.from];
        }
        values_[op] = mix(mix(mix(digest.kind, digest.settings), digest.value), of_inputs);
        is_constant_[op] = has_constant_inputs || (needs_only_shape && (!stays(op) || has_changed(op)));
        if (stays(op)) keepers_.emplace(values_[op], op);
      }
    }
  }

  /// For each op that went, the op that stays into which its value flowed.
  void find_sinks() {
    sinks_.assign(traced_.size(), kNoOp);
    for (auto op = order_.rbegin(); op != order_.rend(); ++op) {
      if (stays(*op)) {
        sinks_[*op] = *op;
        continue;
      }
      for (const EdgeId id : traced_.outputs(*op)) {
        const FlatGraph::Edge& edge = traced_.edges()[id];
        const OpId sink = sinks_[edge.to];
        const bool became_constant =
            is_constant_[edge.to] || (stays(edge.to) && op_traits(new_type(edge.to)).is_constant);
        if (edge.is_control() || sink == kNoOp || (became_constant && !is_constant_[*op])) continue;
        if (sinks_[*op] == kNoOp || (has_changed(sink) && !has_changed(sinks_[*op]))) sinks_[*op] = sink;
      }
    }
  }

  Rewrite& entry(RewriteKind kind, OpId subject) {
    Rewrite& rewrite = rewrites_[{kind == RewriteKind::kPlumbing ? kNoOp : subject, kind}];
    rewrite.kind = kind;
    return rewrite;
  }

  RewriteKind kind_of_change(OpId op) const {
    if (is_plumbing(op)) return RewriteKind::kPlumbing;
    // A NoOp or an IdentityN takes the name of a loop or branch that is gone.
    if (traits(op).control != ControlKind::kNone && only_connects(new_type(op))) return RewriteKind::kLowered;
    if (op_traits(new_type(op)).is_constant) return RewriteKind::kFolded;
    return only_connects(new_type(op)) ? RewriteKind::kSimplified : RewriteKind::kFused;
  }

  Rewrite& entry_for_missing(OpId op) {
    const OpId sink = sinks_[op];
    const bool joins_sink = sink != kNoOp && has_changed(sink);
    if (is_plumbing(op) || traits(op).is_input) return entry(RewriteKind::kPlumbing, op);
    if (traits(op).control != ControlKind::kNone && (sink != kNoOp || !traced_.bodies(op).empty()))
      return entry(RewriteKind::kLowered, op);
    if (is_constant_[op] && joins_sink && op_traits(new_type(sink)).is_constant && !is_plumbing(sink))
      return entry(RewriteKind::kFolded, sink);
    if (traits(op).is_constant) return entry(RewriteKind::kPlumbing, op);
    if (sink == kNoOp) return entry(RewriteKind::kPruned, op);
    if (is_constant_[op]) return entry(RewriteKind::kFolded, op);
    if (keepers_.contains(values_[op])) return entry(RewriteKind::kMerged, op);
    if (joins_sink && kind_of_change(sink) == RewriteKind::kFused) return entry(RewriteKind::kFused, sink);
    return entry(RewriteKind::kSimplified, op);
  }

  Rewrite& entry_of_heir(OpId op, Rewrite& own) {
    return own.kind == RewriteKind::kLowered ? entry(RewriteKind::kPlumbing, op) : own;
  }

  void explain(OpId op) {
    if (stays(op) && !has_changed(op)) return;
    Rewrite& rewrite = stays(op) ? entry(kind_of_change(op), op) : entry_for_missing(op);
    rewrite.traced.push_back(op);
    if (stays(op)) entry_of_heir(op, rewrite).ran.push_back(found_.heir[op]);
  }

  void explain_new(int32_t index) {
    OpId& source = found_.source[index];
    if (ran_[index].name.empty() || (source != kNoOp && found_.heir[source] == index)) return;
    const OpTraits& own = op_traits(ran_[index].type);
    const bool steers = own.control != ControlKind::kNone || ran_[index].type == "LoopCond";
    if (source == kNoOp || steers) source = finder_.holder(ran_[index].name);
    const auto lowered = rewrites_.find({source, RewriteKind::kLowered});
    if (steers && lowered != rewrites_.end()) return lowered->second.ran.push_back(index);
    const bool is_spare = steers || own.is_constant || own.is_input || only_connects(ran_[index].type);
    entry(is_spare ? RewriteKind::kPlumbing : RewriteKind::kAdded, traced_.size() + index).ran.push_back(index);
  }

  std::string sentence(const Rewrite& rewrite) const {
    std::vector<std::string> types;
    for (const OpId op : rewrite.traced) {
      if (!traits(op).is_constant) types.push_back(printable(traced_.node(op).op));
    }
    const std::string before = types.empty() ? "Const" : enumerated(types);
    const std::string after = rewrite.ran.empty() ? "" : printable(ran_[rewrite.ran[0]].type);
    switch (rewrite.kind) {
      case RewriteKind::kFused: return fmt::format("{} became one {}", before, after);
      case RewriteKind::kReplaced: return fmt::format("{} became {}", before, after);
      case RewriteKind::kFolded:
        return fmt::format("{} {} folded to a constant", before, types.size() > 1 ? "were" : "was");
      case RewriteKind::kMerged:
        return fmt::format("{} repeated {}, and was dropped", before,
                           printable(traced_.path(keepers_.at(values_[rewrite.traced[0]]))));
      case RewriteKind::kSimplified: return before + " was simplified away";
      case RewriteKind::kPruned: return before + " was pruned, since no result depends on it";
      case RewriteKind::kLowered:
        return rewrite.ran.empty() ? before + " was resolved before the run"
                                   : fmt::format("{} became {} that steer, such as Switch and Merge", before,
                                                 counted(std::ssize(rewrite.ran), "op"));
      case RewriteKind::kAdded: return after + " was added";
      case RewriteKind::kPlumbing: break;
    }
    return fmt::format("Calls, Identities, NoOps and spare constants: {} went, and {} came",
                       with_commas(std::ssize(rewrite.traced)), with_commas(std::ssize(rewrite.ran)));
  }

  const FlatGraph& traced_;
  const OpFinder& finder_;
  std::span<const RanOp> ran_;
  std::vector<OpId> order_;
  std::vector<bool> is_constant_;
  std::vector<uint64_t> values_;                ///< Equal for two ops that compute the same.
  std::unordered_map<uint64_t, OpId> keepers_;  ///< By value, an op that stays.
  std::vector<OpId> sinks_;
  std::map<std::pair<OpId, RewriteKind>, Rewrite> rewrites_;
  Rewrites found_;
};

}  // namespace

std::string_view rewrite_name(RewriteKind kind) {
  constexpr std::array kNames = {"fused",  "replaced", "folded", "merged",  "simplified",
                                 "pruned", "lowered",  "added",  "plumbing"};
  return kNames[static_cast<size_t>(kind)];
}

std::vector<RanOp> ran_ops_of(const FlatGraph& optimized) {
  std::vector<RanOp> ops;
  ops.reserve(optimized.size());
  for (OpId op = 0; op < optimized.size(); ++op)
    ops.push_back({optimized.is_stored(op) ? optimized.path(op) : "", optimized.node(op).op});
  return ops;
}

std::vector<OpId> Rewrites::replaced_by(int32_t ran) const {
  if (of_ran[ran] >= 0 && all[of_ran[ran]].kind <= RewriteKind::kFolded) return all[of_ran[ran]].traced;
  return source[ran] != kNoOp ? std::vector{source[ran]} : std::vector<OpId>();
}

Rewrites find_rewrites(const FlatGraph& traced, const OpFinder& finder, std::span<const RanOp> ran) {
  return RewriteFinder(traced, finder, ran).run();
}

}  // namespace tracescope::inline formats
