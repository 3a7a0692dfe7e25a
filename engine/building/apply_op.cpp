#include "engine/building/apply_op.h"

#include <algorithm>

#include "engine/core/context.h"
#include "engine/core/evaluate.h"
#include "engine/core/op_graph.h"
#include "engine/core/runtime.h"

namespace tracescope::inline engine {
namespace {

thread_local OpObserver op_observer = nullptr;

/// Turns operands into tensors, and works out the attributes that follow from them.
class InputBinder {
 public:
  InputBinder(const OpSignature& signature, const std::vector<Operand>& operands, Attrs& attrs)
      : signature_(signature), operands_(operands), attrs_(attrs), is_eager_(executing_eagerly()) {}

  Tensors bind() {
    for (size_t index = 0; index < operands_.size(); ++index) {
      const ArgSignature& arg = signature_.inputs[index];
      if (arg.is_list()) {
        bind_list(arg, operands_[index]);
      } else {
        bind_one(arg, operands_[index], arg.name, DType::kInvalid);
      }
    }
    return std::move(tensors_);
  }

 private:
  void bind_list(const ArgSignature& arg, const Operand& list) {
    if (!list.is_list()) fail(ErrorKind::kType, "Input '{}' of '{}' Op must be a list", arg.name, signature_.name);
    if (!arg.count_attr.empty() && list.items().empty()) {
      fail(is_eager_ ? ErrorKind::kInvalidArgument : ErrorKind::kValue, "Input '{}' of '{}' Op must not be empty",
           arg.name, signature_.name);
    }
    const DType shared = arg.type_attr.empty() ? DType::kInvalid : list.fixed_dtype();
    std::vector<DType> dtypes;
    for (const Operand& item : list.items()) {
      bind_one(arg, item, arg.name + "_" + std::to_string(dtypes.size()), shared);
      dtypes.push_back(tensors_.back().dtype());
    }
    if (!arg.count_attr.empty()) attrs_.set(arg.count_attr, std::ssize(dtypes));
    if (!arg.type_list_attr.empty()) attrs_.set(arg.type_list_attr, std::move(dtypes));
  }

  void bind_one(const ArgSignature& arg, const Operand& operand, std::string_view name, DType shared) {
    const DType* chosen = arg.type_attr.empty() ? nullptr : attrs_.find_as<DType>(arg.type_attr);
    const DType wanted = chosen != nullptr ? *chosen : arg.dtype;
    const DType fixed = operand.fixed_dtype();
    if (wanted != DType::kInvalid && fixed != DType::kInvalid && fixed != wanted && !operand.is_list()) {
      fail(mismatch_kind(), "Input '{}' of '{}' Op has type {} that does not match the expected type {}; use tf.cast",
           arg.name, signature_.name, dtype_name(fixed), dtype_name(wanted));
    }
    if (wanted != DType::kInvalid || arg.type_attr.empty()) {
      tensors_.push_back(convert(operand, {.dtype = wanted, .name = name}));
      return;
    }

    const AttrSignature& attr = *signature_.find_attr(arg.type_attr);
    Conversion conversion{.name = name};
    if (fixed == DType::kInvalid) conversion.dtype = shared;
    if (fixed == DType::kInvalid && shared == DType::kInvalid) conversion.hint = literal_hint(attr, operand);
    tensors_.push_back(convert(operand, conversion));
    const DType dtype = tensors_.back().dtype();
    if (!allows(attr, dtype)) {
      fail(mismatch_kind(), "Input '{}' of '{}' Op has type {}, which is not one that the op allows; use tf.cast",
           arg.name, signature_.name, dtype_name(dtype));
    }
    attrs_.set(arg.type_attr, dtype);
  }

  /// Eagerly, a literal takes its dtype from a later input too. In a graph, only earlier ones count.
  DType literal_hint(const AttrSignature& attr, const Operand& operand) const {
    for (size_t index = 0; is_eager_ && index < operands_.size(); ++index) {
      const DType fixed = operands_[index].fixed_dtype();
      if (signature_.inputs[index].type_attr == attr.name && fixed != DType::kInvalid) return fixed;
    }
    const auto* fallback = std::get_if<DType>(&attr.default_value);
    if (fallback == nullptr || !operand.is_literal()) return DType::kInvalid;
    const bool fits_as_it_is = operand.literal().size() > 0 && !attr.allowed_dtypes.empty() &&
                               allows(attr, literal_value(operand, DType::kInvalid).dtype());
    return fits_as_it_is ? DType::kInvalid : *fallback;
  }

  static bool allows(const AttrSignature& attr, DType dtype) {
    return attr.allowed_dtypes.empty() || std::ranges::find(attr.allowed_dtypes, dtype) != attr.allowed_dtypes.end();
  }

  ErrorKind mismatch_kind() const { return is_eager_ ? ErrorKind::kInvalidArgument : ErrorKind::kType; }

  const OpSignature& signature_;
  const std::vector<Operand>& operands_;
  Attrs& attrs_;
  bool is_eager_;
  Tensors tensors_;
};

OpResult run_now(const OpNode& node, const Tensors& inputs, const std::vector<std::shared_ptr<OpGraph>>& bodies) {
  Arrays values;
  values.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    if (input.is_symbolic()) throw_out_of_scope(input, ErrorKind::kType);
    values.push_back(input.value());
  }
  const EngineLock lock = node.is_stateful() ? lock_shared_state() : EngineLock();
  OpResult result;
  const auto library = bodies.empty() ? nullptr : std::make_shared<OpGraph>();
  for (const auto& body : bodies) library->add_function(body);
  for (Array& output : run_kernel(node, values, eager_runtime(), library.get()))
    result.outputs.emplace_back(std::move(output));
  return result;
}

OpResult add_to_graph(OpGraph& graph, OpNode node, const Tensors& inputs) {
  node.line = current_source_line();
  node.forward_op = graph.autodiff().forward_op;
  node.inputs.reserve(inputs.size());
  for (const Tensor& input : inputs) node.inputs.push_back(graph.capture(input, {}).endpoint());

  // As in TensorFlow, an op need not wait again for what one of its inputs already waits for.
  for (const ControlWait& wait : graph.building().control_waits) {
    const auto implies_it = [&](Endpoint input) {
      // A capture's placeholder is made without control inputs.
      return input.node == wait.node || (wait.covers(input.node) && graph.node(input.node).capture < 0);
    };
    if (std::ranges::none_of(node.inputs, implies_it) && std::ranges::count(node.control_inputs, wait.node) == 0) {
      node.control_inputs.push_back(wait.node);
    }
  }
  node.outputs = infer_outputs(graph, node);

  const NodeId id = graph.append(std::move(node));
  return {graph.outputs_of(id), id};
}

/// As in TensorFlow 1, an op joins the explicit graph of its inputs even outside that graph's `as_default`.
std::shared_ptr<OpGraph> explicit_graph_of(const std::vector<Operand>& inputs) {
  if (!current_graph() || current_graph()->is_function()) return nullptr;
  for (const Operand& input : inputs) {
    if (input.is_tensor() && input.tensor().is_symbolic()) {
      const auto& graph = input.tensor().graph();
      return graph != current_graph() && !graph->is_function() ? graph : nullptr;
    }
  }
  return nullptr;
}

}  // namespace

void observe_ops(OpObserver observer) { op_observer = observer; }

OpResult apply_op(std::string_view type, const std::vector<Operand>& inputs, Attrs attrs, std::string_view name) {
  return apply_op_with_bodies(type, inputs, std::move(attrs), name, {});
}

OpResult apply_op_with_bodies(std::string_view type, const std::vector<Operand>& inputs, Attrs attrs,
                              std::string_view name, const std::vector<std::shared_ptr<OpGraph>>& bodies) {
  OpNode node;
  node.type = type;
  node.signature = find_op_signature(type);
  node.def = find_op(type);
  if (node.signature == nullptr || node.def == nullptr) fail(ErrorKind::kUnsupported, "the op {}", type);
  if (inputs.size() != node.signature->inputs.size()) {
    fail(ErrorKind::kType, "{} takes {} inputs, not {}", type, node.signature->inputs.size(), inputs.size());
  }

  std::optional<GraphGuard> joined;
  if (auto graph = explicit_graph_of(inputs)) joined.emplace(std::move(graph));
  std::optional<NameScope> scope(std::in_place, name, type);
  const Tensors tensors = InputBinder(*node.signature, inputs, attrs).bind();
  node.signature->fill_defaults(attrs);
  node.attrs = std::move(attrs);
  if (executing_eagerly()) {
    OpResult result = run_now(node, tensors, bodies);
    if (op_observer != nullptr) op_observer(node, tensors, result.outputs);
    return result;
  }

  std::shared_ptr<OpGraph> graph = current_graph();
  node.name = graph->building().scope;
  if (auto home = graph->autodiff().forward_access != nullptr
                      ? graph->autodiff().forward_access->better_home(type, tensors)
                      : nullptr) {
    node.name = home->unique_name(node.name);
    graph = std::move(home);
  }
  for (const auto& body : bodies) graph->add_function(body);
  OpResult result = add_to_graph(*graph, std::move(node), tensors);
  scope.reset();
  if (op_observer != nullptr) op_observer(graph->node(result.node), graph->inputs_of(result.node), result.outputs);
  return result;
}

Tensor op(std::string_view type, const std::vector<Operand>& inputs, Attrs attrs, std::string_view name) {
  return apply_op(type, inputs, std::move(attrs), name).outputs.at(0);
}

}  // namespace tracescope::inline engine
