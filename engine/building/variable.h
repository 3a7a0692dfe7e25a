#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "engine/core/tensor.h"

namespace tracescope::inline engine {

class Operand;

struct VariableOptions {
  std::string name;               ///< "Variable" if empty.
  DType dtype = DType::kInvalid;  ///< By default, that of the initial value.
  std::optional<Shape> shape;     ///< By default, that of the initial value.
  bool trainable = true;
};

/// A cheap handle to mutable state. Using one in an op reads it. Every method throws EngineError.
class Variable {
 public:
  /// Inside a trace the initial value is computed at once, and the traced function decides whether that is allowed.
  /// In an explicit graph the variable stays uninitialised until a Session runs its initialiser.
  explicit Variable(const Operand& initial_value, const VariableOptions& options = {});
  /// A view of existing state.
  Variable(Tensor handle, TensorType type, std::string name, bool trainable);

  const Tensor& handle() const { return handle_; }
  const TensorType& type() const { return type_; }
  /// Without the ":0".
  const std::string& name() const { return name_; }
  bool trainable() const { return trainable_; }
  /// In a graph, the assignment whose result this handle reads, or kNoNode.
  NodeId assignment() const { return assignment_; }
  /// In an explicit graph, the node that gives it its initial value.
  NodeId initializer() const { return initializer_; }

  /// One ReadVariableOp, as when the variable is an op's input.
  Tensor value() const;
  /// As `Variable.read_value` in Python.
  Tensor read_value() const;

  /// These return the variable as it is after the change.
  Variable assign(const Operand& value, std::string_view name = {}) const;
  Variable assign_add(const Operand& delta, std::string_view name = {}) const;
  Variable assign_sub(const Operand& delta, std::string_view name = {}) const;
  /// Applies an op that takes the handle and then `inputs`.
  Variable update(std::string_view op, std::vector<Operand> inputs, Attrs attrs, std::string_view name) const;

 private:
  void create_in_explicit_graph(const Operand& initial_value, const VariableOptions& options);
  std::vector<NodeId> pending_assignment() const;

  Tensor handle_;
  TensorType type_;
  std::string name_;
  bool trainable_ = true;
  NodeId assignment_ = kNoNode;
  uint64_t assignment_graph_ = 0;
  NodeId initializer_ = kNoNode;
};

/// While one lives, variables created in a trace on this thread get their initial value from it. `evaluate` may throw
/// to forbid the creation.
class VariableCreationGuard {
 public:
  explicit VariableCreationGuard(std::function<Array(const Tensor& initial_value)> evaluate);
  ~VariableCreationGuard();
  VariableCreationGuard(const VariableCreationGuard&) = delete;
  VariableCreationGuard& operator=(const VariableCreationGuard&) = delete;

 private:
  friend class Variable;
  std::function<Array(const Tensor&)> evaluate_;
  const VariableCreationGuard* previous_;
};

}  // namespace tracescope::inline engine
