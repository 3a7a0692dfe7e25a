#include "engine/analysis/layer_meaning.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

/// The value of the op's small constant input. A damaged one is reported where its value is asked for.
std::optional<Array> constant_input(const FlatGraph& flat, OpId op, size_t index) {
  if (index >= flat.inputs(op).size()) return std::nullopt;
  const OpId source = flat.inputs(op)[index].from;
  if (!flat.traits(source).is_constant) return std::nullopt;
  const AttrValue value = flat.graph(source).attr(flat.node_id(source), "value");
  const auto* stored = std::get_if<StoredTensor>(&value);
  if (stored == nullptr || stored->type().shape.element_count() > kLongestFollowedList) return std::nullopt;
  try {
    return stored->load();
  } catch (const FormatError&) {
    return std::nullopt;
  }
}

/// The list that an op takes as its second input, or in older ONNX as an attribute.
Dims integer_argument(const FlatGraph& flat, OpId op, std::string_view attribute) {
  const std::optional<Array> value = constant_input(flat, op, 1);
  if (value && is_integer(value->type().dtype)) return value->to_integers();
  return flat.graph(op).attrs(flat.node_id(op)).list<int64_t>(attribute);
}

/// The one permutation that does `first` and then `second`. An empty one changes nothing.
Dims composed(const Dims& first, Dims second) {
  if (first.empty() || second.empty()) return first.empty() ? second : first;
  for (int64_t& axis : second) {
    if (axis < 0 || axis >= std::ssize(first)) return {};
    axis = first[axis];
  }
  return second;
}

class MeaningReader {
 public:
  MeaningReader(const ModelFacts& facts, std::span<const OpId> ops, OpId output)
      : facts_(facts), flat_(facts.flat()), output_(output) {
    for (const OpId op : ops) add_step(op);
    if (steps_.empty() && !ops.empty())
      found_.meaning.op_class = flat_.traits(output != kNoOp ? output : ops[0]).op_class;
  }

  LayerMeaning run() {
    found_.step_count = static_cast<int32_t>(steps_.size());
    if (steps_.empty()) return std::move(found_);
    // Of ops of one class, the first product and the last of any others says most.
    const Step* main = steps_.data();
    for (const Step& step : steps_) {
      const OpClass op_class = step.meaning.op_class;
      if (op_class < main->meaning.op_class || (op_class == main->meaning.op_class && op_class > OpClass::kPooling))
        main = &step;
    }
    take(*main);
    if (steps_.size() > 1) {
      const bool normalizes = read_normalization();
      read_products(normalizes);
      read_activation();
      read_weightless();
      drop_added_axis();
    } else {
      read_global_pooling(*main);
    }
    found_.meaning.operands.clear();
    return std::move(found_);
  }

 private:
  struct Step {
    OpId op = kNoOp;
    Primitive primitive = Primitive::kOther;
    OpMeaning meaning;
  };
  /// A weight as the input of a step.
  struct Use {
    size_t step = 0;
    size_t input = 0;
    size_t weight = 0;  ///< Among those that are found.
    bool is_negated = false;
  };

  void add_step(OpId op) {
    const OpTraits& traits = flat_.traits(op);
    if (facts_.weight_of(op) != kNoWeight || traits.is_constant || !flat_.is_stored(op)) return;
    loops_ |= traits.control == ControlKind::kWhile || traits.control == ControlKind::kNextIteration;
    const bool only_steers =
        traits.passes_on || !flat_.bodies(op).empty() || (traits.only_moves && !flat_.module().is_translated());
    if (const WeightId prepared = stored_operand(facts_, op).weight; prepared != kNoWeight || only_steers) {
      if (prepared != kNoWeight) index_of(prepared);
      return;
    }
    if (op != output_ && flat_.module().is_translated() && traits.op_class == OpClass::kConstant) {
      fills_ = true;
      return;
    }
    Step step{op, primitive_of(flat_, op), facts_.meaning(op)};
    const size_t known_uses = uses_.size();
    const auto inputs = flat_.inputs(op);
    for (size_t input = 0; input < inputs.size(); ++input) {
      const StoredOperand stored =
          inputs[input].is_control() ? StoredOperand() : stored_operand(facts_, inputs[input].from);
      if (stored.weight == kNoWeight) continue;
      uses_.push_back({steps_.size(), input, index_of(stored.weight), stored.is_negated});
      LayerWeight& weight = found_.weights[uses_.back().weight];
      const auto operand = std::ranges::find(step.meaning.operands, input, &OpMeaning::Operand::input);
      if (operand == step.meaning.operands.end() || weight.role != WeightRole::kOther) continue;
      weight.role = operand->role;
      weight.axes = composed(stored.axes, operand->axes);
      if (std::ssize(weight.axes) != shape_of(weight).rank() || std::ranges::is_sorted(weight.axes))
        weight.axes.clear();
    }
    if (op == output_ || uses_.size() > known_uses || !works_out_shape(op)) steps_.push_back(std::move(step));
  }

  bool works_out_shape(OpId op) const {
    const TensorType type = flat_.output_type(op, 0);
    return !multiplies(flat_.traits(op).op_class) && is_integer(type.dtype) && type.shape.rank() <= 1;
  }

  size_t index_of(WeightId weight) {
    const auto [entry, is_new] = indexes_.try_emplace(weight, found_.weights.size());
    if (is_new) found_.weights.push_back({weight});
    return entry->second;
  }
  const Shape& shape_of(const LayerWeight& weight) const { return facts_.weights()[weight.weight].type.shape; }
  int output_rank() const { return output_ == kNoOp ? -1 : flat_.output_type(output_, 0).shape.rank(); }

  void take(const Step& step) {
    found_.meaning = step.meaning;
    found_.main_op = step.op;
  }
  const Step* find(Primitive primitive) const {
    const auto found = std::ranges::find(steps_, primitive, &Step::primitive);
    return found != steps_.end() ? &*found : nullptr;
  }
  const Step* find(OpClass op_class) const {
    const auto found = std::ranges::find(steps_, op_class, [](const Step& step) { return step.meaning.op_class; });
    return found != steps_.end() ? &*found : nullptr;
  }
  int64_t count(OpClass op_class) const {
    return std::ranges::count(steps_, op_class, [](const Step& step) { return step.meaning.op_class; });
  }
  /// An op of that kind, in the same layer, which takes the op's result; kNoOp if there is none.
  OpId user_of(OpId op, Primitive primitive) const {
    for (const EdgeId edge : flat_.outputs(op)) {
      const OpId user = flat_.edges()[edge].to;
      if (facts_.layer_of(user) == facts_.layer_of(op) && primitive_of(flat_, user) == primitive) return user;
    }
    return kNoOp;
  }

  /// Its role in `(x - mean) * rsqrt(variance + epsilon) * scale + offset`, in any of the orders that this is done in.
  WeightRole role_in_normalization(const Use& use) const {
    const Step& step = steps_[use.step];
    if (step.primitive == Primitive::kAdd)
      return user_of(step.op, Primitive::kRoot) != kNoOp ? WeightRole::kVariance : WeightRole::kOffset;
    if (step.primitive == Primitive::kSubtract) return use.input == 0 ? WeightRole::kOffset : WeightRole::kMean;
    if (step.primitive != Primitive::kMultiply) return WeightRole::kOther;
    const OpId difference = user_of(step.op, Primitive::kSubtract);
    const bool is_subtracted = difference != kNoOp && flat_.inputs(difference)[0].from != step.op;
    return use.is_negated || is_subtracted ? WeightRole::kMean : WeightRole::kScale;
  }

  /// Returns whether the ops hold a normalisation that is written out as arithmetic.
  bool read_normalization() {
    const Step* root = find(Primitive::kRoot);
    // A converter folds the statistics into one scale and one offset.
    const bool is_folded = steps_.size() == 2 && uses_.size() == 2 && steps_[0].primitive == Primitive::kMultiply &&
                           steps_[1].primitive == Primitive::kAdd && flat_.module().is_translated();
    const OpId sum = root == nullptr || flat_.inputs(root->op).empty() ? kNoOp : flat_.inputs(root->op)[0].from;
    // A fused op that normalises a layer leaves its scale and offset to the ops after it.
    const bool is_fused = found_.meaning.op_class == OpClass::kNormalization && found_.meaning.variant == "layer";
    for (const Use& use : uses_) {
      WeightRole& role = found_.weights[use.weight].role;
      if (is_fused && role == WeightRole::kOther) role = role_in_normalization(use);
    }
    if (!is_folded && (sum == kNoOp || primitive_of(flat_, sum) != Primitive::kAdd)) return false;
    const Step* mean = find(Primitive::kMean);
    // In training, the moving mean is updated first and the moving variance second.
    bool has_statistics = false;
    for (const Use& use : uses_) {
      if (!flat_.traits(steps_[use.step].op).is_update || use.input != 0) continue;
      found_.weights[use.weight].role = std::exchange(has_statistics, true) ? WeightRole::kVariance : WeightRole::kMean;
    }
    has_statistics |= std::ranges::any_of(uses_, [&](const Use& use) { return steps_[use.step].op == sum; });
    if (!is_folded && !has_statistics && mean == nullptr) return false;
    for (const Use& use : uses_) {
      WeightRole& role = found_.weights[use.weight].role;
      if (role == WeightRole::kOther) role = role_in_normalization(use);
    }
    if (found_.meaning.op_class > OpClass::kNormalization) {
      found_.meaning = {OpClass::kNormalization, is_folded || has_statistics ? "batch" : kind_of_moments(*mean)};
      found_.main_op = is_folded ? steps_[0].op : root->op;
      if (is_folded) found_.meaning.activation = steps_[1].meaning.activation;
    }
    for (size_t input = 0; input < 2 && !is_folded; ++input) {
      const std::optional<Array> value = constant_input(flat_, sum, input);
      if (value && value->type().dtype == DType::kFloat32 && value->type().shape.element_count() == 1)
        found_.meaning.epsilon = value->elements<float>()[0];
    }
    return true;
  }

  std::string kind_of_moments(const Step& mean) const {
    if (std::ranges::count(steps_, Primitive::kMean, &Step::primitive) == 1) return "rms";
    if (std::ranges::count(integer_argument(flat_, mean.op, "axes"), 0) > 0) return "batch";
    // The channels are split into groups along a further axis.
    return output_rank() >= 0 && flat_.output_type(mean.op, 0).shape.rank() > output_rank() ? "group" : "layer";
  }

  void read_products(bool normalizes) {
    OpMeaning& meaning = found_.meaning;
    std::vector<LayerWeight*> kernels;
    for (LayerWeight& weight : found_.weights) {
      if (weight.role <= WeightRole::kEmbeddings) kernels.push_back(&weight);
    }
    if (meaning.op_class > OpClass::kEmbedding) return;
    for (const Use& use : uses_) {
      WeightRole& role = found_.weights[use.weight].role;
      const bool is_added = steps_[use.step].primitive == Primitive::kAdd;
      if (role == WeightRole::kOther && is_added && multiplies(meaning.op_class)) role = WeightRole::kBias;
    }
    const Step* softmax = find(Primitive::kSoftmax);
    const Step* depthwise = find(OpClass::kDepthwiseConv);
    const Step* pointwise = find(OpClass::kConv);
    if (softmax != nullptr && count(OpClass::kMatMul) >= 2) {
      // The scores have the axes batch, head, query and key.
      const Shape scores = flat_.output_type(softmax->op, 0).shape;
      meaning = {.op_class = OpClass::kAttention,
                 .heads = scores.rank() == 3 ? 1 : std::max<int64_t>(scores.rank() > 3 ? scores.dim(1) : 0, 0)};
      found_.is_plain = kernels.size() == 4;
    } else if (depthwise != nullptr && pointwise != nullptr && kernels.size() == 2 &&
               std::ranges::count(pointwise->meaning.window, 1) == std::ssize(pointwise->meaning.window)) {
      meaning.op_class = OpClass::kSeparableConv;
      meaning.units = pointwise->meaning.units;
      meaning.activation = pointwise->meaning.activation;
    } else if (meaning.op_class > OpClass::kRecurrent && !read_recurrence(kernels)) {
      found_.is_plain = (kernels.size() == 1 || (kernels.empty() && fills_)) && count(meaning.op_class) == 1;
    }
    if (const Step* spread = find(Primitive::kSpaceToBatch))
      meaning.dilations = integer_argument(flat_, spread->op, "");
    // A convolution keeps its name with the normalisation that is usual after it.
    found_.is_plain &= !normalizes || find(OpClass::kDense) == nullptr;
  }

  /// A cell has a kernel for its input and one for its state, with a square for each gate. It runs in a loop, or is
  /// written out once for each step.
  bool read_recurrence(const std::vector<LayerWeight*>& kernels) {
    const bool repeats = loops_ || count(OpClass::kDense) >= 2 * std::ssize(kernels);
    if (!repeats || kernels.empty() || kernels.size() % 2 != 0 || found_.meaning.op_class != OpClass::kDense)
      return false;
    const auto size_of = [&](const LayerWeight* kernel, int axis) {
      return shape_of(*kernel).rank() == 2 ? shape_of(*kernel).dim(kernel->axes.empty() ? axis : 1 - axis) : kNone;
    };
    const auto cell_of = [&](const LayerWeight* kernel) -> std::string_view {
      const int64_t units = size_of(kernel, 0);
      const int64_t gates = units > 0 && size_of(kernel, 1) % units == 0 ? size_of(kernel, 1) / units : 0;
      return gates == 4 ? "LSTM" : (gates == 3 ? "GRU" : (gates == 1 ? "SimpleRNN" : ""));
    };
    const Shape result = output_rank() > 0 ? flat_.output_type(output_, 0).shape : Shape::unknown();
    const auto fits_result = [&](const LayerWeight* kernel) {
      const int64_t width = result.has_rank() ? result.dims().back() : kNone;
      return width > 0 && (width == size_of(kernel, 0) ||
                           (kernels.size() == 4 && width % 2 == 0 && width / 2 == size_of(kernel, 0)));
    };
    std::vector<LayerWeight*> recurrent;
    bool is_certain = true;
    for (size_t index = 0; index < kernels.size(); index += 2) {
      LayerWeight* first = kernels[index];
      LayerWeight* second = kernels[index + 1];
      recurrent.push_back(cell_of(second).empty() ? first : second);
      // Keras uses the state's kernel second, but a converter keeps no order. If both could be it, the result tells.
      if (flat_.module().is_translated() && !cell_of(first).empty() && !cell_of(second).empty() &&
          size_of(first, 0) != size_of(second, 0)) {
        is_certain &= fits_result(first) != fits_result(second);
        if (fits_result(first)) recurrent.back() = first;
      }
      if (size_of(kernels[index], 1) != size_of(kernels[index + 1], 1) || cell_of(recurrent.back()).empty())
        return false;
    }
    if (!is_certain) {
      found_.meaning = {OpClass::kRecurrent};
      return true;
    }
    for (LayerWeight* kernel : recurrent) kernel->role = WeightRole::kRecurrentKernel;
    const bool is_bidirectional = recurrent.size() == 2 && find(Primitive::kReverse) != nullptr;
    found_.meaning = {OpClass::kRecurrent, std::string(cell_of(recurrent[0])), size_of(recurrent[0], 0)};
    found_.is_plain = recurrent.size() == 1 || is_bidirectional;
    return true;
  }

  /// Keras's name for what the op and the arithmetic around it compute.
  std::string activation_around(const Step& step) const {
    const std::string& own = step.meaning.activation;
    const auto has = [&](Primitive primitive) { return find(primitive) != nullptr; };
    const bool is_gate = user_of(step.op, Primitive::kMultiply) != kNoOp;
    const OpId quotient = user_of(step.op, Primitive::kDivide);
    if (own == "sigmoid" && is_gate) return "silu";
    if (own == "tanh" && has(Primitive::kPower)) return "gelu";
    if (own == "tanh" && is_gate && count(OpClass::kActivation) == 2) return "mish";
    if (own == "relu" && count(OpClass::kActivation) == 2 && std::ranges::any_of(uses_, &Use::is_negated))
      return "prelu";
    if (own != "relu6" || quotient == kNoOp) return own;
    return user_of(quotient, Primitive::kMultiply) != kNoOp ? "hard_silu" : "hard_sigmoid";
  }

  void read_activation() {
    OpMeaning& meaning = found_.meaning;
    if (meaning.op_class <= OpClass::kRecurrent) return;
    for (const Step& step : steps_) {
      // A converter fuses an activation into whichever op comes last.
      if (!step.meaning.activation.empty()) meaning.activation = activation_around(step);
    }
    if (const Step* erf = find(Primitive::kErf); erf != nullptr && find(Primitive::kMultiply) != nullptr) {
      if (meaning.op_class > OpClass::kActivation) found_.main_op = erf->op;
      meaning.op_class = std::min(meaning.op_class, OpClass::kActivation);
      meaning.activation = "gelu";
    }
  }

  void read_weightless() {
    OpMeaning& meaning = found_.meaning;
    if (meaning.op_class <= OpClass::kPooling) return;
    const Step* noise = find(OpClass::kRandom);
    if (noise != nullptr && find(Primitive::kThreshold) != nullptr && found_.weights.empty()) {
      meaning = {OpClass::kDropout};
      found_.main_op = noise->op;
    } else if (meaning.op_class == OpClass::kActivation) {
      constexpr size_t kMostOpsOfActivation = 8;
      found_.is_plain = steps_.size() <= kMostOpsOfActivation && count(OpClass::kReduction) == 0 &&
                        (found_.weights.empty() || meaning.activation == "prelu");
    } else {
      found_.is_plain = meaning.op_class == OpClass::kReshape || meaning.op_class == OpClass::kResize;
    }
  }

  void read_global_pooling(const Step& step) {
    const bool is_mean = step.primitive == Primitive::kMean;
    if ((!is_mean && step.primitive != Primitive::kMax) || step.meaning.op_class != OpClass::kReduction ||
        flat_.inputs(step.op).empty()) {
      return;
    }
    const FlatGraph::Edge& input = flat_.inputs(step.op)[0];
    const int rank = flat_.output_type(input.from, input.port).shape.rank();
    Dims axes = integer_argument(flat_, step.op, "axes");
    for (int64_t& axis : axes) axis += axis < 0 ? rank : 0;
    std::ranges::sort(axes);
    // The axes that are left are the batch and the channels, which come last or, for images, may come first.
    if (rank < 3 || std::ssize(axes) != rank - 2 || axes.front() < 1 || axes.back() >= rank) return;
    if (axes.back() == rank - 2 || (axes.front() == 2 && rank > 3))
      found_.meaning = {OpClass::kPooling, is_mean ? "global average" : "global max"};
  }

  /// A layer over one axis adds a second, and takes it away again.
  void drop_added_axis() {
    if (output_rank() != 3) return;
    for (Dims* sizes : {&found_.meaning.window, &found_.meaning.strides, &found_.meaning.dilations}) {
      if (sizes->size() == 2) *sizes = {std::ranges::max(*sizes)};
    }
  }

  const ModelFacts& facts_;
  const FlatGraph& flat_;
  OpId output_;
  std::vector<Step> steps_;
  std::vector<Use> uses_;
  std::unordered_map<WeightId, size_t> indexes_;
  bool loops_ = false;
  bool fills_ = false;  ///< An op makes a constant, which may stand in for a kernel.
  LayerMeaning found_;
};

}  // namespace

Primitive primitive_of(const FlatGraph& flat, OpId op) {
  static const auto by_name = [] {
    using enum Primitive;
    std::unordered_map<std::string_view, Primitive> made;
    for (const auto& [primitive, names] : {std::pair(kAdd, "Add AddV2 BiasAdd ADD"),
                                           {kSubtract, "Sub SUB"},
                                           {kMultiply, "Mul MUL"},
                                           {kDivide, "Div RealDiv DIV"},
                                           {kNegate, "Neg NEG"},
                                           {kRoot, "Rsqrt Sqrt RSQRT SQRT"},
                                           {kPower, "Pow POW"},
                                           {kErf, "Erf Erfc"},
                                           {kMean, "Mean ReduceMean MEAN"},
                                           {kMax, "Max ReduceMax REDUCE_MAX"},
                                           {kThreshold, "GreaterEqual Floor GREATER_EQUAL"},
                                           {kSoftmax, "Softmax SOFTMAX"},
                                           {kTranspose, "Transpose TRANSPOSE"},
                                           {kReverse, "ReverseV2 ReverseSequence REVERSE_V2"},
                                           {kSlice, "Slice Split SplitV StridedSlice Unpack"},
                                           {kSpaceToBatch, "SpaceToBatchND SPACE_TO_BATCH_ND"},
                                           {kBatchToSpace, "BatchToSpaceND BATCH_TO_SPACE_ND"}}) {
      for (const std::string_view name : split(names, ' ')) made.emplace(name, primitive);
    }
    return made;
  }();
  const auto found = by_name.find(flat.node(op).op);
  return found != by_name.end() && flat.module().dialect() != Dialect::kKeras ? found->second : Primitive::kOther;
}

StoredOperand stored_operand(const ModelFacts& facts, OpId op) {
  constexpr int kLongestPreparation = 6;
  const FlatGraph& flat = facts.flat();
  std::array<OpId, kLongestPreparation> way{};
  int hops = 0;
  for (; facts.weight_of(op) == kNoWeight; ++hops) {
    const auto inputs = flat.inputs(op);
    if (hops == kLongestPreparation || inputs.empty() || facts.weights().empty()) return {};
    const OpTraits& traits = flat.traits(op);
    const Primitive primitive = primitive_of(flat, op);
    // TensorFlow's Split takes its axis first.
    const FlatGraph::Edge& edge = inputs[primitive == Primitive::kSlice && flat.traits(inputs[0].from).is_constant &&
                                                 facts.weight_of(inputs[0].from) == kNoWeight
                                             ? inputs.size() - 1
                                             : 0];
    const bool prepares = traits.passes_on || traits.op_class == OpClass::kReshape || primitive == Primitive::kSlice ||
                          traits.op_class == OpClass::kQuantize || primitive == Primitive::kNegate;
    if (!prepares || edge.is_control()) return {};
    way[hops] = std::exchange(op, edge.from);
  }
  if (!facts.weights()[facts.weight_of(op)].is_parameter()) return {};
  StoredOperand stored{facts.weight_of(op)};
  while (hops-- > 0) {
    const Primitive primitive = primitive_of(flat, way[hops]);
    stored.is_negated ^= primitive == Primitive::kNegate;
    if (primitive != Primitive::kTranspose) continue;
    const Dims permutation = integer_argument(flat, way[hops], "perm");
    stored.axes = composed(stored.axes, permutation.empty() ? Dims{1, 0} : permutation);
  }
  return stored;
}

OpId cropped_result(const FlatGraph& flat, OpId op) {
  const OpClass op_class = flat.traits(op).op_class;
  if (op_class != OpClass::kConv && op_class != OpClass::kDepthwiseConv) return op;
  // One over a single axis drops its second axis first.
  OpId user = op;
  for (int hops = 0; hops < 2 && flat.outputs(user).size() == 1; ++hops) {
    user = flat.edges()[flat.outputs(user)[0]].to;
    if (primitive_of(flat, user) == Primitive::kBatchToSpace) return user;
    if (flat.traits(user).op_class != OpClass::kReshape) break;
  }
  return op;
}

LayerMeaning infer_meaning(const ModelFacts& facts, std::span<const OpId> ops, OpId output) {
  return MeaningReader(facts, ops, output).run();
}

}  // namespace tracescope::inline engine
