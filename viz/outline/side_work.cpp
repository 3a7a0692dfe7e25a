#include "viz/outline/side_work.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "formats/graph/op_signature.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/topological_order.h"

namespace tracescope::inline viz {
namespace {

using Edge = FlatGraph::Edge;

/// Whether the op is known to do nothing but give values that follow from its inputs.
bool is_pure(const FlatGraph& flat, OpId op) {
  constexpr std::array kImpure = {OpClass::kRandom, OpClass::kVariable, OpClass::kControl, OpClass::kInputOutput,
                                  OpClass::kLookup};
  const OpTraits& traits = flat.traits(op);
  if (!flat.is_stored(op) || flat.inputs(op).empty() || !flat.bodies(op).empty() || traits.is_update ||
      traits.is_placeholder || traits.is_assertion || traits.reaches_outside || traits.is_opaque ||
      traits.is_pipeline || std::ranges::count(kImpure, traits.op_class) > 0)
    return false;
  if (flat.module().is_translated()) return traits.is_listed;
  const OpSignature* signature = find_op_signature(flat.node(op).op);
  return signature != nullptr && !signature->is_stateful;
}

/// Whether it is pure, and of no class that makes a layer.
bool is_light(const FlatGraph& flat, OpId op) {
  return flat.traits(op).op_class >= OpClass::kReduction && is_pure(flat, op);
}

bool is_parameter(const ModelFacts& facts, OpId op) {
  return facts.weight_of(op) != kNoWeight && facts.weights()[facts.weight_of(op)].is_parameter();
}

bool takes_parameter(const ModelFacts& facts, const Folding& folding, OpId op) {
  return std::ranges::any_of(facts.flat().inputs(op), [&](const Edge& edge) {
    return folding.is_folded(edge.from) &&
           (is_parameter(facts, edge.from) || is_parameter(facts, folding.origin[edge.from]));
  });
}

template <typename Test>
bool has_user(const FlatGraph& flat, OpId op, Test test) {
  return std::ranges::any_of(flat.outputs(op),
                             [&](EdgeId id) { return !flat.edges()[id].is_control() && test(flat.edges()[id].to); });
}

std::vector<OpId> in_order_of_data(const FlatGraph& flat) {
  return topological_order(
      flat.size(), [&](OpId op) { return flat.inputs(op); },
      [&](const Edge& edge) {
        return flat.traits(edge.from).control == ControlKind::kNextIteration ? kNoOp : edge.from;
      });
}

void fold(Folding& folding, OpId op, OpId origin, OpId host) {
  folding.origin[op] = origin;
  folding.host[op] = host;
  folding.is_side_work[op] = true;
}

/// A host that has lost its box hands its guests on.
void settle_hosts(Folding& folding) {
  for (OpId op = 0; op < std::ssize(folding.host); ++op) {
    OpId box = folding.host[op];
    while (!folding.has_box(box)) box = folding.host[box];
    for (OpId guest = op; guest != box;) guest = std::exchange(folding.host[guest], box);
  }
}

/// `end`, which nothing uses, and the ops that work only for it. Empty if they are more than `most`.
std::vector<OpId> unused_ops_before(const FlatGraph& flat, const Folding& folding, OpId end, size_t most) {
  std::vector<OpId> ops = {end};
  const auto is_found = [&](OpId op) { return std::ranges::count(ops, op) > 0; };
  for (size_t next = 0; next < ops.size(); ++next) {
    if (ops.size() > most) return {};
    for (const Edge& edge : flat.inputs(ops[next])) {
      const bool is_unused =
          std::ranges::all_of(flat.outputs(edge.from), [&](EdgeId id) { return is_found(flat.edges()[id].to); });
      if (is_unused && !is_found(edge.from) && folding.has_box(edge.from) && is_light(flat, edge.from))
        ops.push_back(edge.from);
    }
  }
  return ops;
}

/// Whether the ops read the start, limit and step of a range that is made shortly before them.
bool counts_range(const FlatGraph& flat, const std::vector<OpId>& ops) {
  const auto is_read = [&](const Edge& bound) {
    return std::ranges::any_of(ops,
                               [&](OpId op) { return std::ranges::count(flat.inputs(op), bound.from, &Edge::from); });
  };
  constexpr OpId kReach = 32;
  const OpId first = std::ranges::min(ops);
  for (OpId range = std::max(first - kReach, flat.instance(first).first_op); range < first; ++range) {
    if (flat.inputs(range).size() == 3 && std::ranges::all_of(flat.inputs(range), is_read)) return true;
  }
  return false;
}

class SideWorkFolder {
 public:
  SideWorkFolder(const ModelFacts& facts, Folding& folding)
      : facts_(facts),
        flat_(facts.flat()),
        folding_(folding),
        is_output_(flat_.size()),
        is_unused_(folding.is_side_work),
        is_fixed_(flat_.size()),
        has_values_read_(flat_.size()) {
    for (const ModelFacts::Key& key : facts.output_keys()) is_output_[key.op] = true;
  }

  void run() {
    const std::vector<OpId> order = in_order_of_data(flat_);
    for (auto op = order.rbegin(); op != order.rend(); ++op) {
      if (is_unused(*op)) is_unused_[*op] = true;
    }
    for (const OpId op : order) {
      if (!folding_.has_box(op)) {
        is_fixed_[op] = !is_unused_[op] && is_fixed_value(op);
      } else if (is_unused_[op]) {
        fold(folding_, op, op, host_of_unused(op));
      } else if (!is_output_[op]) {
        try_fold(op);
      }
      has_values_read_[op] = has_user(
          flat_, op, [&](OpId user) { return !is_unused_[user] && flat_.traits(user).op_class != OpClass::kShape; });
    }
    settle_hosts(folding_);
  }

 private:
  /// An op that stands for the results of the op's graph. Without one, a program may fetch any op.
  OpId result_near(OpId op) const {
    const FlatGraph::Instance& instance = flat_.instance(op);
    if (instance.graph->result_count() > 0) return instance.first_op + instance.graph->result(0);
    return instance.caller == kNoOp && !facts_.output_keys().empty() ? facts_.output_keys()[0].op : kNoOp;
  }

  /// An unused layer keeps its box, since its weights count among the model's.
  bool is_unused(OpId op) const {
    if (!folding_.has_box(op) || is_output_[op] ||
        !std::ranges::all_of(flat_.outputs(op), [&](EdgeId id) { return is_unused_[flat_.edges()[id].to]; }))
      return false;
    const OpId result = result_near(op);
    return result != kNoOp && folding_.has_box(result) && is_pure(flat_, op) && !takes_parameter(facts_, folding_, op);
  }

  OpId host_of_unused(OpId op) const {
    for (const Edge& edge : flat_.inputs(op)) {
      const bool is_placed = is_unused_[edge.from] ? !folding_.has_box(edge.from) : folding_.has_box(edge.from);
      if (is_placed && !edge.is_control()) return edge.from;
    }
    return result_near(op);
  }

  /// A loop's parameter has another value in each round, whatever it starts with.
  bool hands_value_on(OpId op) const {
    const OpId caller = flat_.instance(op).caller;
    return !flat_.is_stored(op) && caller != kNoOp && flat_.is_plain_call(caller);
  }

  bool has_fixed_inputs(OpId op, size_t first = 0) const {
    const auto inputs = flat_.inputs(op);
    return !inputs.empty() && !inputs[0].is_control() &&
           std::ranges::all_of(inputs.subspan(first),
                               [&](const Edge& edge) { return edge.is_control() || is_fixed_[edge.from]; });
  }

  /// Of a constant, a variable or a read: whether it is a stored value that is no parameter.
  bool is_fixed_value(OpId op) const {
    if (is_parameter(facts_, op)) return false;
    if (folding_.origin[op] == op) return flat_.traits(op).is_constant || flat_.traits(op).stands_for_tensor;
    return (flat_.is_stored(op) || hands_value_on(op)) && !flat_.traits(op).is_read && has_fixed_inputs(op);
  }

  /// A tensor that is only ever measured keeps the line to the op that measures it.
  bool measures(OpId op) const {
    return flat_.traits(op).op_class == OpClass::kShape && std::ranges::all_of(flat_.inputs(op), [&](const Edge& edge) {
             return has_values_read_[edge.from] || is_fixed_[edge.from];
           });
  }

  bool prepares_weight(OpId op) const {
    const OpClass op_class = flat_.traits(op).op_class;
    if ((op_class != OpClass::kReshape && op_class != OpClass::kQuantize) || flat_.inputs(op).empty()) return false;
    const Edge& first = flat_.inputs(op)[0];
    if (first.is_control() || !folding_.is_folded(first.from) || !is_parameter(facts_, folding_.origin[first.from]))
      return false;
    if (op_class == OpClass::kReshape) return has_fixed_inputs(op, 1);
    return std::ranges::all_of(flat_.inputs(op), [&](const Edge& edge) { return folding_.is_folded(edge.from); });
  }

  void try_fold(OpId op) {
    const bool is_fixed = has_fixed_inputs(op) || measures(op);
    if (is_fixed ? !hands_value_on(op) && !is_light(flat_, op) : !prepares_weight(op) || !is_pure(flat_, op)) return;
    for (const EdgeId id : flat_.outputs(op)) {
      const Edge& edge = flat_.edges()[id];
      if (edge.is_control() || is_unused_[edge.to]) continue;
      is_fixed_[op] = is_fixed;
      return fold(folding_, op, is_fixed ? op : folding_.origin[flat_.inputs(op)[0].from], edge.to);
    }
  }

  const ModelFacts& facts_;
  const FlatGraph& flat_;
  Folding& folding_;
  std::vector<bool> is_output_;
  std::vector<bool> is_unused_;
  std::vector<bool> is_fixed_;         ///< It follows from shapes and constants alone.
  std::vector<bool> has_values_read_;  ///< False until the op is reached, so that nothing in a cycle is folded.
};

/// The one edge that brings the op a value with a line, or null. Several edges from one box count as one.
const Edge* only_line_into(const FlatGraph& flat, const Folding& folding, OpId op) {
  const Edge* found = nullptr;
  for (const Edge& edge : flat.inputs(op)) {
    if (edge.is_control() || folding.is_folded(edge.from)) continue;
    if (found != nullptr && folding.host[found->from] != folding.host[edge.from]) return nullptr;
    found = &edge;
  }
  return found;
}

class MaskFolder {
 public:
  MaskFolder(const ModelFacts& facts, std::span<const Terminal> terminals, Folding& folding)
      : facts_(facts), flat_(facts.flat()), folding_(folding), kinds_(flat_.size()) {
    for (const Terminal& terminal : terminals)
      kinds_[terminal.op] = terminal.is_output ? Kind::kOutput : kind_of_input(terminal);
  }

  void run() {
    for (const OpId op : in_order_of_data(flat_)) {
      if (folding_.is_folded(op) || kinds_[op] == Kind::kOutput) continue;
      const Edge* line = only_line_into(flat_, folding_, op);
      if (line == nullptr) continue;
      const OpId source = folding_.host[line->from];
      if (folding_.is_plumbing(op)) {
        folding_.host[op] = folding_.host[folding_.host[op]];
        if (folding_.host[op] == source) kinds_[op] = kinds_[line->from];
      } else if (is_mask(op, kinds_[line->from], source)) {
        kinds_[op] = Kind::kMask;
        folding_.host[op] = source;
      } else if (is_half_of_pair(op, line->from) && folding_.has_box(source)) {
        folding_.host[op] = source;
      }
    }
    settle_hosts(folding_);
  }

 private:
  enum class Kind : uint8_t { kOther, kTokens, kMask, kOutput };

  /// Both tokens and masks are a batch of sequences.
  Kind kind_of_input(const Terminal& input) const {
    const TensorType type = flat_.output_type(input.op, 0);
    if (type.shape.rank() != 2) return Kind::kOther;
    const std::string_view name = input.key.empty() ? flat_.node(input.op).name : input.key;
    if (name.find("mask") != std::string_view::npos) return Kind::kMask;
    return is_integer(type.dtype) ? Kind::kTokens : Kind::kOther;
  }

  /// A mask is given as an input, or is a test of tokens that also go elsewhere, or follows from a mask alone.
  bool is_mask(OpId op, Kind fed_with, OpId source) const {
    if ((fed_with != Kind::kMask && fed_with != Kind::kTokens) || !is_light(flat_, op) || flat_.outputs(op).empty() ||
        takes_parameter(facts_, folding_, op) || !folding_.has_box(source) ||
        has_user(flat_, op, [&](OpId user) { return kinds_[folding_.host[user]] == Kind::kOutput; }))
      return false;
    const DType dtype = flat_.output_type(op, 0).dtype;
    // A list of tensors is a loop's own business, and its line would read as a scalar.
    if (fed_with == Kind::kMask) return dtype != DType::kVariant;
    return dtype == DType::kBool && flat_.outputs(only_line_into(flat_, folding_, op)->from).size() > 1;
  }

  bool is_half_of_pair(OpId op, OpId source) const {
    const auto converts = [&](OpId other) { return flat_.traits(other).op_class == OpClass::kQuantize; };
    if (!converts(op) || flat_.outputs(op).empty()) return false;
    if (converts(source) && folding_.is_plumbing(source)) return true;
    const auto is_no_partner = [&](OpId user) { return !converts(user) || kinds_[user] == Kind::kOutput; };
    return !has_user(flat_, op, is_no_partner);
  }

  const ModelFacts& facts_;
  const FlatGraph& flat_;
  Folding& folding_;
  std::vector<Kind> kinds_;
};

}  // namespace

void fold_unused_loop_counts(const FlatGraph& flat, Folding& folding) {
  // The count takes seven ops, and a cast unless it is an int32. They are the last that are made before the loop.
  constexpr size_t kLeastOps = 7;
  constexpr size_t kMostOps = 8;
  bool has_folded = false;
  for (OpId loop = 0; loop < flat.size(); ++loop) {
    if (flat.traits(loop).control != ControlKind::kWhile) continue;
    OpId end = loop - 1;
    while (end >= 0 && flat.traits(end).is_constant) --end;
    if (end < flat.instance(loop).first_op || !flat.outputs(end).empty() || !is_light(flat, end)) continue;
    const std::vector<OpId> ops = unused_ops_before(flat, folding, end, kMostOps);
    if (ops.size() < kLeastOps || !counts_range(flat, ops)) continue;
    for (const OpId op : ops) fold(folding, op, op, loop);
    has_folded = true;
  }
  if (has_folded) settle_hosts(folding);
}

void fold_side_work(const ModelFacts& facts, Folding& folding) { SideWorkFolder(facts, folding).run(); }

void fold_masks_and_quantising(const ModelFacts& facts, std::span<const Terminal> terminals, Folding& folding) {
  MaskFolder(facts, terminals, folding).run();
}

}  // namespace tracescope::inline viz
