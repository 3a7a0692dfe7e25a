#include "engine/analysis/layer_pairing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <numeric>
#include <set>

#include "engine/analysis/layer_meaning.h"
#include "formats/graph/attr_difference.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

/// Sizes of 1 are left out, since a converter gives a one-dimensional window a second axis.
std::string sizes_text(Dims sizes) {
  std::erase(sizes, 1);
  return sizes.empty() ? "1" : fmt::format("{}", fmt::join(sizes, "×"));
}

/// Whether the shapes cannot be one tensor's in two layouts. An open batch is alike to any other.
bool are_unlike(const Shape& before, const Shape& after) {
  if (before.rank() < 2 || before.rank() != after.rank()) return false;
  const Shape earlier(Dims(before.dims().begin() + 1, before.dims().end()));
  const Shape later(Dims(after.dims().begin() + 1, after.dims().end()));
  return earlier.is_fully_defined() && later.is_fully_defined() && earlier.element_count() != later.element_count();
}

class LayerPairer {
 public:
  explicit LayerPairer(const WeighedModels& models) : models_(models) {
    const int level = std::max(level_of(*models[0].facts), level_of(*models[1].facts));
    conversion_ = static_cast<Conversion>(level);
    for (const size_t side : {0, 1}) found_.models[side] = steps_of(*models[side].facts, conversion_);
    matches_ = match_steps(found_.models, [&](StepId before, StepId after) {
      return distance({{{{before}, {after}}}});
    });
    for (const size_t side : {0, 1}) {
      match_of_[side].assign(found_.models[side].steps.size(), -1);
      for (int32_t index = 0; index < std::ssize(matches_); ++index) {
        for (const StepId id : matches_[index].steps[side]) match_of_[side][id] = index;
      }
    }
    for (const size_t side : {0, 1}) {
      if (found_.models[1 - side].level < 2) continue;
      absorb_relus(side);
      follow_deferrals(side);
      suspect_later_arithmetic(side);
      if (flat(0).module().dialect() != flat(1).module().dialect()) suspect_neighbours(side);
    }
    gather_pairs();
  }

  LayerPairing take() { return std::move(found_); }

 private:
  const LayerStep& step(size_t side, StepId id) const { return found_.models[side].steps[id]; }
  const FlatGraph& flat(size_t side) const { return models_[side].facts->flat(); }
  const LayerNode& node(size_t side, LayerNodeId id) const { return models_[side].facts->layer_graph().nodes[id]; }

  double distance(const StepMatch& match) const {
    double sum = 0;
    for (const ComparedWeight& weight : compare_paired_weights(models_, found_.models, match)) {
      if (!weight.problem.empty()) sum += 1;
      if (weight.gap && !weight.gap->is_within_slack) sum += weight.gap->relative;
    }
    return sum;
  }

  void absorb_relus(size_t side) {
    for (StepId id = 0; id < std::ssize(match_of_[side]); ++id) {
      const LayerStep& relu = step(side, id);
      if (match_of_[side][id] >= 0 || !is_relu(relu) || relu.sources.size() != 1) continue;
      const int32_t index = match_of_[side][relu.sources[0]];
      if (index >= 0 && step(1 - side, matches_[index].steps[1 - side].back()).cuts_negatives)
        match_of_[side][id] = index;
    }
  }

  /// Arithmetic with numbers that its op does not state, such as an average's divisor, may be folded forward too.
  void suspect_arithmetic(size_t side, LayerStep& linear, int32_t index) {
    std::vector<StepId> dropped;
    StepId id = linear.sources[0];
    const auto is_arithmetic = [&] { return step(side, id).meaning.op_class == OpClass::kArithmetic; };
    for (; is_arithmetic() && match_of_[side][id] < 0 && step(side, id).sources.size() == 1;
         id = step(side, id).sources[0])
      dropped.push_back(id);
    const auto op_count = [&](size_t of, StepId which) { return node(of, step(of, which).nodes[0]).ops.size(); };
    const int32_t source = match_of_[side][id];
    const bool lost_divisor =
        source >= 0 && node(side, step(side, id).nodes[0]).type == "Average" &&
        op_count(1 - side, matches_[source].steps[1 - side].back()) < step(side, id).sources.size();
    // A source without scalings has only its bias to hand on.
    const LayerStep& before = step(side, id);
    const bool inherits = before.takes_unknown || before.has_moved_bias;
    linear.has_moved_bias |= inherits && distance(matches_[index]) > 0;
    linear.takes_unknown =
        (lost_divisor || (inherits && !before.scalings.empty()) || !dropped.empty()) && distance(matches_[index]) > 0;
    for (const StepId each : dropped) match_of_[side][each] = linear.takes_unknown ? index : -1;
  }

  /// Such arithmetic may also be folded back into the linear step before it.
  void suspect_later_arithmetic(size_t side) {
    std::vector<LayerStep>& steps = found_.models[side].steps;
    std::vector<StepId> linear_of(steps.size(), kNoStep);
    for (StepId id = 0; id < std::ssize(steps); ++id) {
      if (match_of_[side][id] >= 0) {
        if (steps[id].is_linear()) linear_of[id] = id;
        continue;
      }
      if (steps[id].meaning.op_class != OpClass::kArithmetic || steps[id].sources.size() != 1) continue;
      const StepId linear = linear_of[steps[id].sources[0]];
      if (linear == kNoStep || distance(matches_[match_of_[side][linear]]) == 0) continue;
      steps[linear].takes_unknown = true;
      match_of_[side][id] = match_of_[side][linear];
      linear_of[id] = linear;
    }
  }

  /// Whether it is a layer whose code is not known, or arithmetic that has a constant among its operands.
  bool may_rescale(size_t side, const LayerStep& layer) const {
    if (layer.meaning.op_class != OpClass::kArithmetic) return layer.meaning.op_class == OpClass::kOther;
    const std::vector<bool>& is_data = found_.models[side].is_data;
    return std::ranges::any_of(node(side, layer.nodes[0]).ops, [&](OpId op) {
      const Primitive primitive = primitive_of(flat(side), op);
      return is_data[op] && primitive >= Primitive::kAdd && primitive <= Primitive::kDivide &&
             std::ranges::any_of(flat(side).inputs(op), [&](const FlatGraph::Edge& edge) {
               return !edge.is_control() && !is_data[edge.from];
             });
    });
  }

  /// A converter may also fold just a part of a layer, such as the half in a sampling layer's exp(x / 2).
  void suspect_neighbours(size_t side) {
    std::vector<LayerStep>& steps = found_.models[side].steps;
    for (LayerStep& user : steps) {
      const bool rescales = may_rescale(side, user);
      for (const StepId source : user.sources) {
        steps[source].may_be_rescaled |= rescales;
        user.may_be_rescaled |= steps[source].meaning.op_class == OpClass::kOther;
      }
    }
  }

  /// Keras hands masks from layer to layer unseen, and an export computes them in ops that belong to no layer.
  bool has_keras_masks(size_t side) const {
    if (flat(side).module().dialect() != Dialect::kKeras) return false;
    for (OpId op = 0; op < flat(side).size(); ++op) {
      const AttrValue masks = flat(side).graph(op).attr(flat(side).node_id(op), "mask_zero");
      const auto* text = std::get_if<std::string>(&masks);
      if (flat(side).node(op).op == "Masking" || (text != nullptr && *text == "True")) return true;
    }
    return false;
  }

  bool computes_mask(size_t side, const LayerStep& extra) const {
    const LayerNode& last = node(side, extra.nodes.back());
    return !extra.sources.empty() && extra.weights.empty() && last.output != kNoOp &&
           flat(side).output_type(last.output, last.output_port).dtype == DType::kBool;
  }

  /// A converter may move a scaling or a bias into the weights of the linear step after it. The weights tell.
  void follow_deferrals(size_t side) {
    constexpr int kLongestDeferral = 16;
    std::vector<LayerStep>& steps = found_.models[side].steps;
    std::vector<bool> feeds_linear(steps.size());
    std::vector<int> depths(steps.size());
    for (const LayerStep& user : steps) {
      if (user.is_linear() && user.sources.size() == 1) feeds_linear[user.sources[0]] = true;
    }
    for (StepId id = 0; id < std::ssize(steps); ++id) {
      LayerStep& linear = steps[id];
      const int32_t index = match_of_[side][id];
      if (index < 0 || matches_[index].is_rewritten || !linear.is_linear() || linear.sources.size() != 1) continue;
      const StepMatch& match = matches_[index];
      const LayerStep& partner = step(1 - side, match.steps[1 - side][0]);
      const StepId source = linear.sources[0];
      linear.takes_deferred = steps[source].defers_bias || steps[source].defers_scalings;
      depths[id] = linear.takes_deferred ? depths[source] + 1 : 0;
      std::vector<std::vector<bool*>> choices;
      if (steps[source].is_scaling() && (match_of_[side][source] < 0 || partner.sources.empty() ||
                                         match_of_[side][source] != match_of_[1 - side][partner.sources[0]]))
        choose({{&linear.takes_deferred}}, match, true);
      if (linear.takes_deferred && match_of_[side][source] < 0) match_of_[side][source] = index;
      if (!linear.takes_deferred || steps[source].takes_unknown || steps[source].has_moved_bias)
        suspect_arithmetic(side, linear, index);
      if (!feeds_linear[id] || depths[id] >= kLongestDeferral) continue;
      const bool partner_adds =
          !partner.scalings.empty() || std::ranges::count(partner.weights, WeightRole::kBias, &LayerWeight::role) > 0;
      if (!linear.scalings.empty() && partner.scalings.empty()) choices.push_back({&linear.defers_scalings});
      if (!choices.empty() && !partner_adds) choices.push_back({&linear.defers_scalings, &linear.defers_bias});
      if (!partner_adds) choices.push_back({&linear.defers_bias});
      if (!choices.empty()) choose(choices, match, false);
    }
  }

  /// Sets those flags, if any, with which the weights are nearest.
  void choose(const std::vector<std::vector<bool*>>& choices, const StepMatch& match, bool wins_ties) const {
    const auto set = [](const std::vector<bool*>& flags, bool value) {
      for (bool* flag : flags) *flag = value;
    };
    double least = distance(match);
    std::vector<bool*> best;
    for (const std::vector<bool*>& flags : choices) {
      set(flags, true);
      if (const double found = distance(match); found < least || (wins_ties && found == least)) {
        least = found;
        best = flags;
      }
      set(flags, false);
    }
    set(best, true);
  }

  void compare_settings(const std::array<const LayerStep*, 2>& steps, std::vector<LayerDifference>& found) const {
    const OpMeaning& before = steps[0]->meaning;
    const OpMeaning& after = steps[1]->meaning;
    const auto note = [&](const char* name, const auto& earlier, const auto& later) {
      // What one format leaves unsaid is no difference.
      const std::decay_t<decltype(earlier)> unsaid{};
      if (earlier != later && earlier != unsaid && later != unsaid)
        found.push_back({"attribute", name, {printable(fmt::to_string(earlier)), printable(fmt::to_string(later))}});
    };
    if (before.op_class != after.op_class &&
        !(steps[0]->is_linear() && steps[0]->kernel_size == steps[1]->kernel_size)) {
      found.push_back({"type", "", {node(0, steps[0]->nodes[0]).type, node(1, steps[1]->nodes[0]).type}});
      return;
    }
    // A converter's unrolled cell or attention is only guessed at, and its weights tell more.
    const auto is_guessed = [&](size_t side) {
      return found_.models[side].level == 2 && node(side, steps[side]->nodes[0]).basis != Basis::kRecorded;
    };
    if (before.op_class <= OpClass::kRecurrent && (is_guessed(0) || is_guessed(1))) return;
    // The two directions may have different cells, and the formats do not name the same one.
    const auto runs_both_ways = [&](size_t side) {
      return node(side, steps[side]->nodes[0]).type.starts_with("Bidirectional");
    };
    if (runs_both_ways(0) && runs_both_ways(1)) return;
    if (before.op_class != OpClass::kActivation) note("kind", lowercased(before.variant), lowercased(after.variant));
    note("activation", before.activation, after.activation);
    if (before.op_class != OpClass::kAttention) note("units", before.units, after.units);
    note("heads", before.heads, after.heads);
    if (!before.window.empty() && !after.window.empty()) {
      note("window", sizes_text(before.window), sizes_text(after.window));
      note("strides", sizes_text(before.strides), sizes_text(after.strides));
      if (sizes_text(before.window) != "1")
        note("dilations", sizes_text(before.dilations), sizes_text(after.dilations));
    }
    const auto epsilon = [&](size_t side) {
      const LayerStep& step = *steps[side];
      return static_cast<float>(step.scalings.size() == 1 ? node(side, step.scalings[0]).meaning.epsilon
                                                          : step.meaning.epsilon);
    };
    note("epsilon", epsilon(0), epsilon(1));
    if (found.empty()) note("kernel size", steps[0]->kernel_size, steps[1]->kernel_size);
  }

  /// Two Keras files have the same words for every setting. Those that only one of them has are left out.
  void compare_attributes(const std::array<const LayerStep*, 2>& steps, std::vector<LayerDifference>& found) const {
    const std::array ops = {node(0, steps[0]->nodes[0]).output, node(1, steps[1]->nodes[0]).output};
    if (ops[0] == kNoOp || ops[1] == kNoOp) return;
    const FlatGraph& before = models_[0].facts->flat();
    const FlatGraph& after = models_[1].facts->flat();
    if (before.node(ops[0]).op != after.node(ops[1]).op) {
      found.push_back({"type", "", {printable(before.node(ops[0]).op), printable(after.node(ops[1]).op)}});
      return;
    }
    for (AttrDifference& attr : attr_differences(before.graph(ops[0]), before.node_id(ops[0]), after.graph(ops[1]),
                                                 after.node_id(ops[1]), after.module().dialect())) {
      if (!attr.before.empty() && !attr.after.empty())
        found.push_back({"attribute", std::move(attr.name), {std::move(attr.before), std::move(attr.after)}});
    }
  }

  /// An input from a layer that was added or removed is told by that layer.
  void compare_inputs(int32_t index, std::vector<LayerDifference>& found) const {
    std::array<std::vector<int32_t>, 2> sources;
    std::array<std::vector<std::string>, 2> names;
    for (const size_t side : {0, 1}) {
      const LayerStep& own = step(side, matches_[index].steps[side][0]);
      const bool skips_source = own.takes_deferred && step(side, own.sources[0]).is_scaling();
      for (const StepId source : (skips_source ? step(side, own.sources[0]) : own).sources) {
        if (match_of_[side][source] < 0 || own.takes_unknown) return;
        sources[side].push_back(match_of_[side][source]);
        names[side].push_back(printable(step(side, source).name));
      }
      if (own.meaning.op_class != OpClass::kConcat) std::ranges::sort(sources[side]);
    }
    for (std::vector<int32_t>& list : sources) list.erase(std::unique(list.begin(), list.end()), list.end());
    if (sources[0] != sources[1]) found.push_back({"inputs", "", {enumerated(names[0]), enumerated(names[1])}});
  }

  void compare(int32_t index, LayerPair& pair) const {
    const StepMatch& match = matches_[index];
    if (match.is_rewritten) return;
    const std::array steps = {&step(0, match.steps[0].back()), &step(1, match.steps[1].back())};
    for (const LayerStep* own : steps) pair.is_deferred |= own->defers_bias || own->defers_scalings;
    std::vector<LayerDifference> found;
    if (conversion_ == Conversion::kNone) {
      compare_attributes(steps, found);
    } else {
      compare_settings(steps, found);
    }
    compare_inputs(index, found);
    if (are_unlike(steps[0]->shape, steps[1]->shape))
      found.push_back({"shapes", "", {steps[0]->shape.to_string(), steps[1]->shape.to_string()}});
    for (LayerDifference& difference : found) add_difference(pair, std::move(difference));
  }

  static void add_difference(LayerPair& pair, LayerDifference difference) {
    const auto is_same = [&](const LayerDifference& known) {
      return known.kind == difference.kind && known.name == difference.name;
    };
    if (std::ranges::any_of(pair.differences, is_same)) return;
    pair.differences.insert(std::ranges::find(pair.differences, "shapes", &LayerDifference::kind),
                            std::move(difference));
  }

  /// Matches that share a node on either side make one pair.
  void gather_pairs() {
    std::vector<int32_t> leader(matches_.size());
    std::iota(leader.begin(), leader.end(), 0);
    const auto find = [&](int32_t index) {
      while (leader[index] != index) index = leader[index] = leader[leader[index]];
      return index;
    };
    std::array<std::map<LayerNodeId, int32_t>, 2> match_of_node;
    for (const size_t side : {0, 1}) {
      for (StepId id = 0; id < std::ssize(match_of_[side]); ++id) {
        if (match_of_[side][id] < 0) continue;
        for (const LayerNodeId member : step(side, id).nodes)
          leader[find(match_of_[side][id])] =
              find(match_of_node[side].try_emplace(member, match_of_[side][id]).first->second);
      }
    }
    std::map<int32_t, size_t> pair_of_leader;
    const auto pair_of = [&](int32_t match) -> LayerPair& {
      const auto [known, is_new] = pair_of_leader.try_emplace(find(match), found_.pairs.size());
      return is_new ? found_.pairs.emplace_back() : found_.pairs[known->second];
    };
    for (int32_t index = 0; index < std::ssize(matches_); ++index) {
      pair_of(index).matches.push_back(matches_[index]);
      compare(index, pair_of(index));
    }
    const bool hides_masks = conversion_ != Conversion::kNone && (has_keras_masks(0) || has_keras_masks(1));
    for (const size_t side : {0, 1}) {
      for (const auto& [id, match] : match_of_node[side]) pair_of(match).nodes[side].push_back(id);
      std::set<LayerNodeId> unpaired;
      for (StepId id = 0; id < std::ssize(match_of_[side]); ++id) {
        if (match_of_[side][id] >= 0) continue;
        const LayerStep& extra = step(side, id);
        if (hides_masks && computes_mask(side, extra)) continue;
        const auto owner = match_of_node[side].find(extra.nodes[0]);
        if (owner == match_of_node[side].end()) {
          unpaired.insert(extra.nodes.begin(), extra.nodes.end());
          continue;
        }
        const bool activates = extra.meaning.op_class == OpClass::kActivation;
        LayerDifference difference{"attribute", activates ? "activation" : "part", {}};
        difference.values[side] = printable(activates ? extra.meaning.activation : class_name(extra.meaning.op_class));
        if (conversion_ != Conversion::kNone) add_difference(pair_of(owner->second), std::move(difference));
      }
      found_.unpaired[side].assign(unpaired.begin(), unpaired.end());
    }
  }

  const WeighedModels& models_;
  Conversion conversion_;
  std::vector<StepMatch> matches_;
  std::array<std::vector<int32_t>, 2> match_of_;  ///< Per step; -1 if it has no match.
  LayerPairing found_;
};

}  // namespace

LayerPairing pair_layers(const WeighedModels& models) { return LayerPairer(models).take(); }

}  // namespace tracescope::inline engine
