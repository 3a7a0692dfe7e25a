#pragma once

// How engine values cross into Python and back. Everything here needs the GIL, and throws Python exceptions.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>

#include "engine/building/operand.h"
#include "formats/graph/attr.h"

namespace tracescope::python {

namespace py = pybind11;

/// A string literal as a template argument.
template <size_t kSize>
struct TypeName {
  constexpr TypeName(const char (&literal)[kSize]) { std::copy_n(literal, kSize, text); }
  char text[kSize]{};
};

/// An argument or result whose Python type pybind11 cannot name. It crosses as a `Value` does, and the signature, from
/// which scripts/generate_engine_stub.py makes `_engine.pyi`, says `kName`. Only mypy checks that.
template <typename Value, TypeName kName>
struct Typed {
  Value value;
};

/// For `to_bytes`.
using Text = Typed<py::handle, "str | bytes">;
using NumpyArray = Typed<py::object, "NDArray[Any]">;

/// The module `tracescope.tf._bridge`, which holds the Python classes and helpers that the extension calls.
py::handle bridge();

/// Adds `TensorBase`, the base class in which each Python tensor holds its engine tensor.
void add_tensor_type(py::module_& module);
/// The Python tensor that already stands for it, or else a new one. So `a is b` means what it does in TensorFlow.
py::object wrap_tensor(const Tensor& tensor);
/// Null if the object is no tensor.
const Tensor* unwrap_tensor(py::handle object);

/// Takes tensors, variables, numpy values, Python scalars, nested lists of those, and None.
Operand to_operand(py::handle object);
Array array_from_numpy(py::handle array);
/// A copy, so that Python cannot change a value that tensors share.
py::object array_to_numpy(const Array& array);

Shape to_shape(py::handle object);
/// A tuple with None for unknown sizes, or None for an unknown rank.
py::object from_shape(const Shape& shape);
/// None gives kInvalid.
DType to_dtype(py::handle object);
py::object from_dtype(DType dtype);

/// Reads each entry as the kind that the op declares for it. Entries that are None are left out. A function
/// is given as its Graph.
Attrs to_attrs(std::string_view op, const py::dict& values);
py::object from_attr(const AttrValue& value);

/// The bytes of a `str`, with lone surrogates escaped, or of `bytes`.
std::string to_bytes(py::handle text);
inline std::string to_bytes(Text text) { return to_bytes(text.value); }

void bind_ops(py::module_& module);
void bind_graphs(py::module_& module);
void bind_functions(py::module_& module);
void bind_control_flow(py::module_& module);
void bind_gradients(py::module_& module);
void bind_saving(py::module_& module);

}  // namespace tracescope::python

namespace pybind11::detail {

template <typename Value, tracescope::python::TypeName kName>
struct type_caster<tracescope::python::Typed<Value, kName>> {
  using Typed = tracescope::python::Typed<Value, kName>;
  PYBIND11_TYPE_CASTER(Typed, const_name(kName.text));
  bool load(handle source, bool convert) {
    make_caster<Value> inner;
    if (!inner.load(source, convert)) return false;
    value.value = cast_op<Value>(std::move(inner));
    return true;
  }
  static handle cast(const Typed& typed, return_value_policy policy, handle parent) {
    return make_caster<Value>::cast(typed.value, policy, parent);
  }
};

template <>
struct type_caster<tracescope::Tensor> {
  PYBIND11_TYPE_CASTER(tracescope::Tensor, const_name("Tensor"));
  bool load(handle source, bool /*convert*/) {
    const tracescope::Tensor* tensor = tracescope::python::unwrap_tensor(source);
    if (tensor != nullptr) value = *tensor;
    return tensor != nullptr;
  }
  static handle cast(const tracescope::Tensor& tensor, return_value_policy /*policy*/, handle /*parent*/) {
    return tracescope::python::wrap_tensor(tensor).release();
  }
};

template <>
struct type_caster<tracescope::Operand> {
  PYBIND11_TYPE_CASTER(tracescope::Operand, const_name("TensorLike"));
  bool load(handle source, bool /*convert*/) {
    value = tracescope::python::to_operand(source);
    return true;
  }
};

template <>
struct type_caster<tracescope::DType> {
  PYBIND11_TYPE_CASTER(tracescope::DType, const_name("DType"));
  bool load(handle source, bool /*convert*/) {
    value = tracescope::python::to_dtype(source);
    return true;
  }
  static handle cast(tracescope::DType dtype, return_value_policy /*policy*/, handle /*parent*/) {
    return tracescope::python::from_dtype(dtype).release();
  }
};

template <>
struct type_caster<tracescope::Shape> {
  PYBIND11_TYPE_CASTER(tracescope::Shape, const_name("Shape"));
  bool load(handle source, bool /*convert*/) {
    value = tracescope::python::to_shape(source);
    return true;
  }
  static handle cast(const tracescope::Shape& shape, return_value_policy /*policy*/, handle /*parent*/) {
    return tracescope::python::from_shape(shape).release();
  }
};

}  // namespace pybind11::detail
