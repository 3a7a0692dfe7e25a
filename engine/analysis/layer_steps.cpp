#include "engine/analysis/layer_steps.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "engine/analysis/layer_meaning.h"
#include "engine/analysis/real_weight.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

/// Dynamic quantisation gives its scale and zero point after its result.
bool is_quantisation_setting(const FlatGraph& flat, const FlatGraph::Edge& edge) {
  return edge.port > 0 && flat.traits(edge.from).op_class == OpClass::kQuantize;
}

/// Whether the op multiplies an integer product by the scales of its operands.
bool undoes_quantisation(const FlatGraph& flat, OpId op) {
  const auto is_setting = [&](const FlatGraph::Edge& edge) { return is_quantisation_setting(flat, edge); };
  return primitive_of(flat, op) == Primitive::kMultiply &&
         std::ranges::any_of(flat.inputs(op), [&](const FlatGraph::Edge& edge) {
           return primitive_of(flat, edge.from) == Primitive::kMultiply &&
                  std::ranges::any_of(flat.inputs(edge.from), is_setting);
         });
}

/// ONNX's ops take the zero point of their result as their last input of its type.
bool quantises_from_zero(const FlatGraph& flat, OpId op) {
  const DType dtype = flat.output_type(op, 0).dtype;
  if (flat.module().dialect() != Dialect::kOnnx || (dtype != DType::kInt8 && dtype != DType::kUInt8)) return false;
  bool is_least = false;
  for (const FlatGraph::Edge& edge : flat.inputs(op)) {
    if (!flat.traits(edge.from).is_constant) continue;
    const AttrValue value = flat.graph(edge.from).attr(flat.node_id(edge.from), "value");
    const auto* tensor = std::get_if<StoredTensor>(&value);
    if (tensor != nullptr && tensor->type().dtype == dtype && tensor->type().shape.element_count() == 1)
      is_least = widened(tensor->load()).number_at(0) == (dtype == DType::kInt8 ? -128 : 0);
  }
  return is_least;
}

std::vector<bool> find_data(const ModelFacts& facts) {
  const FlatGraph& flat = facts.flat();
  std::vector<bool> is_data(flat.size());
  std::vector<OpId> pending;
  const auto reach = [&](OpId op) {
    if (is_data[op] || facts.weight_of(op) != kNoWeight || flat.traits(op).op_class == OpClass::kShape) return;
    is_data[op] = true;
    pending.push_back(op);
  };
  for (OpId op = 0; op < flat.size(); ++op) {
    if (flat.instance_index(op) == 0 && (flat.traits(op).is_input || flat.traits(op).brings_data)) reach(op);
  }
  for (size_t next = 0; next < pending.size(); ++next) {
    const OpId op = pending[next];
    for (const EdgeId edge : flat.outputs(op)) {
      if (!flat.edges()[edge].is_control() && !is_quantisation_setting(flat, flat.edges()[edge]))
        reach(flat.edges()[edge].to);
    }
  }
  return is_data;
}

class StepFinder {
 public:
  StepFinder(const ModelFacts& facts, Conversion conversion)
      : facts_(facts),
        nodes_(facts.layer_graph().nodes),
        conversion_(conversion),
        results_(nodes_.size()),
        users_(nodes_.size()) {
    found_.is_data = find_data(facts);
    found_.level = level_of(facts);
    for (LayerNodeId id = 0; id < std::ssize(nodes_); ++id) {
      if (!handles_data(id)) continue;
      for (const LayerNodeId source : data_sources(id)) users_[source].push_back(id);
    }
    for (LayerNodeId id = 0; id < std::ssize(nodes_); ++id) {
      if (handles_data(id)) add_node(id);
    }
  }

  LayerSteps take() { return std::move(found_); }

 private:
  /// What a node hands on.
  struct Result {
    StepId step = kNoStep;
    bool is_private = true;  ///< No other node sees the step's result on its way here.
    bool is_transposed = false;
  };

  bool handles_data(LayerNodeId id) const {
    return std::ranges::any_of(nodes_[id].ops, [&](OpId op) { return found_.is_data[op]; });
  }

  std::vector<LayerNodeId> data_sources(LayerNodeId id) const {
    std::vector<LayerNodeId> sources = nodes_[id].sources;
    std::erase_if(sources, [&](LayerNodeId source) {
      return source >= id || nodes_[source].output == kNoOp || !found_.is_data[nodes_[source].output];
    });
    return sources;
  }

  bool pools_one_element(LayerNodeId id) const {
    const Shape& given = nodes_[nodes_[id].sources[0]].shape;
    return given.rank() > 2 && std::count(given.dims().begin() + 1, given.dims().end(), 1) >= given.rank() - 2 &&
           given.dim(facts_.flat().module().dialect() == Dialect::kOnnx ? 2 : 1) == 1 &&
           nodes_[id].shape.dim(-1) == given.dim(-1);
  }

  /// Whether it is a whole block of layers that a converter has left under one name.
  bool is_block(const LayerStep& step) const {
    const auto does_more = [&](OpId op) {
      const OpClass op_class = facts_.flat().traits(op).op_class;
      return found_.is_data[op] &&
             (op_class == OpClass::kReduction || op_class == OpClass::kPooling || op_class == OpClass::kConcat);
    };
    const int kernels = step.meaning.op_class == OpClass::kSeparableConv ? 2 : 1;
    return step.is_linear() && (std::ranges::count_if(step.weights, is_kernel) > kernels ||
                                std::ranges::any_of(nodes_[step.nodes[0]].ops, does_more));
  }

  bool is_transparent(LayerNodeId id) const {
    const OpMeaning& meaning = nodes_[id].meaning;
    const auto has_window = [&](LayerNodeId user) { return !nodes_[user].meaning.window.empty(); };
    if (conversion_ == Conversion::kNone) return false;
    switch (meaning.op_class) {
      case OpClass::kReshape:
      case OpClass::kQuantize:
      case OpClass::kDropout: return true;
      case OpClass::kPooling: return conversion_ == Conversion::kFusion && pools_one_element(id);
      case OpClass::kArithmetic:
        return nodes_[id].ops.size() == 1 && undoes_quantisation(facts_.flat(), nodes_[id].ops[0]);
      case OpClass::kInputOutput: return !nodes_[id].sources.empty();
      case OpClass::kActivation: return meaning.activation == "linear";
      case OpClass::kPad:
        return conversion_ == Conversion::kFusion && users_[id].size() == 1 && has_window(users_[id][0]);
      default: return false;
    }
  }

  bool is_scaling(LayerNodeId id) const {
    const OpClass op_class = nodes_[id].meaning.op_class;
    if (multiplies(op_class) || op_class == OpClass::kReshape || op_class == OpClass::kQuantize ||
        op_class == OpClass::kDropout)
      return false;
    try {
      return affine_map_of(facts_, found_.is_data, id, [](WeightId) { return RealWeight::scalar(1); }).has_value();
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  int64_t size_of(const LayerWeight& weight) const {
    return facts_.weights()[weight.weight].type.shape.element_count();
  }

  bool can_fold(const LayerNode& scaling, const LayerStep& step) const {
    return step.is_scaling() ||
           (step.is_linear() && std::ranges::all_of(scaling.weights, [&](const LayerWeight& weight) {
              const int64_t size = size_of(weight);
              return size == 1 || size == step.meaning.units || size == step.shape.dim(-1);
            }));
  }

  /// One stored number that is added counts as no parameter, and yet it is the bias of a layer with one unit.
  void add_lone_bias(LayerStep& step) const {
    const FlatGraph& flat = facts_.flat();
    for (const OpId op : nodes_[step.nodes[0]].ops) {
      if (!found_.is_data[op] || primitive_of(flat, op) != Primitive::kAdd) continue;
      for (const FlatGraph::Edge& edge : flat.inputs(op)) {
        const WeightId weight = facts_.weight_of(edge.from);
        if (weight != kNoWeight && !facts_.weights()[weight].is_parameter())
          step.weights.push_back({weight, WeightRole::kBias});
      }
    }
  }

  /// A quantised kernel or bias that repeats another tensor's integers counts as no parameter either.
  void add_uncounted_operands(LayerStep& step) const {
    const FlatGraph& flat = facts_.flat();
    if (flat.module().dialect() != Dialect::kTfLite) return;
    for (const OpId op : nodes_[step.nodes[0]].ops) {
      const auto inputs = flat.inputs(op);
      const auto is_uncounted = [&](const FlatGraph::Edge& edge) {
        const WeightId weight = facts_.weight_of(edge.from);
        return weight != kNoWeight && !facts_.weights()[weight].is_parameter();
      };
      if (!multiplies(flat.traits(op).op_class) || std::ranges::none_of(inputs, is_uncounted)) continue;
      const OpMeaning meaning = facts_.meaning(op);
      for (const OpMeaning::Operand& operand : meaning.operands) {
        const WeightId weight = facts_.weight_of(inputs[operand.input].from);
        if (weight == kNoWeight) continue;
        std::erase_if(step.weights, [&](const LayerWeight& known) { return known.weight == weight; });
        step.weights.push_back({weight, operand.role, operand.axes});
      }
    }
  }

  bool is_computed_twice(const LayerStep& step) const {
    const auto is_product = [&](OpId op) {
      return found_.is_data[op] && multiplies(facts_.flat().traits(op).op_class);
    };
    return facts_.flat().module().dialect() == Dialect::kTfLite && step.is_linear() &&
           std::ranges::count_if(step.weights, is_kernel) <= 1 &&
           std::ranges::count_if(nodes_[step.nodes[0]].ops, is_product) > 1;
  }

  StepId add_step(LayerStep step) {
    if (const auto kernel = std::ranges::find_if(step.weights, is_kernel);
        step.is_linear() && kernel != step.weights.end())
      step.kernel_size = size_of(*kernel);
    found_.steps.push_back(std::move(step));
    return static_cast<StepId>(found_.steps.size()) - 1;
  }

  /// Adds the depthwise half, and leaves the pointwise one in `step`.
  void split_separable(LayerStep& step) {
    LayerStep depthwise = step;
    depthwise.meaning.op_class = OpClass::kDepthwiseConv;
    depthwise.meaning.units = 0;
    depthwise.shape = Shape::unknown();
    const auto pointwise = std::ranges::find(step.weights, WeightRole::kKernel, &LayerWeight::role);
    depthwise.weights.assign(step.weights.begin(), pointwise);
    step.weights.erase(step.weights.begin(), pointwise);
    step.meaning = {.op_class = OpClass::kConv, .units = step.meaning.units};
    step.sources = {add_step(std::move(depthwise))};
  }

  void add_node(LayerNodeId id) {
    const LayerNode& node = nodes_[id];
    const FlatGraph& flat = facts_.flat();
    LayerStep step{
        .name = node.name, .meaning = node.meaning, .nodes = {id}, .weights = node.weights, .shape = node.shape};
    Result input;
    for (const LayerNodeId source : data_sources(id)) {
      if (results_[source].step == kNoStep) continue;
      input = results_[source];
      input.is_private &= users_[source].size() == 1;
      if (std::ranges::count(step.sources, input.step) == 0) step.sources.push_back(input.step);
    }
    input.is_transposed |= std::ranges::any_of(node.ops, [&](OpId op) {
      return found_.is_data[op] &&
             (primitive_of(flat, op) == Primitive::kTranspose || is_one_of(flat.node(op).op, {"Permute", "Transpose"}));
    });
    const bool cuts_negatives = node.output != kNoOp && quantises_from_zero(flat, node.output);
    const bool repeats_relu = conversion_ == Conversion::kFusion && step.sources.size() == 1 && is_relu(step) &&
                              is_relu(found_.steps[input.step]);
    if (repeats_relu || (step.sources.size() <= 1 && !node.sources.empty() && is_transparent(id))) {
      results_[id] = input;
      if (input.step != kNoStep) found_.steps[input.step].cuts_negatives |= cuts_negatives;
      return;
    }
    if (conversion_ == Conversion::kFusion) {
      // A converter computes only once what a shared layer, or a ReLU, does twice to one tensor.
      const WeightId weight = node.weights.empty() ? kNoWeight : node.weights[0].weight;
      const auto [first, is_new] = calls_.try_emplace({is_relu(step) ? "" : node.name, weight, step.sources}, id);
      if (!is_new && (is_relu(step) || node.same_as != kNoLayerNode)) {
        results_[first->second].is_private = false;
        results_[id] = results_[first->second];
        return;
      }
    }
    step.follows_transpose = input.is_transposed;
    if (conversion_ != Conversion::kNone && is_block(step)) step.meaning = {OpClass::kOther};
    const OpClass op_class = step.meaning.op_class;
    const bool inherits_layout =
        input.step != kNoStep && !input.is_transposed && found_.steps[input.step].has_channels_first;
    step.has_channels_first =
        flat.module().dialect() == Dialect::kOnnx && (!node.meaning.window.empty() || inherits_layout);
    const bool keeps_activation = op_class == OpClass::kActivation || op_class <= OpClass::kRecurrent;
    const std::string activation = keeps_activation ? "" : std::exchange(step.meaning.activation, "");
    const Shape shape = step.shape;
    StepId last = kNoStep;
    if (step.sources.size() == 1 && is_scaling(id)) {
      if (conversion_ == Conversion::kFusion && input.is_private && can_fold(node, found_.steps[input.step])) {
        last = input.step;
        found_.steps[last].nodes.push_back(id);
      } else {
        step.meaning = {.op_class = OpClass::kNormalization};
        step.weights.clear();
        last = add_step(std::move(step));
      }
      found_.steps[last].scalings.push_back(id);
    } else {
      if (step.is_linear()) {
        add_uncounted_operands(step);
        add_lone_bias(step);
      }
      step.has_moved_bias =
          is_computed_twice(step) || (step.sources.size() == 1 && is_computed_twice(found_.steps[input.step]));
      if (op_class == OpClass::kSeparableConv) split_separable(step);
      last = add_step(std::move(step));
    }
    if (!activation.empty() && activation != "linear") {
      last = add_step({.name = node.name,
                       .meaning = {.op_class = OpClass::kActivation, .activation = activation},
                       .sources = {last},
                       .nodes = {id},
                       .shape = shape,
                       .has_channels_first = found_.steps[last].has_channels_first});
    }
    found_.steps[last].cuts_negatives = cuts_negatives;
    results_[id] = {last};
  }

  const ModelFacts& facts_;
  const std::vector<LayerNode>& nodes_;
  Conversion conversion_;
  std::vector<Result> results_;
  std::vector<std::vector<LayerNodeId>> users_;
  std::map<std::tuple<std::string, WeightId, std::vector<StepId>>, LayerNodeId> calls_;
  LayerSteps found_;
};

}  // namespace

int level_of(const ModelFacts& facts) {
  const Dialect dialect = facts.flat().module().dialect();
  if (dialect == Dialect::kKeras) return 0;
  return dialect == Dialect::kTensorFlow &&
                 std::ranges::count(facts.weights(), WeightKind::kConstant, &Weight::kind) == 0
             ? 1
             : 2;
}

LayerSteps steps_of(const ModelFacts& facts, Conversion conversion) { return StepFinder(facts, conversion).take(); }

}  // namespace tracescope::inline engine
