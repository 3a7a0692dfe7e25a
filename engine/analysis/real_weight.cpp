#include "engine/analysis/real_weight.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "engine/analysis/layer_meaning.h"
#include "engine/kernels/strided.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

/// A few units in the last place of a float32, since converters order their arithmetic differently.
constexpr double kFloatRounding = 1e-6;

double slack_at(const RealWeight& weight, int64_t index) {
  return weight.slack.has_value() ? weight.slack.elements<float>()[index] : 0;
}

RealWeight raised(const RealWeight& base, double exponent) {
  return combined(base, RealWeight::scalar(exponent), [](double x, double y) { return std::pow(x, y); });
}

/// Works out the ops of a node backwards from its result.
class AffineReader {
 public:
  AffineReader(const ModelFacts& facts, const std::vector<bool>& is_data, LayerNodeId node, const ReadWeight& read)
      : facts_(facts), flat_(facts.flat()), is_data_(is_data), node_(node), read_(read) {}

  /// A constant is a map whose scale is zero.
  std::optional<AffineMap> value_of(OpId op) {
    if (op == kNoOp || --budget_ < 0) return {};
    if (is_data_[op] && facts_.layer_graph().node_of_op[op] != node_) return AffineMap();
    if (facts_.weight_of(op) != kNoWeight) return constant(read_(facts_.weight_of(op)));
    const OpTraits& traits = flat_.traits(op);
    if (traits.is_constant) {
      const AttrValue value = flat_.graph(op).attr(flat_.node_id(op), "value");
      const auto* tensor = std::get_if<StoredTensor>(&value);
      if (tensor == nullptr) return {};
      return constant({tensor->load()});
    }
    if (traits.passes_on || traits.op_class == OpClass::kReshape || traits.op_class == OpClass::kQuantize)
      return value_of(input(op, 0));
    // These take a scale and a zero point after each operand.
    if (flat_.node(op).op == "QLinearAdd") return binary(op, Primitive::kAdd, 3);
    if (flat_.node(op).op == "QLinearMul") return binary(op, Primitive::kMultiply, 3);
    const Primitive primitive = primitive_of(flat_, op);
    if (primitive == Primitive::kRoot && !is_data_[op]) {
      const auto base = value_of(input(op, 0));
      return base ? constant(raised(base->shift, lowercased(flat_.node(op).op) == "sqrt" ? 0.5 : -0.5)) : base;
    }
    return primitive == Primitive::kNegate ? negated(value_of(input(op, 0))) : binary(op, primitive);
  }

 private:
  static AffineMap constant(RealWeight value) { return {RealWeight::scalar(0), std::move(value)}; }
  static std::optional<AffineMap> negated(const std::optional<AffineMap>& map) {
    return map ? map->then({RealWeight::scalar(-1)}) : map;
  }
  OpId input(OpId op, size_t index) const {
    return index < flat_.inputs(op).size() && !flat_.inputs(op)[index].is_control() ? flat_.inputs(op)[index].from
                                                                                    : kNoOp;
  }

  std::optional<AffineMap> binary(OpId op, Primitive primitive, size_t second = 1) {
    const bool adds = primitive == Primitive::kAdd || primitive == Primitive::kSubtract;
    const bool divides = primitive == Primitive::kDivide;
    if (!adds && !divides && primitive != Primitive::kMultiply) return {};
    const auto left = value_of(input(op, 0));
    const auto right =
        primitive == Primitive::kSubtract ? negated(value_of(input(op, second))) : value_of(input(op, second));
    if (!left || !right) return {};
    const bool is_right_data = is_data_[input(op, second)];
    if (is_right_data && (divides || is_data_[input(op, 0)])) return {};
    if (adds) return AffineMap{left->scale + right->scale, left->shift + right->shift};
    if (is_right_data) return right->then({left->shift});
    return left->then({divides ? raised(right->shift, -1) : right->shift});
  }

  const ModelFacts& facts_;
  const FlatGraph& flat_;
  const std::vector<bool>& is_data_;
  LayerNodeId node_;
  const ReadWeight& read_;
  int budget_ = 64;  ///< It bounds both the depth and the time.
};

std::optional<AffineMap> keras_rescaling(const Attrs& attrs) {
  const auto number = [&](std::string_view name) -> std::optional<RealWeight> {
    if (const auto* real = attrs.find_as<float>(name)) return RealWeight::scalar(*real);
    if (const auto* whole = attrs.find_as<int64_t>(name)) return RealWeight::scalar(static_cast<double>(*whole));
    return {};
  };
  const auto scale = number("scale");
  const auto offset = number("offset");
  if (!scale || !offset) return {};
  return AffineMap{*scale, *offset};
}

}  // namespace

RealWeight RealWeight::permuted(const Dims& shape, const Dims& axes) const {
  Dims all(shape.size());
  std::iota(all.begin(), all.end(), 0);
  if (Shape(shape).element_count() != values.size() || !std::ranges::is_permutation(axes, all))
    throw FormatError("its shape does not fit its layer");
  return {transposed(values.reshaped(shape), axes),
          slack.has_value() ? transposed(slack.reshaped(shape), axes) : slack};
}

RealWeight combined(const RealWeight& left, const RealWeight& right, double (*apply)(double, double), int64_t repeat) {
  const Array& longer = left.values.size() >= right.values.size() ? left.values : right.values;
  if (left.values.size() == 0 || right.values.size() == 0 || repeat <= 0 || longer.size() % left.values.size() != 0 ||
      longer.size() % (right.values.size() * repeat) != 0)
    throw FormatError("what would be folded into it does not go by its channels");
  RealWeight result{Array(DType::kFloat32, longer.shape()), Array(DType::kFloat32, longer.shape())};
  for (int64_t index = 0; index < longer.size(); ++index) {
    const int64_t at_left = index % left.values.size();
    const int64_t at_right = index / repeat % right.values.size();
    const double x = left.values.number_at(at_left);
    const double y = right.values.number_at(at_right);
    const double value = apply(x, y);
    result.values.elements<float>()[index] = static_cast<float>(value);
    result.slack.elements<float>()[index] = static_cast<float>(
        std::abs(apply(x + slack_at(left, at_left), y) - value) +
        std::abs(apply(x, y + slack_at(right, at_right)) - value) + kFloatRounding * std::abs(value));
  }
  return result;
}

RealWeight operator+(const RealWeight& left, const RealWeight& right) {
  return combined(left, right, [](double x, double y) { return x + y; });
}

RealWeight operator*(const RealWeight& left, const RealWeight& right) {
  return combined(left, right, [](double x, double y) { return x * y; });
}

std::optional<ValueGap> gap_between(const RealWeight& before, const RealWeight& after) {
  if (before.values.size() != after.values.size()) return gap_between(before.values, after.values);
  Array slack = before.slack.has_value() ? before.slack : after.slack;
  if (before.slack.has_value() && after.slack.has_value())
    slack = (RealWeight{before.slack} + RealWeight{after.slack}).values;
  return gap_between(before.values, after.values.reshaped(before.values.shape()), slack);
}

std::optional<AffineMap> affine_map_of(const ModelFacts& facts, const std::vector<bool>& is_data, LayerNodeId id,
                                       const ReadWeight& read) {
  const LayerNode& node = facts.layer_graph().nodes[id];
  const FlatGraph& flat = facts.flat();
  if (node.output == kNoOp) return {};
  const auto find = [&](WeightRole role) { return std::ranges::find(node.weights, role, &LayerWeight::role); };
  if (node.meaning.op_class == OpClass::kNormalization && find(WeightRole::kMean) != node.weights.end() &&
      find(WeightRole::kVariance) != node.weights.end()) {
    const auto value = [&](WeightRole role, double absent) {
      return find(role) == node.weights.end() ? RealWeight::scalar(absent) : read(find(role)->weight);
    };
    const RealWeight spread = value(WeightRole::kVariance, 1) + RealWeight::scalar(node.meaning.epsilon);
    return AffineMap{.shift = value(WeightRole::kMean, 0) * RealWeight::scalar(-1)}.then(
        {value(WeightRole::kScale, 1) * raised(spread, -0.5), value(WeightRole::kOffset, 0)});
  }
  if (flat.module().dialect() == Dialect::kKeras && flat.node(node.output).op == "Rescaling")
    return keras_rescaling(flat.graph(node.output).attrs(flat.node_id(node.output)));
  return AffineReader(facts, is_data, id, read).value_of(node.output);
}

}  // namespace tracescope::inline engine
