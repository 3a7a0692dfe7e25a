#include "engine/analysis/paired_weights.h"

#include <set>
#include <span>

#include "formats/system/error.h"

namespace tracescope::inline engine {
namespace {

/// A weight whose value is worked out when it is needed.
struct Operand {
  std::string name;
  WeightRole role = WeightRole::kOther;
  WeightId weight = kNoWeight;
  int64_t size = 0;
  std::function<RealWeight()> load;
};
using Operands = std::vector<Operand>;

std::string_view role_word(WeightRole role) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"kernel", "depthwise_kernel", "recurrent_kernel", "embeddings", "bias", "scale",
                                       "offset", "mean", "variance", "weight"});
  return kWords[static_cast<size_t>(role)];
}

/// One model's half of a match.
class MatchSide {
 public:
  MatchSide(const WeighedModel& model, const LayerSteps& steps, const std::vector<StepId>& ids)
      : model_(model), steps_(steps), ids_(ids), main_(steps.steps[ids.back()]) {}

  const LayerStep& main() const { return main_; }
  int level() const { return steps_.level; }
  Dialect dialect() const { return model_.facts->flat().module().dialect(); }
  /// The step whose result the match takes.
  const LayerStep* source() const {
    const std::vector<StepId>& sources = steps_.steps[ids_[0]].sources;
    return sources.size() == 1 ? &steps_.steps[sources[0]] : nullptr;
  }
  bool has_one_kernel() const { return main_.kernel_size > 0 && std::ranges::count_if(main_.weights, is_kernel) == 1; }
  /// Its kernel's rows then go by channel first, and are put into the order of a model that has the channels last.
  void flatten_channels_last(int64_t channels) { flattened_channels_ = channels; }

  Operands of_scalings() const {
    Operands found;
    for (const StepId id : ids_) {
      for (const LayerNodeId scaling : steps_.steps[id].scalings) {
        for (const LayerWeight& weight : node(scaling).weights) found.push_back(operand(node(scaling).name, weight));
      }
    }
    std::ranges::stable_sort(found, {}, &Operand::role);
    return found;
  }

  /// Each weight once, as it is stored.
  Operands stored() const {
    Operands found = of_scalings();
    for (const StepId id : ids_) {
      for (const LayerWeight& weight : steps_.steps[id].weights)
        found.push_back(operand(steps_.steps[id].name, weight));
    }
    std::set<WeightId> seen;
    std::erase_if(found, [&](const Operand& one) { return !seen.insert(one.weight).second; });
    return found;
  }

  Operands as_scale_and_offset() const {
    return {{main_.name + "/scale", WeightRole::kScale, kNoWeight, 0, [this] { return map_of(main_).scale; }},
            {main_.name + "/offset", WeightRole::kOffset, kNoWeight, 0, [this] { return map_of(main_).shift; }}};
  }

  /// The kernel, the bias, and any other weights.
  Operands as_kernel_and_bias(bool folds) const {
    Operands found = {operand(main_.name, *std::ranges::find_if(main_.weights, is_kernel)),
                      {main_.name + "/bias", WeightRole::kBias}};
    for (const LayerWeight& weight : main_.weights) {
      if (weight.role == WeightRole::kBias && found[1].weight == kNoWeight) found[1] = operand(main_.name, weight);
      if (weight.role != WeightRole::kBias && !is_kernel(weight)) found.push_back(operand(main_.name, weight));
    }
    found[0].load = [this, folds] {
      RealWeight value = kernel();
      if (main_.takes_deferred) value = by_input(value, incoming().scale);
      return folds && folds_scalings() ? scaled(value, map_of(main_).scale, output_stride()) : value;
    };
    found[1].load = [this, folds] { return main_.defers_bias ? RealWeight::scalar(0) : whole_bias(folds); };
    if (main_.takes_deferred && source()->is_scaling()) {
      for (const size_t index : {0, 1}) found[index].name += " with " + source()->name + " folded in";
    } else if (folds && folds_scalings()) {
      for (const size_t index : {0, 1}) found[index].name += " with " + node(main_.scalings[0]).name + " folded in";
    }
    return found;
  }

  /// Its folded bias, if its folded kernel were that one.
  RealWeight bias_beside(const RealWeight& folded) const {
    const AffineMap map = incoming();
    const RealWeight ratio = combined(map.shift, map.scale, [](double x, double y) { return x / y; });
    return whole_bias(true, false) + summed_by_output(by_input(folded, ratio));
  }

  /// Whether the other kernel is this one with a factor for each output.
  bool differs_by_factors(const Operand& own, const Operand& other) const {
    try {
      const std::array kernels = {own.load(), other.load()};
      if (kernels[0].values.size() != kernels[1].values.size()) return false;
      const int64_t count = outputs();
      const int64_t stride = output_stride();
      std::vector<double> products(count);
      std::vector<double> squares(count);
      for (int64_t index = 0; index < kernels[0].values.size(); ++index) {
        const double value = kernels[0].values.number_at(index);
        products[index / stride % count] += value * kernels[1].values.number_at(index);
        squares[index / stride % count] += value * value;
      }
      RealWeight factors{Array(DType::kFloat32, {count})};
      for (int64_t index = 0; index < count; ++index)
        factors.values.elements<float>()[index] =
            squares[index] > 0 ? static_cast<float>(products[index] / squares[index]) : 1;
      const auto gap = gap_between(scaled(kernels[0], factors, stride), kernels[1]);
      return !gap || gap->is_within_slack;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

 private:
  const LayerNode& node(LayerNodeId id) const { return model_.facts->layer_graph().nodes[id]; }

  Operand operand(const std::string& layer, const LayerWeight& used) const {
    const Weight& weight = model_.facts->weights()[used.weight];
    // TensorFlow Lite's converter names most weights "arith.constant".
    std::string name = dialect() == Dialect::kTfLite ? layer + "/" + std::string(role_word(used.role)) : weight.name;
    return {std::move(name), used.role, used.weight, weight.type.shape.element_count(), [this, used] {
              const RealWeight value = model_.read(used.weight);
              return used.axes.empty() ? value : value.permuted(value.values.dims(), used.axes);
            }};
  }

  AffineMap map_of(const LayerStep& step) const {
    std::optional<AffineMap> whole;
    for (const LayerNodeId id : step.scalings) {
      const AffineMap next = affine_map_of(*model_.facts, steps_.is_data, id, model_.read).value_or(AffineMap());
      whole = whole ? whole->then(next) : next;
    }
    return whole.value_or(AffineMap());
  }

  /// The size of the kernel's axis, counted from the end in Keras's layout.
  int64_t kernel_dim(int64_t axis) const {
    const LayerWeight& kernel = *std::ranges::find_if(main_.weights, is_kernel);
    const Shape& shape = model_.facts->weights()[kernel.weight].type.shape;
    const int64_t place = std::ssize(kernel.axes) + axis;
    return std::max<int64_t>(1, shape.dim(place >= 0 ? kernel.axes[place] : axis));
  }
  // Keras's kernels end with the inputs and then the outputs, but for that of a transposed convolution.
  bool is_transposed() const { return main_.meaning.op_class == OpClass::kConvTranspose; }
  int64_t outputs() const {
    return main_.meaning.op_class == OpClass::kDepthwiseConv ? kernel_dim(-2) * kernel_dim(-1)
                                                             : kernel_dim(is_transposed() ? -2 : -1);
  }
  int64_t output_stride() const { return is_transposed() ? kernel_dim(-1) : 1; }
  static RealWeight scaled(const RealWeight& kernel, const RealWeight& factors, int64_t repeat) {
    return combined(
        kernel, factors, [](double x, double y) { return x * y; }, repeat);
  }
  RealWeight by_input(const RealWeight& kernel, const RealWeight& factors) const {
    return scaled(kernel, factors, is_transposed() ? 1 : kernel_dim(-1));
  }

  bool folds_scalings() const { return !main_.scalings.empty() && !main_.defers_scalings; }

  RealWeight kernel() const {
    RealWeight value = operand(main_.name, *std::ranges::find_if(main_.weights, is_kernel)).load();
    if (flattened_channels_ <= 0) return value;
    return value.permuted({flattened_channels_, main_.kernel_size / flattened_channels_ / outputs(), outputs()},
                          {1, 0, 2});
  }

  RealWeight whole_bias(bool folds, bool with_incoming = true) const {
    std::optional<RealWeight> sum;
    const auto add = [&](const RealWeight& term) { sum = sum ? *sum + term : term; };
    for (const LayerWeight& weight : main_.weights) {
      if (weight.role == WeightRole::kBias) add(operand(main_.name, weight).load());
    }
    if (main_.takes_deferred && with_incoming) add(summed_by_output(by_input(kernel(), incoming().shift)));
    const AffineMap bias{.shift = sum.value_or(RealWeight::scalar(0))};
    return (folds && folds_scalings() ? bias.then(map_of(main_)) : bias).shift;
  }

  /// What the source leaves for this step to do.
  AffineMap incoming() const {
    const LayerStep& before = *source();
    if (before.is_scaling()) return map_of(before);
    AffineMap map;
    if (before.defers_bias) map.shift = MatchSide(model_, steps_, main_.sources).whole_bias(true);
    return before.defers_scalings ? map.then(map_of(before)) : map;
  }

  RealWeight summed_by_output(const RealWeight& terms) const {
    const int64_t count = outputs();
    const int64_t stride = output_stride();
    RealWeight sums{Array(DType::kFloat32, {count}), Array(DType::kFloat32, {count})};
    for (int64_t index = 0; index < terms.values.size(); ++index) {
      sums.values.elements<float>()[index / stride % count] += terms.values.elements<float>()[index];
      sums.slack.elements<float>()[index / stride % count] += terms.slack.elements<float>()[index];
    }
    return sums;
  }

  const WeighedModel& model_;
  const LayerSteps& steps_;
  const std::vector<StepId>& ids_;
  const LayerStep& main_;
  int64_t flattened_channels_ = 0;
};

class WeightComparer {
 public:
  explicit WeightComparer(size_t author) : author_(author) {}

  std::vector<ComparedWeight> take() { return std::move(found_); }

  /// The differences that were found so far, from the `first` comparison on, may have an innocent cause.
  void doubt(const std::string& problem, size_t first = 0) {
    for (ComparedWeight& weight : std::span(found_).subspan(first)) {
      if (weight.gap && !weight.gap->is_within_slack) weight = {.name = weight.name, .problem = problem};
    }
  }
  bool differs(size_t index) const {
    return index < found_.size() && found_[index].gap && !found_[index].gap->is_within_slack;
  }
  /// Takes back the last comparison if it comes out even with these two instead.
  void excuse_last(const Operand& before, const Operand& after) {
    ComparedWeight other = outcome(before, after);
    if (other.problem.empty() && (!other.gap || other.gap->is_within_slack)) found_.back() = std::move(other);
  }

  void compare(const Operand& before, const Operand& after) { found_.push_back(outcome(before, after)); }

  /// Weights of one role and size pair up in order if the layers are alike. Otherwise only their values can tell.
  /// Those come first too where the roles may have been mistaken.
  void compare_lists(std::array<Operands, 2> lists, bool are_alike, bool doubts_roles = false) {
    const auto form = [](const Operand& one) { return std::pair(one.role, one.size); };
    const auto line_up = [&] { return are_alike && std::ranges::equal(lists[0], lists[1], {}, form, form); };
    for (Operands& list : lists) std::ranges::stable_sort(list, {}, &Operand::role);
    if (doubts_roles || !line_up()) {
      for (const double most : {0.0, kMostRelatedError})
        std::erase_if(lists[author_], [&](const Operand& own) { return take_nearest(own, lists[1 - author_], most); });
    }
    if (line_up()) {
      for (size_t index = 0; index < lists[0].size(); ++index) compare(lists[0][index], lists[1][index]);
      return;
    }
    for (const size_t side : {author_, 1 - author_}) {
      for (const Operand& left : lists[side]) {
        // The ops that spell a layer out have constants of their own.
        if ((side == author_ || are_alike) && !is_neutral(left))
          found_.push_back(
              {.name = left.name, .problem = "no weight of the other model's layer is known to be its counterpart"});
      }
    }
  }

 private:
  /// Arrays that differ by more than this may just as well be two weights, or one in two layouts.
  static constexpr double kMostRelatedError = 0.7;
  static constexpr int kMostCandidates = 16;

  ComparedWeight outcome(const Operand& before, const Operand& after) const {
    ComparedWeight result{(author_ == 0 ? before : after).name};
    try {
      std::array values = {before.load(), after.load()};
      // One number may stand for a whole bias or scale.
      for (const size_t side : {0, 1}) {
        const bool is_short = values[side].values.size() < values[1 - side].values.size();
        if (is_short && (values[side].values.size() == 1 || before.role == WeightRole::kBias) &&
            before.role >= WeightRole::kBias &&
            values[1 - side].values.size() % std::max<int64_t>(1, values[side].values.size()) == 0)
          values[side] = values[side] + RealWeight{Array(DType::kFloat32, values[1 - side].values.shape())};
      }
      result.gap = gap_between(values[0], values[1]);
    } catch (const std::runtime_error& error) {
      result.problem = error.what();
    }
    return result;
  }

  bool take_nearest(const Operand& own, Operands& others, double most) {
    auto nearest = others.end();
    ComparedWeight best;
    int tried = 0;
    for (auto other = others.begin(); other != others.end(); ++other) {
      if (other->size != own.size || ++tried > kMostCandidates) continue;
      ComparedWeight result = author_ == 0 ? outcome(own, *other) : outcome(*other, own);
      const double error = !result.gap || result.gap->is_within_slack ? 0 : std::max(result.gap->relative, 1e-30);
      if (!result.problem.empty() || error > most) continue;
      most = error;
      nearest = other;
      best = std::move(result);
      if (error == 0) break;
    }
    if (nearest == others.end()) return false;
    others.erase(nearest);
    found_.push_back(std::move(best));
    return true;
  }

  /// Whether it changes nothing, so that a converter may add or drop it.
  static bool is_neutral(const Operand& operand) {
    if (operand.role != WeightRole::kBias && operand.role != WeightRole::kScale && operand.role != WeightRole::kOffset)
      return false;
    try {
      const Array values = operand.load().values;
      const std::vector<float> neutral(values.size(), operand.role == WeightRole::kScale ? 1 : 0);
      return !gap_between(values, Array::of(neutral, values.shape()));
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  size_t author_;
  std::vector<ComparedWeight> found_;
};

/// A dense layer after a flattened image has its rows in the order of that image's layout.
void align_flattening(MatchSide& first, const MatchSide& last) {
  if (first.dialect() != Dialect::kOnnx || last.dialect() == Dialect::kOnnx || first.source() == nullptr ||
      last.source() == nullptr || first.main().meaning.op_class != OpClass::kDense || first.main().shape.rank() != 2 ||
      first.main().follows_transpose || last.main().follows_transpose)
    return;
  const Shape& image = first.source()->shape;
  if (image.rank() > 2 && first.source()->has_channels_first && image.dim(1) == last.source()->shape.dim(-1))
    first.flatten_channels_last(image.dim(1));
}

}  // namespace

std::vector<ComparedWeight> compare_paired_weights(const WeighedModels& models, const std::array<LayerSteps, 2>& steps,
                                                   const StepMatch& match) {
  std::array sides = {MatchSide(models[0], steps[0], match.steps[0]), MatchSide(models[1], steps[1], match.steps[1])};
  WeightComparer comparer(sides[0].level() < sides[1].level() ? 0 : 1);
  const std::array apart = {sides[0].of_scalings(), sides[1].of_scalings()};
  const bool keep_apart =
      std::ranges::equal(apart[0], apart[1], {}, &Operand::role, &Operand::role) &&
      std::ranges::count(apart[0], WeightRole::kVariance, &Operand::role) == 1 &&
      std::ranges::all_of(sides, [](const MatchSide& side) { return side.main().scalings.size() == 1; });
  if (!match.is_rewritten && sides[0].has_one_kernel() && sides[1].has_one_kernel()) {
    for (const size_t side : {0, 1}) align_flattening(sides[side], sides[1 - side]);
    std::array lists = {sides[0].as_kernel_and_bias(!keep_apart), sides[1].as_kernel_and_bias(!keep_apart)};
    comparer.compare(lists[0][0], lists[1][0]);
    const auto has_bias = [&](size_t side) {
      return lists[side][1].weight != kNoWeight || !sides[side].main().scalings.empty() ||
             sides[side].main().takes_deferred;
    };
    if (has_bias(0) || has_bias(1)) comparer.compare(lists[0][1], lists[1][1]);
    for (const size_t side : {0, 1}) {
      if (sides[side].main().takes_unknown ||
          (sides[side].main().may_be_rescaled && (comparer.differs(0) || comparer.differs(1)) &&
           sides[side].differs_by_factors(lists[side][0], lists[1 - side][0])))
        comparer.doubt("the converter may have folded the arithmetic beside it into it");
      if (!sides[side].main().takes_deferred || !comparer.differs(0) || !comparer.differs(1)) continue;
      // A shift that is folded in goes through the kernel, so another kernel alone gives another bias.
      lists[side][1].load = [&, side] { return sides[side].bias_beside(lists[1 - side][0].load()); };
      comparer.excuse_last(lists[0][1], lists[1][1]);
    }
    if (sides[0].main().has_moved_bias || sides[1].main().has_moved_bias)
      comparer.doubt("the converter has moved biases between this layer and its neighbours", 1);
    for (Operands& list : lists) list.erase(list.begin(), list.begin() + 2);
    comparer.compare_lists(lists, true);
    if (keep_apart) comparer.compare_lists(apart, true);
  } else if (!match.is_rewritten && !keep_apart && sides[0].main().is_scaling() && sides[1].main().is_scaling()) {
    comparer.compare_lists({sides[0].as_scale_and_offset(), sides[1].as_scale_and_offset()}, true);
  } else {
    const bool is_composite = sides[0].main().hides_products() && sides[0].dialect() != sides[1].dialect();
    // A converter cuts up and reorders the weights of such a layer.
    const bool is_reordered = is_composite && std::max(sides[0].level(), sides[1].level()) == 2;
    comparer.compare_lists({sides[0].stored(), sides[1].stored()}, !match.is_rewritten && !is_reordered, is_composite);
  }
  return comparer.take();
}

}  // namespace tracescope::inline engine
