#include "engine/analysis/shape_flow.h"

#include <fmt/format.h>

#include <array>
#include <limits>

#include "engine/analysis/list_flow.h"
#include "engine/analysis/trip_count.h"
#include "engine/run/run_setup.h"
#include "engine/tracing/graph_import.h"
#include "engine/tracing/type_flow.h"
#include "formats/graph/op_signature.h"
#include "formats/graph/ops/onnx_rules.h"
#include "formats/graph/ops/op_context.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/graph/topological_order.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

constexpr int64_t kLargestLoadedConstant = 256;

/// What the scopes of one flat graph share.
struct FileShapes {
  const FlatGraph& flat;
  const std::map<OpId, Shape>& given;
  int64_t batch = kNone;
  std::vector<ValueInfos> infos;  ///< Per op.
  InferredShapes result;
  std::map<std::string, int64_t> named_sizes{};  ///< What the inputs make of the symbolic sizes in an ONNX file.
  bool defies_declared = false;                  ///< A given shape contradicts the one that the file declares.
};

/// In a translated graph, `partial` holds a fact's integers as they are, and `constant` holds its floats.
TensorFacts to_facts(const ValueInfos& infos) {
  TensorFacts facts;
  facts.reserve(infos.size());
  for (const ValueInfo& info : infos) {
    facts.push_back({info.type, info.partial});
    if (info.constant.has_value())
      facts.back().floats.assign(info.constant.elements<float>().begin(), info.constant.elements<float>().end());
  }
  return facts;
}

ValueInfos to_infos(TensorFacts facts) {
  ValueInfos infos(facts.size());
  for (size_t index = 0; index < facts.size(); ++index) {
    infos[index].type = std::move(facts[index].type);
    infos[index].partial = std::move(facts[index].integers);
    if (!facts[index].floats.empty()) infos[index].constant = Array::of(facts[index].floats);
  }
  return infos;
}

/// Such a rule reads no more than the first input and those that are no lists. The full check of a file's inputs would
/// refuse the empty lists that collectives and fused ops have.
void use_shape_rule(OpNode& node) {
  const auto& declared = node.signature->inputs;
  const auto single_count = std::ranges::count(declared, false, &ArgSignature::is_list);
  if (std::ssize(node.inputs) < single_count || (node.inputs.empty() && !declared.empty())) return;
  node.def = find_shape_rule(node.type);
  node.is_foreign = false;
}

/// An input of unknown rank has no first axis until a reshape or a product gives it one.
bool gives_input_its_rank(const FlatGraph& flat, OpId op) {
  if (flat.module().is_translated() || !is_one_of(flat.node(op).op, {"Reshape", "MatMul"}) || flat.inputs(op).empty())
    return false;
  const FlatGraph::Edge& edge = flat.inputs(op)[0];
  return brings_data(flat, edge.from) && !flat.output_type(edge.from, edge.port).shape.has_rank();
}

/// One instance of a flat graph. Its nodes are decoded one at a time.
class InstanceScope : public FlowScope {
 public:
  InstanceScope(FileShapes& file, const FlatGraph::Instance& instance)
      : file_(file), graph_(*instance.graph), first_(instance.first_op) {}

  std::vector<NodeId> begin(const ValueInfos& arguments) override {
    passed_count_ = static_cast<NodeId>(std::min<int64_t>(graph_.argument_count(), std::ssize(arguments)));
    for (NodeId id = 0; id < graph_.size(); ++id)
      file_.infos[first_ + id] = id < passed_count_ ? ValueInfos{arguments[id]} : ValueInfos();
    const auto producer_of = [&](Endpoint input) {
      if (input.node == kNoNode || input.is_control()) return kNoNode;
      return graph_.traits(input.node).control == ControlKind::kNextIteration ? kNoNode : input.node;
    };
    return topological_order(
        graph_.size(), [&](NodeId id) { return graph_.inputs(id); }, producer_of);
  }

  const OpNode* visit(NodeId id) override {
    if (id < passed_count_) return nullptr;
    if (file_.batch != kNone && settle_without_rule(id)) return nullptr;
    node_ = load_node(file_.flat.module(), graph_, id);
    if (node_.outputs.empty()) return &node_;
    if (node_.def == nullptr && node_.signature != nullptr) use_shape_rule(node_);
    if (const auto given = file_.given.find(first_ + id); given != file_.given.end()) {
      (file_.infos[first_ + id] = node_.outputs)[0].type.shape = given->second;
      file_.defies_declared |= !node_.outputs[0].type.shape.merged_with(given->second);
      fill_in_batch(id);
      use_size_names(id);
      return nullptr;
    }
    if (graph_.traits(id).is_constant && node_.outputs[0].type.shape.element_count() <= kLargestLoadedConstant)
      preload_constant(node_);
    return &node_;
  }

  const ValueInfo* known(Endpoint tensor) const override {
    if (tensor.node == kNoNode || tensor.is_control()) return nullptr;
    const ValueInfos& outputs = file_.infos[first_ + tensor.node];
    return tensor.port < std::ssize(outputs) ? &outputs[tensor.port] : nullptr;
  }

  const OpTraits& traits(const OpNode& node) const override {
    return op_traits(node.type, file_.flat.module().dialect());
  }

  std::optional<ValueInfos> apply_foreign_rule(NodeId id, const ValueInfos& inputs, int64_t& budget) override {
    const OpRule rule = graph_.traits(id).rule;
    if (rule == nullptr || !file_.flat.module().is_translated() || file_.flat.is_plain_call(first_ + id)) return {};
    if (inputs.size() != node_.inputs.size()) return ValueInfos();
    TensorFacts outputs;
    for (const ValueInfo& stored : node_.outputs) outputs.push_back({{stored.type.dtype}});
    OpContext context(node_.type, node_.attrs, to_facts(inputs), std::move(outputs));
    context.meaning.op_class = graph_.traits(id).op_class;
    if (const auto opened = file_.flat.bodies(first_ + id); !opened.empty()) {
      context.flow_body = [&, opened](std::string_view attribute, const TensorFacts& arguments) {
        const auto body = std::ranges::find(opened, attribute, &FlatGraph::Instance::role);
        if (body == opened.end()) return TensorFacts();
        InstanceScope inside(file_, *body);
        const OpId failed_before = file_.result.failed_op;
        TensorFacts results = to_facts(flow_types(inside, to_infos(arguments), budget));
        // A branch may be meant for other shapes than these.
        if (graph_.traits(id).is_branching() && failed_before == kNoOp) {
          file_.result.failed_op = kNoOp;
          file_.result.failure.clear();
        }
        return results;
      };
    }
    try {
      rule(context);
    } catch (const FormatError& error) {
      fail(ErrorKind::kValue, "{} '{}': {}", node_.type, node_.name, error.what());
    }
    file_.result.trip_counts.erase(first_ + id);
    if (context.trip_count) file_.result.trip_counts[first_ + id] = *context.trip_count;
    return to_infos(std::move(context.outputs));
  }

  void learn_more(const OpNode& node, const ValueInfos& inputs, ValueInfos& outputs) const override {
    follow_lists(node, inputs, outputs);
  }

  Bodies bodies(NodeId id) override {
    Bodies opened;
    for (const FlatGraph::Instance& body : file_.flat.bodies(first_ + id))
      opened.push_back(std::make_unique<InstanceScope>(file_, body));
    return opened;
  }

  void settle(NodeId id, ValueInfos learnt) override {
    // What a variable holds is often stored only on its reads.
    const bool needs_stored = graph_.traits(id).is_read && !learnt.empty() && !learnt[0].type.shape.has_rank();
    const bool trusts_stored = file_.given.empty() || node_.inputs.empty() || needs_stored;
    learnt.resize(node_.outputs.size());
    for (size_t port = 0; port < learnt.size(); ++port) {
      const TensorType& stored = node_.outputs[port].type;
      TensorType& type = learnt[port].type;
      if (stored.dtype != DType::kInvalid) type.dtype = stored.dtype;
      // A converter may leave a batch of 1 among the shapes of a model that takes any.
      const Shape& surer = file_.flat.module().is_translated() && file_.batch != kNone ? type.shape : stored.shape;
      if (trusts_stored) type.shape = type.shape.merged_with(stored.shape).value_or(surer);
      if (const Shape* shown = file_.flat.inferred().find(first_ + id, static_cast<int32_t>(port));
          shown != nullptr && file_.batch != kNone && !file_.flat.module().is_translated())
        type.shape = type.shape.merged_with(*shown).value_or(type.shape);
    }
    if (!learnt.empty() && file_.batch != kNone && node_.signature != nullptr) keep_batch(id, learnt[0].type.shape);
    if (node_.type == "Reshape" && node_.signature != nullptr && !learnt.empty())
      keep_element_count(learnt[0].type.shape);
    if (graph_.traits(id).control == ControlKind::kWhile && !file_.flat.module().is_translated())
      count_trips(first_ + id, learnt);
    file_.infos[first_ + id] = std::move(learnt);
    fill_in_batch(id);
    use_size_names(id);
  }

  void reject(NodeId id, const ValueInfos& inputs, const EngineError& error) override {
    const auto lacks_dtype = [](const ValueInfo& input) { return input.type.dtype == DType::kInvalid; };
    if (file_.result.failed_op != kNoOp || std::ranges::any_of(inputs, lacks_dtype)) return;
    file_.result.failed_op = first_ + id;
    file_.result.failure = printable(error.what());
  }

  ValueInfos results() const override {
    ValueInfos all;
    for (int index = 0; index < graph_.result_count(); ++index) {
      const auto inputs = graph_.inputs(graph_.result(index));
      const ValueInfo* info = inputs.empty() ? nullptr : known(inputs[0]);
      all.push_back(info != nullptr ? *info : ValueInfo());
    }
    return all;
  }

 private:
  /// An input gives its symbolic sizes their values, with which a declared shape fills in what no rule could tell.
  void use_size_names(NodeId id) {
    const auto* names = node_.attrs.find_as<std::vector<std::string>>(onnx_rules::kSizeNamesAttr);
    if (names == nullptr || file_.defies_declared) return;
    auto name = names->begin();
    for (size_t port = 0; port < node_.outputs.size(); ++port) {
      Shape& shape = file_.infos[first_ + id][port].type.shape;
      Dims dims = node_.outputs[port].type.shape.dims();
      for (int64_t axis = 0; axis < std::ssize(dims) && name != names->end(); ++axis, ++name) {
        if (name->empty() || dims[axis] != kNone) continue;
        if (graph_.traits(id).is_input) {
          int64_t& size = file_.named_sizes.try_emplace(*name, shape.dim(axis)).first->second;
          if (size != shape.dim(axis)) size = kNone;
        }
        if (const auto named = file_.named_sizes.find(*name); named != file_.named_sizes.end())
          dims[axis] = named->second;
      }
      if (node_.outputs[port].type.shape.has_rank()) shape = shape.merged_with(dims).value_or(shape);
    }
  }

  /// No shape follows from the values of an array of floats. If its own shape is stored whole, or is that of the
  /// operands of an elementwise op, its rule need not run. That spares decoding most ops of a large graph.
  bool settle_without_rule(NodeId id) {
    constexpr int64_t kLongestListOfScales = 8;
    if (!file_.given.empty() || file_.flat.module().is_translated() || graph_.traits(id).control != ControlKind::kNone)
      return false;
    std::vector<TensorType> types = graph_.output_types(id);
    if (types.size() != 1 || !is_floating(types[0].dtype) || !types[0].shape.has_rank() ||
        graph_.traits(id).is_variable || !file_.flat.bodies(first_ + id).empty())
      return false;
    if (!types[0].shape.is_fully_defined()) {
      const Shape* shared = shape_of_all_operands(id);
      if (shared == nullptr || !types[0].shape.accepts(*shared)) return false;
      types[0].shape = *shared;
    }
    if (types[0].shape.element_count() <= kLongestListOfScales) return false;
    (file_.infos[first_ + id] = ValueInfos(1))[0].type = std::move(types[0]);
    return true;
  }

  /// Null unless the op is elementwise, and those of its operands that are no scalars have one shape.
  const Shape* shape_of_all_operands(NodeId id) const {
    const OpClass op_class = graph_.traits(id).op_class;
    if (op_class != OpClass::kActivation && op_class != OpClass::kArithmetic) return nullptr;
    const Shape* shared = nullptr;
    for (const Endpoint input : graph_.inputs(id)) {
      const ValueInfo* operand = known(input);
      if (input.is_control() || (operand != nullptr && operand->type.shape.rank() == 0)) continue;
      if (operand == nullptr || (shared != nullptr && *shared != operand->type.shape)) return nullptr;
      shared = &operand->type.shape;
    }
    return shared;
  }

  /// Ops of these classes give one result for each example, also those that have no shape rule.
  void keep_batch(NodeId id, Shape& shape) const {
    constexpr std::array kClasses = {OpClass::kConv, OpClass::kDepthwiseConv, OpClass::kPooling,
                                     OpClass::kNormalization, OpClass::kActivation};
    if (shape.rank() < 2 || shape.dim(0) != kNone || node_.inputs.empty() ||
        std::ranges::count(kClasses, graph_.traits(id).op_class) == 0 || mentions_any(node_.type, {"Backprop", "Pad"}))
      return;
    const ValueInfo* input = known(node_.inputs[0]);
    if (input == nullptr || input->type.shape.rank() != shape.rank()) return;
    Dims dims = shape.dims();
    dims[0] = input->type.shape.dim(0);
    shape = dims;
  }

  /// A reshape keeps every element, which settles one open size whatever its target was computed from.
  void keep_element_count(Shape& shape) const {
    const ValueInfo* input = node_.inputs.empty() ? nullptr : known(node_.inputs[0]);
    if (input == nullptr || std::ranges::count(shape.dims(), kNone) != 1) return;
    Dims dims = shape.dims();
    int64_t& open = *std::ranges::find(dims, kNone) = 1;
    const int64_t others = Shape(dims).element_count();
    const int64_t total = input->type.shape.element_count();
    if (others <= 0 || total < 0 || total == std::numeric_limits<int64_t>::max() || total % others != 0) return;
    open = total / others;
    shape = dims;
  }

  void count_trips(OpId loop, ValueInfos& outputs) {
    const IntegerOf integer_of = [&](OpId op, int32_t port) -> std::optional<int64_t> {
      if (port >= std::ssize(file_.infos[op])) return {};
      const ValueInfo& info = file_.infos[op][port];
      if (!is_integer(info.type.dtype)) return {};
      const bool is_one_integer = info.constant.has_value() && info.constant.size() == 1;
      return is_one_integer ? std::optional(info.constant.to_integers()[0]) : std::nullopt;
    };
    file_.result.trip_counts.erase(loop);
    const auto trips = trip_count(file_.flat, loop, integer_of);
    if (!trips) return;
    file_.result.trip_counts[loop] = *trips;
    // A gradient's loop runs as often as the forward one, whose first variable counts its trips.
    const auto counted = counter_after(file_.flat, loop, 0, *trips, integer_of);
    if (counted && !outputs.empty() && is_integer(outputs[0].type.dtype) && outputs[0].type.shape.rank() == 0)
      outputs[0].constant = Array::scalar(*counted).converted(outputs[0].type.dtype);
  }

  void fill_in_batch(NodeId id) {
    const OpId op = first_ + id;
    if (file_.batch == kNone || !(brings_data(file_.flat, op) || gives_input_its_rank(file_.flat, op))) return;
    for (ValueInfo& output : file_.infos[op]) {
      if (!output.type.shape.has_rank() && is_rate(file_.flat, op)) output.type.shape = Shape();
      Dims dims = output.type.shape.dims();
      if (dims.empty() || dims[0] != kNone) continue;
      dims[0] = file_.batch;
      output.type.shape = dims;
    }
  }

  FileShapes& file_;
  const Graph& graph_;
  OpId first_;
  NodeId passed_count_ = 0;
  OpNode node_;
};

/// Finds where a graph has built in a size that a given shape changes, although every op's rule accepts the new one.
class BuiltInSizes {
 public:
  BuiltInSizes(const FlatGraph& flat, const InferredShapes& declared, InferredShapes& changed)
      : flat_(flat), declared_(declared), changed_(changed) {}

  void check() {
    for (const auto& [loop, trips] : declared_.trip_counts) check_loop(loop, trips);
    for (OpId op = 0; op < flat_.size(); ++op) check_unrolled_steps(op);
  }

 private:
  static Dims dims_of(const InferredShapes& shapes, OpId op, int32_t port) {
    const Shape* shape = shapes.find(op, port);
    return shape != nullptr ? shape->dims() : Dims();
  }

  /// Whether the part is one index of the whole along that axis.
  static bool is_step(Dims part, Dims whole, size_t axis) {
    whole[axis] = 1;
    std::erase(whole, 1);
    std::erase(part, 1);
    return part == whole;
  }

  void report(OpId op, int64_t before, int64_t now) {
    if (changed_.failed_op != kNoOp) return;
    changed_.failed_op = op;
    changed_.failure = fmt::format("the graph has {} steps built in, but its input now has {}", before, now);
  }

  /// A loop that ran once for each item of an input, and runs as often now, does not follow that input.
  void check_loop(OpId loop, int64_t trips) {
    const auto counted = changed_.trip_counts.find(loop);
    if (counted == changed_.trip_counts.end() || counted->second != trips) return;
    // The flat graph's edges lead into the body, so the loop's own inputs come from its graph.
    const Graph& graph = flat_.graph(loop);
    const OpId first = flat_.instance(loop).first_op;
    const auto is_data = [](Endpoint input) { return input.node != kNoNode && !input.is_control(); };
    for (const Endpoint input : graph.inputs(flat_.node_id(loop))) {
      if (!is_data(input)) continue;
      const bool is_list =
          flat_.node(first + input.node).op.ends_with("TensorListFromTensor") && !graph.inputs(input.node).empty();
      const Endpoint items = is_list ? graph.inputs(input.node)[0] : input;
      if (!is_data(items)) continue;
      const Dims before = dims_of(declared_, first + items.node, items.port);
      const Dims now = dims_of(changed_, first + items.node, items.port);
      if (before.empty() || now.empty() || before[0] != trips || now[0] == trips) continue;
      // A plain tensor's length may equal the count by chance, so it is no misfit, and only the count is in doubt.
      if (!is_list && trips < 2) continue;
      changed_.trip_counts.erase(loop);
      if (is_list && now[0] != kNone) report(loop, trips, now[0]);
    }
  }

  /// An unrolled loop has a slice for each index that the axis had.
  void check_unrolled_steps(OpId op) {
    const Dims before = dims_of(declared_, op, 0);
    const Dims now = dims_of(changed_, op, 0);
    for (size_t axis = 0; axis < before.size() && before.size() == now.size(); ++axis) {
      if (before[axis] < 2 || now[axis] == before[axis] || now[axis] == kNone) continue;
      int64_t steps = 0;
      for (const EdgeId id : flat_.outputs(op)) {
        const OpId user = flat_.edges()[id].to;
        if (!is_one_of(flat_.node(user).op, {"StridedSlice", "Slice", "Gather", "GatherV2", "STRIDED_SLICE", "SLICE",
                                             "GATHER", "GetItem"}) ||
            !is_step(dims_of(declared_, user, 0), before, axis) || !is_step(dims_of(changed_, user, 0), now, axis))
          continue;
        if (++steps == before[axis]) report(user, before[axis], now[axis]);
      }
    }
  }

  const FlatGraph& flat_;
  const InferredShapes& declared_;
  InferredShapes& changed_;
};

}  // namespace

bool lacks_shapes(const FlatGraph& flat) {
  if (flat.module().is_translated()) return flat.module().dialect() != Dialect::kHlo;
  constexpr OpId kOpsSampled = 200;
  int sampled = 0;
  int lacking = 0;
  for (OpId op = 0; op < flat.size(); op += 1 + flat.size() / kOpsSampled) {
    if (!flat.is_stored(op) || flat.graph(op).inputs(flat.node_id(op)).empty() ||
        flat.graph(op).output_types(flat.node_id(op)).empty())
      continue;
    ++sampled;
    lacking += std::holds_alternative<std::monostate>(flat.graph(op).attr(flat.node_id(op), "_output_shapes")) ? 1 : 0;
  }
  return lacking * 20 > sampled;
}

bool brings_data(const FlatGraph& flat, OpId op) {
  const OpTraits& traits = flat.traits(op);
  return traits.brings_data && (!traits.is_input || flat.instance_index(op) == 0);
}

bool is_rate(const FlatGraph& flat, OpId input) {
  return !flat.module().is_translated() && std::ranges::any_of(flat.outputs(input), [&](EdgeId id) {
    const OpId user = flat.edges()[id].to;
    return is_one_of(flat.node(user).op, {"RealDiv", "Div", "Sub"}) && flat.inputs(user)[0].from != input;
  });
}

bool has_open_batch(const FlatGraph& flat) {
  for (OpId op = 0; op < flat.size(); ++op) {
    if (!brings_data(flat, op) && !gives_input_its_rank(flat, op)) continue;
    const size_t count = flat.graph(op).output_types(flat.node_id(op)).size();
    for (int32_t port = 0; port < static_cast<int32_t>(count); ++port) {
      const Shape shape = flat.output_type(op, port).shape;
      if (shape.rank() > 0 && shape.dim(0) == kNone) return true;
    }
  }
  return false;
}

InferredShapes infer_at_batch(const FlatGraph& flat, const std::map<OpId, Shape>& given, int64_t batch) {
  FileShapes file{flat, given, batch, std::vector<ValueInfos>(flat.size()), {}};
  InstanceScope root(file, flat.instances()[0]);
  int64_t budget = 32 * static_cast<int64_t>(flat.size()) + 10'000;
  flow_types(root, {}, budget);
  InferredShapes result = std::move(file.result);
  for (const ValueInfos& outputs : file.infos) {
    result.starts.push_back(static_cast<uint32_t>(result.shapes.size()));
    for (const ValueInfo& output : outputs) {
      result.shapes.push_back(budget > 0 ? output.type.shape : Shape::unknown());
      result.dtypes.push_back(output.type.dtype);
    }
  }
  result.starts.push_back(static_cast<uint32_t>(result.shapes.size()));
  if (budget <= 0) result.trip_counts.clear();
  result.given = given;
  if (file.defies_declared) BuiltInSizes(flat, infer_at_batch(flat, {}, batch), result).check();
  return result;
}

InferredShapes infer_shapes(const FlatGraph& flat, const std::map<OpId, Shape>& given) {
  const bool gives_open_batch = std::ranges::any_of(
      given, [](const auto& input) { return input.second.rank() > 0 && input.second.dim(0) == kNone; });
  if (!flat.module().is_translated() || !(gives_open_batch || has_open_batch(flat)))
    return infer_at_batch(flat, given, kNone);
  // Shapes are worked out at two batch sizes, and a size that differs between them is shown as open. That follows the
  // batch through any arithmetic on shapes, with no algebra of symbols. The second size has many divisors.
  InferredShapes result = infer_at_batch(flat, given, 1);
  if (result.failed_op != kNoOp) {
    // An open first axis is not always a batch.
    InferredShapes open = infer_at_batch(flat, given, kNone);
    if (open.failed_op == kNoOp) return open;
  }
  const InferredShapes other = infer_at_batch(flat, given, 840);
  // A model that fits only a batch of 1 has the shapes of that batch.
  if (other.failed_op != kNoOp && result.failed_op == kNoOp) return result;
  for (size_t index = 0; index < result.shapes.size() && other.starts == result.starts; ++index)
    result.shapes[index] = result.shapes[index].relaxed_with(other.shapes[index]);
  return result;
}

}  // namespace tracescope::inline engine
