#include "engine/building/variable.h"

#include "engine/building/apply_op.h"
#include "engine/core/context.h"
#include "engine/core/op_graph.h"
#include "engine/core/runtime.h"

namespace tracescope::inline engine {
namespace {

thread_local const VariableCreationGuard* creation_guard = nullptr;

TensorType declared_type(const Tensor& initial, const VariableOptions& options) {
  if (options.shape && !options.shape->merged_with(initial.shape())) {
    fail(ErrorKind::kValue, "The initial value's shape {} does not fit the variable's shape {}",
         initial.shape().to_string(), options.shape->to_string());
  }
  return {initial.dtype(), options.shape.value_or(initial.shape())};
}

}  // namespace

VariableCreationGuard::VariableCreationGuard(std::function<Array(const Tensor&)> evaluate)
    : evaluate_(std::move(evaluate)), previous_(std::exchange(creation_guard, this)) {}

VariableCreationGuard::~VariableCreationGuard() { creation_guard = previous_; }

Variable::Variable(const Operand& initial_value, const VariableOptions& options) : trainable_(options.trainable) {
  if (current_graph() && !current_graph()->is_function()) {
    create_in_explicit_graph(initial_value, options);
    return;
  }
  const NameScope scope(options.name.empty() ? "Variable" : options.name);
  name_ = current_name_scope();
  const bool has_value = initial_value.is_tensor() && !initial_value.tensor().is_symbolic();
  const bool fits = options.dtype == DType::kInvalid || options.dtype == initial_value.fixed_dtype();
  const Tensor initial = has_value && fits ? initial_value.tensor()
                                           : convert(initial_value, {.dtype = options.dtype, .name = "initial_value"});
  if (initial.is_symbolic() && creation_guard == nullptr) throw_out_of_scope(initial, ErrorKind::kType);
  const bool is_in_trace = creation_guard != nullptr && !executing_eagerly();
  const Array value = is_in_trace ? creation_guard->evaluate_(initial) : initial.value();
  type_ = declared_type(Tensor(value), options);
  handle_ = Tensor(make_handle(VariableState{name_, type_, value, trainable_}));
}

Variable::Variable(Tensor handle, TensorType type, std::string name, bool trainable)
    : handle_(std::move(handle)), type_(std::move(type)), name_(std::move(name)), trainable_(trainable) {}

void Variable::create_in_explicit_graph(const Operand& initial_value, const VariableOptions& options) {
  const NameScope scope(options.name, "Variable");
  name_ = current_name_scope();
  const Tensor initial = [&] {
    const NameScope inner("Initializer");
    return convert(initial_value, {.dtype = options.dtype, .name = "initial_value"});
  }();
  type_ = declared_type(initial, options);
  handle_ = op("VarHandleOp", {},
               Attrs()
                   .set("dtype", type_.dtype)
                   .set("shape", type_.shape)
                   .set("shared_name", name_)
                   .set("debug_name", scope.name()),
               scope.name());
  current_graph()->mutable_node(handle_.endpoint().node).outputs[0].is_trainable = trainable_;
  {
    const NameScope inner("IsInitialized");
    op("VarIsInitializedOp", {handle_});
  }
  initializer_ = apply_op("AssignVariableOp", {handle_, initial}, {}, "Assign").node;
  current_graph()->building().variable_initializers.push_back(initializer_);
  const NameScope inner("Read");
  value();
}

std::vector<NodeId> Variable::pending_assignment() const {
  const bool applies = assignment_ != kNoNode && current_graph() && current_graph()->id() == assignment_graph_;
  return applies ? std::vector{assignment_} : std::vector<NodeId>();
}

Tensor Variable::value() const {
  const ControlDependencies after(pending_assignment());
  Tensor read = op("ReadVariableOp", {handle_}, Attrs().set("dtype", type_.dtype));
  if (read.is_symbolic()) read.graph()->mutable_node(read.endpoint().node).outputs[0].type.shape = type_.shape;
  return read;
}

Tensor Variable::read_value() const {
  if (assignment_ != kNoNode) return value();
  const Tensor read = [this] {
    const NameScope scope({}, "Read");
    return value();
  }();
  return op("Identity", {read});
}

Variable Variable::update(std::string_view op, std::vector<Operand> inputs, Attrs attrs, std::string_view name) const {
  const ControlDependencies after(pending_assignment());
  inputs.insert(inputs.begin(), handle_);
  Variable updated = *this;
  updated.assignment_ = apply_op(op, inputs, std::move(attrs), name).node;
  updated.assignment_graph_ = current_graph() ? current_graph()->id() : 0;
  return updated;
}

Variable Variable::assign(const Operand& value, std::string_view name) const {
  const Tensor tensor = convert(value, {.dtype = type_.dtype});
  if (!type_.shape.merged_with(tensor.shape())) {
    fail(ErrorKind::kValue, "Cannot assign a value of shape {} to the variable '{}:0' of shape {}",
         tensor.shape().to_string(), name_, type_.shape.to_string());
  }
  return update("AssignVariableOp", {tensor}, Attrs().set("validate_shape", type_.shape.is_fully_defined()), name);
}

Variable Variable::assign_add(const Operand& delta, std::string_view name) const {
  return update("AssignAddVariableOp", {convert(delta, {.dtype = type_.dtype})}, {}, name);
}

Variable Variable::assign_sub(const Operand& delta, std::string_view name) const {
  return update("AssignSubVariableOp", {convert(delta, {.dtype = type_.dtype})}, {}, name);
}

}  // namespace tracescope::inline engine
