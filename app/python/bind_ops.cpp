// Tensors, variables and ops.

#include "app/python/convert.h"
#include "engine/autodiff/gradient_rule.h"
#include "engine/core/op_graph.h"
#include "engine/ops.h"
#include "formats/graph/op_signature.h"

namespace tracescope::python {
namespace {

/// Python passes None for "no name".
using OptionalName = const std::optional<std::string>&;

/// An entry is itself a sequence where the op takes a list of tensors.
using OpInputs = Typed<py::sequence, "Sequence[TensorLike]">;
using OpAttrs = Typed<py::dict, "dict[str, object]">;

Name name_of(OptionalName name) { return name ? Name(*name) : Name(); }

template <typename T>
using FromPython = std::conditional_t<std::is_same_v<T, Name>, OptionalName, T>;

template <typename T>
decltype(auto) to_engine(FromPython<T>& argument) {
  if constexpr (std::is_same_v<T, Name>) {
    return name_of(argument);
  } else {
    return (argument);
  }
}

/// Binds a function of ops.h, with every argument positional.
template <typename Result, typename... Args>
void def(py::module_& module, const char* name, Result (*function)(Args...)) {
  module.def(name, [function](FromPython<Args>... args) { return function(to_engine<Args>(args)...); });
}

Operand to_list(py::handle items) {
  std::vector<Operand> operands;
  for (const py::handle item : items) operands.push_back(to_operand(item));
  return Operand::list(std::move(operands));
}

OpResult apply_by_signature(const std::string& type, const OpInputs& inputs, OptionalName name, const OpAttrs& attrs) {
  const OpSignature* signature = find_op_signature(type);
  std::vector<Operand> operands;
  for (const py::handle& input : inputs.value) {
    const bool is_list = signature != nullptr && operands.size() < signature->inputs.size() &&
                         signature->inputs[operands.size()].is_list();
    operands.push_back(is_list ? to_list(input) : to_operand(input));
  }
  Attrs converted = to_attrs(type, attrs.value);
  std::vector<std::shared_ptr<OpGraph>> bodies;
  for (const auto& [key, value] : converted.entries()) {
    if (std::holds_alternative<FunctionName>(value))
      bodies.push_back(attrs.value[py::str(key)].cast<std::shared_ptr<OpGraph>>());
  }
  return apply_op_with_bodies(type, operands, std::move(converted), name_of(name), bodies);
}

void bind_tensors(py::module_& module) {
  module.def("tensor_dtype", [](const Tensor& tensor) { return tensor.dtype(); });
  module.def("tensor_shape", [](const Tensor& tensor) { return tensor.shape(); });
  module.def("tensor_name", [](const Tensor& tensor) { return tensor.name(); });
  module.def("tensor_id", [](const Tensor& tensor) { return tensor.id(); });
  module.def("refine_shape", [](const Tensor& tensor, const Shape& shape) { tensor.refine_shape(shape); });
  module.def("to_numpy", [](const Tensor& tensor) { return NumpyArray{array_to_numpy(tensor.value())}; });
  module.def("static_value", [](const Tensor& tensor) {
    const Array* value = tensor.evident_value();
    return value != nullptr ? std::optional(NumpyArray{array_to_numpy(*value)}) : std::nullopt;
  });
  module.def("convert", [](const Operand& value, DType dtype, DType hint, OptionalName name) {
    return convert(value, {dtype, hint, name_of(name)});
  });
}

void bind_variables(py::module_& module) {
  py::class_<Variable>(module, "Variable")
      .def(py::init([](const Operand& initial_value, OptionalName name, DType dtype, const std::optional<Shape>& shape,
                       bool trainable) {
        return Variable(initial_value, {name.value_or(""), dtype, shape, trainable});
      }))
      .def("with_handle",
           [](const Variable& self, const Tensor& handle) {
             return Variable(handle, self.type(), self.name(), self.trainable());
           })
      .def_property_readonly("handle", &Variable::handle)
      .def_property_readonly("dtype", [](const Variable& self) { return self.type().dtype; })
      .def_property_readonly("shape", [](const Variable& self) { return self.type().shape; })
      .def_property_readonly("name", &Variable::name)
      .def_property_readonly("trainable", &Variable::trainable)
      .def_property_readonly("assignment", &Variable::assignment)
      .def_property_readonly("initializer", &Variable::initializer)
      .def("value", &Variable::value)
      .def("read_value", &Variable::read_value)
      .def("assign", &Variable::assign)
      .def("assign_add", &Variable::assign_add)
      .def("assign_sub", &Variable::assign_sub);
}

void bind_indexing(py::module_& module) {
  py::class_<Index>(module, "Index")
      .def(py::init([](int kind, const Operand& start, const Operand& stop, const Operand& step) {
        return Index{static_cast<Index::Kind>(kind), start, stop, step};
      }));
  module.def("subscript", subscript);
  module.def("assign_slice", assign_slice);
  def(module, "gather", gather);
  def(module, "boolean_mask", boolean_mask);
}

void bind_op_functions(py::module_& module) {
  def(module, "constant", constant);
  def(module, "placeholder", placeholder);
  def(module, "zeros", zeros);
  def(module, "ones", ones);
  def(module, "zeros_like", zeros_like);
  def(module, "ones_like", ones_like);
  def(module, "range", range);
  def(module, "one_hot", one_hot);
  def(module, "eye", eye);
  def(module, "random_normal", random_normal);
  def(module, "random_uniform", random_uniform);
  def(module, "add", add);
  def(module, "add_n", add_n);
  def(module, "truediv", truediv);
  def(module, "divide_no_nan", divide_no_nan);
  def(module, "logical_xor", logical_xor);
  def(module, "cast", cast);
  def(module, "clip_by_value", clip_by_value);
  def(module, "matmul", matmul);
  def(module, "matvec", matvec);
  def(module, "reduce", reduce);
  def(module, "shape", shape_of);
  def(module, "size", size_of);
  def(module, "rank", rank_of);
  def(module, "transpose", transpose);
  def(module, "concat", concat);
  def(module, "unstack", unstack);
  def(module, "split", split);
  def(module, "softmax", softmax);
  def(module, "bias_add", bias_add);
  def(module, "linspace", linspace);
  def(module, "multiply_no_nan", multiply_no_nan);
  def(module, "clip_by_norm", clip_by_norm);
  def(module, "tensordot", tensordot);
  def(module, "einsum", einsum);
  def(module, "norm", norm);
  def(module, "reduce_variance", reduce_variance);
  def(module, "reduce_std", reduce_std);
  def(module, "reduce_logsumexp", reduce_logsumexp);
  def(module, "count_nonzero", count_nonzero);
  def(module, "l2_normalize", l2_normalize);
  def(module, "moments", moments);
  def(module, "gelu", gelu);
  def(module, "dropout", dropout);
  def(module, "softmax_cross_entropy", softmax_cross_entropy);
  def(module, "sparse_softmax_cross_entropy", sparse_softmax_cross_entropy);
  def(module, "sigmoid_cross_entropy", sigmoid_cross_entropy);
}

}  // namespace

void bind_ops(py::module_& module) {
  bind_tensors(module);
  bind_variables(module);
  bind_indexing(module);

  py::class_<OpResult>(module, "OpResult")
      .def_readonly("outputs", &OpResult::outputs)
      .def_readonly("node", &OpResult::node);
  module.def("apply_op", apply_by_signature);
  module.def("op", [](const std::string& type, const OpInputs& inputs, OptionalName name, const OpAttrs& attrs) {
    return apply_by_signature(type, inputs, name, attrs).outputs.at(0);
  });
  module.def("operator", [](int which, const Operand& x, const Operand& y) {
    return apply_operator(static_cast<Operator>(which), x, y);
  });
  module.def("stack", [](Typed<py::handle, "TensorLike"> parts, int64_t axis, OptionalName name) {
    return stack(axis == 0 ? to_operand(parts.value) : to_list(parts.value), axis, name_of(name));
  });
  module.def("print", [](Text format, const std::vector<Operand>& values, bool to_stderr, int64_t summarize,
                         const std::string& placeholder, Text end, OptionalName name) {
    return print(to_bytes(format), values, {to_stderr, summarize, placeholder, to_bytes(end)}, name_of(name));
  });
  module.def("registered_ops", [] {
    std::vector<std::string> types;
    for (const auto& [type, def] : op_registry()) types.push_back(type);
    return types;
  });
  module.def("differentiable_ops", [] {
    std::vector<std::string> types;
    for (const auto& [type, def] : op_registry()) {
      if (def.gradient != nullptr && def.gradient != missing_gradient) types.push_back(type);
    }
    return types;
  });
  module.def("set_random_seed", set_random_seed);
  module.def("next_seeds", [](std::optional<int64_t> op_seed) {
    const Attrs seeds = seed_attrs(op_seed);
    return seeds.entries().empty() ? std::pair<int64_t, int64_t>()
                                   : std::pair(seeds.get<int64_t>("seed"), seeds.get<int64_t>("seed2"));
  });

  bind_op_functions(module);
}

}  // namespace tracescope::python
