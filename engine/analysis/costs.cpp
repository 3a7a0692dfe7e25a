#include "formats/facts/costs.h"

#include <fmt/format.h>

#include <array>
#include <limits>

#include "engine/analysis/trip_count.h"
#include "formats/graph/ops/op_table.h"

namespace tracescope {
namespace {

constexpr Amount kUnknownSize = {0, Gap::kSize};

Amount amount_of(int64_t size, bool assumes_batch) {
  if (size == std::numeric_limits<int64_t>::max()) return {0, Gap::kTooLarge};
  return size < 0 ? kUnknownSize : Amount{size, Gap::kNothing, assumes_batch};
}

constexpr size_t kMostUsersSearched = 64;

Amount joined(const Amount& left, const Amount& right, int64_t result, bool overflows) {
  if (!left.is_known() || !right.is_known()) return {0, left.is_known() ? right.gap : left.gap};
  return overflows ? Amount{0, Gap::kTooLarge} : amount_of(result, left.assumes_batch || right.assumes_batch);
}

std::string with_prefix(const Amount& amount, std::string_view unit) {
  if (!amount.is_known()) return "?";
  if (amount.value < 1000) return fmt::format("{}{}{}", amount.value, unit.empty() ? "" : " ", unit);
  constexpr std::string_view kPrefixes = "kMGTPE";
  double scaled = static_cast<double>(amount.value) / 1000;
  size_t prefix = 0;
  for (; scaled >= 999.5; ++prefix) scaled /= 1000;
  return fmt::format("{:.3g} {}{}", scaled, kPrefixes[prefix], unit);
}

/// A tensor's sizes at a batch of 1, beside those that the graph has.
struct SizedTensor {
  Shape stored = Shape::unknown();
  Shape sized = Shape::unknown();

  Amount elements() const { return amount_of(sized.element_count(), !stored.is_fully_defined()); }
  Amount size(int64_t axis) const { return amount_of(sized.dim(axis), stored.dim(axis) == kNone); }
};

/// The multiply-adds of one run of one op: as a rule, the elements of its result times the terms of each.
class ProductCounter {
 public:
  ProductCounter(const FlatGraph& flat, BatchSizes& sizes, OpId op) : flat_(flat), sizes_(sizes), op_(op) {}

  Amount count() {
    if (!flat_.bodies(op_).empty()) return {};
    if (flat_.module().is_translated()) return stated();
    const std::string_view type = flat_.node(op_).op;
    const auto has = [&](std::string_view word) { return type.find(word) != std::string_view::npos; };
    if (has("Einsum")) return einsum();
    if (has("MatMul")) {
      const bool is_dense = type == "SparseMatMul" || !(has("Sparse") || has("Tridiagonal"));
      return is_dense ? matrix_product() : Amount{0, Gap::kNoRule};
    }
    if (type == "Conv" || has("Conv2") || has("Conv3D")) {
      const bool is_depthwise = has("Depthwise");
      if (has("BackpropFilter")) return input(2).elements() * window(output(), is_depthwise);
      if (has("BackpropInput")) return input(2).elements() * window(input(1), is_depthwise);
      if (type.starts_with("Xla")) return {0, Gap::kNoRule};
      const size_t filter = type == "FusedPadConv2D" ? 2 : (type == "FusedResizeAndPadConv2D" ? 3 : 1);
      return output().elements() * window(input(filter), is_depthwise);
    }
    const bool hides_products = has("LSTM") || has("GRUBlock") || has("Dot") || has("Convolution") ||
                                type.starts_with("XlaConv") || type.starts_with("XlaCallModule") ||
                                (type.starts_with("CudnnRNN") && !has("Params"));
    if (hides_products) return {0, Gap::kNoRule};
    return {0, op_traits(type).body_attrs().empty() ? Gap::kNothing : Gap::kClosedCall};
  }

 private:
  Amount stated() const {
    const AttrValue value = flat_.graph(op_).attr(flat_.node_id(op_), kMultiplyAddsAttr);
    const auto* count = std::get_if<int64_t>(&value);
    if (count == nullptr) return {};
    if (*count == kProductsWithoutRule) return {0, Gap::kNoRule};
    return amount_of(*count, !flat_.output_type(op_, 0).shape.is_fully_defined());
  }
  SizedTensor tensor(OpId op, int32_t port) {
    const Shape stored = flat_.output_type(op, port).shape;
    return {stored, sizes_.shape(op, port, stored)};
  }
  SizedTensor output() { return tensor(op_, 0); }
  SizedTensor input(size_t index) {
    const auto inputs = flat_.inputs(op_);
    const bool is_there = index < inputs.size() && !inputs[index].is_control();
    return is_there ? tensor(inputs[index].from, inputs[index].port) : SizedTensor();
  }
  bool is_set(std::string_view name) const {
    const AttrValue value = flat_.graph(op_).attr(flat_.node_id(op_), name);
    return std::holds_alternative<bool>(value) && std::get<bool>(value);
  }

  /// A filter ends with the channels of one group and the output's channels, or for a depthwise one its multiplier.
  static Amount window(const SizedTensor& filter, bool is_depthwise) {
    Amount terms = filter.sized.has_rank() ? Amount{1} : kUnknownSize;
    for (int axis = 0; axis < filter.sized.rank() - (is_depthwise ? 2 : 1); ++axis) terms = terms * filter.size(axis);
    return terms;
  }

  Amount matrix_product() {
    Amount terms = input(1).size(is_set("transpose_b") || is_set("adj_y") ? -1 : -2);
    if (!terms.is_known()) terms = input(0).size(is_set("transpose_a") || is_set("adj_x") ? -2 : -1);
    return output().elements() * terms;
  }

  /// A label after an ellipsis counts from the end.
  Amount label_size(size_t operand, std::string_view labels, char label) {
    const size_t place = labels.find(label);
    const auto axis = static_cast<int64_t>(place);
    return input(operand).size(labels.find('.') < place ? axis - std::ssize(labels) : axis);
  }

  Amount einsum() {
    const AttrValue attr = flat_.graph(op_).attr(flat_.node_id(op_), "equation");
    const auto* text = std::get_if<std::string>(&attr);
    if (text == nullptr || text->find("->") == std::string::npos) return {0, Gap::kNoRule};
    const std::string_view equation = *text;
    const size_t arrow = equation.find("->");
    const size_t comma = equation.find(',');
    // With one operand it only sums and transposes.
    if (comma > arrow) return {};
    const std::string_view left = equation.substr(0, comma);
    const std::string_view right = equation.substr(comma + 1, arrow - comma - 1);
    Amount total = output().elements();
    for (char label = 'A'; label <= 'z'; ++label) {
      const auto is_in = [label](std::string_view labels) { return labels.find(label) != std::string_view::npos; };
      if (!is_in(left) || !is_in(right) || is_in(equation.substr(arrow))) continue;
      const Amount size = label_size(1, right, label);
      total = total * (size.is_known() ? size : label_size(0, left, label));
    }
    return total;
  }

  const FlatGraph& flat_;
  BatchSizes& sizes_;
  OpId op_;
};

}  // namespace

Amount& Amount::operator+=(const Amount& other) {
  int64_t sum = 0;
  const bool overflows = __builtin_add_overflow(value, other.value, &sum);
  return *this = joined(*this, other, sum, overflows);
}

Amount Amount::operator*(const Amount& other) const {
  if (is_zero() || other.is_zero()) return {};
  int64_t product = 0;
  const bool overflows = __builtin_mul_overflow(value, other.value, &product);
  return joined(*this, other, product, overflows);
}

std::string short_count(const Amount& amount) { return with_prefix(amount, ""); }
std::string short_bytes(const Amount& amount) { return with_prefix(amount, "B"); }

Amount element_count(const Weight& weight) { return amount_of(weight.type.shape.element_count(), false); }

Costs::Costs(const ModelFacts& facts) : facts_(facts), sizes_(facts.flat()), parameters_(facts.flat().size()) {
  for (const Weight& weight : facts.weights()) {
    if (weight.is_parameter()) parameters_[weight.user != kNoOp ? weight.user : weight.op] += element_count(weight);
  }
  count_multiply_adds();
}

void Costs::learn(InferredShapes at_batch_of_one) {
  sizes_.learn(std::move(at_batch_of_one));
  count_multiply_adds();
}

bool Costs::lacks_sizes() const {
  return std::ranges::find(multiply_adds_, Gap::kSize, &Amount::gap) != multiply_adds_.end();
}

void Costs::count_multiply_adds() {
  const FlatGraph& flat = facts_.flat();
  multiply_adds_.resize(flat.size());
  for (OpId op = 0; op < flat.size(); ++op) multiply_adds_[op] = ProductCounter(flat, sizes_, op).count();
  size_gradients_by_forward_products();
  repeat_bodies();
  doubt_version1_loops();
}

/// Each of a product's two gradients costs what the product does, and reads one of its operands. That spares a pass of
/// inference over the backward ops, whose shapes a file seldom stores.
void Costs::size_gradients_by_forward_products() {
  const FlatGraph& flat = facts_.flat();
  const auto family = [&](OpId op) { return flat.node(op).op.substr(0, flat.node(op).op.find("Backprop")); };
  for (OpId op = 0; op < flat.size(); ++op) {
    if (multiply_adds_[op].gap != Gap::kSize || facts_.role(op) != Role::kGradients) continue;
    std::vector<Amount> candidates;
    for (const FlatGraph::Edge& operand : flat.inputs(op)) {
      if (operand.is_control() || facts_.role(operand.from) == Role::kGradients) continue;
      if (flat.outputs(operand.from).size() > kMostUsersSearched) candidates.push_back(kUnknownSize);
      for (const EdgeId id :
           flat.outputs(operand.from).first(std::min(flat.outputs(operand.from).size(), kMostUsersSearched))) {
        const OpId user = flat.edges()[id].to;
        if (facts_.role(user) != Role::kGradients && family(user) == family(op))
          candidates.push_back(multiply_adds_[user]);
      }
    }
    const auto agrees = [&](const Amount& cost) { return cost.is_known() && cost.value == candidates[0].value; };
    if (!candidates.empty() && std::ranges::all_of(candidates, agrees)) multiply_adds_[op] = candidates[0];
  }
}

void Costs::repeat_bodies() {
  const FlatGraph& flat = facts_.flat();
  const auto& instances = flat.instances();
  std::vector<Amount> totals(instances.size());
  for (OpId op = 0; op < flat.size(); ++op) totals[flat.instance_index(op)] += multiply_adds_[op];

  // A body comes after its caller's, so going backwards finds each total complete.
  std::vector<Amount> runs(instances.size(), Amount{1});
  skips_branches_ = false;
  for (size_t end = instances.size(); end > 1;) {
    const OpId caller = instances[end - 1].caller;
    const size_t first = end - flat.bodies(caller).size();
    const OpTraits& traits = flat.traits(caller);
    const Amount* costliest =
        std::ranges::max_element(totals.data() + first, totals.data() + end, {},
                                 [](Amount total) { return std::pair(!total.is_known(), total.value); });
    for (size_t index = first; index < end; ++index) {
      if (totals[index].is_zero()) continue;
      if (traits.control == ControlKind::kWhile) {
        const auto trips = trip_count(flat, caller);
        runs[index] = trips ? Amount{*trips + (instances[index].role == "cond" ? 1 : 0)} : Amount{0, Gap::kTripCount};
      } else if (traits.is_branching() && &totals[index] != costliest) {
        runs[index] = {};
        skips_branches_ = true;
      }
      totals[flat.instance_index(caller)] += totals[index] * runs[index];
    }
    end = first;
  }
  for (size_t index = 1; index < instances.size(); ++index)
    runs[index] = runs[index] * runs[flat.instance_index(instances[index].caller)];
  for (OpId op = 0; op < flat.size(); ++op) multiply_adds_[op] = multiply_adds_[op] * runs[flat.instance_index(op)];
}

/// Such a loop is all that lies between its Enter and Exit ops.
void Costs::doubt_version1_loops() {
  const FlatGraph& flat = facts_.flat();
  std::vector<bool> is_inside(flat.size());
  std::vector<OpId> waiting;
  for (OpId op = 0; op < flat.size(); ++op) {
    if (flat.traits(op).control == ControlKind::kEnter) waiting.push_back(op);
  }
  while (!waiting.empty()) {
    const OpId op = waiting.back();
    waiting.pop_back();
    if (is_inside[op] || flat.traits(op).control == ControlKind::kExit) continue;
    is_inside[op] = true;
    multiply_adds_[op] = Amount{0, Gap::kTripCount} * multiply_adds_[op];
    for (const EdgeId edge : flat.outputs(op)) waiting.push_back(flat.edges()[edge].to);
  }
}

Amount Costs::output_bytes(OpId op, int32_t port) {
  const TensorType type = facts_.flat().output_type(op, port);
  const SizedTensor tensor{type.shape, sizes_.shape(op, port, type.shape)};
  return tensor.elements() * Amount{static_cast<int64_t>(dtype_size(type.dtype))};
}

std::string Costs::basis(const Amount& amount) const {
  if (amount.is_known()) return amount.assumes_batch ? "at a batch of 1" : "";
  if (amount.gap == Gap::kSize && !sizes_.open_size().empty()) return "unknown: " + sizes_.open_size();
  constexpr std::array<std::string_view, 6> kGaps = {"",
                                                     "a size that the graph does not tell",
                                                     "a loop's trip count",
                                                     "the inside of a call that is not opened",
                                                     "the products inside a fused, sparse or custom op",
                                                     "it is too large to count"};
  return fmt::format("unknown: {}", kGaps[static_cast<size_t>(amount.gap)]);
}

}  // namespace tracescope
