// Written against the C API because a tensor is made for every op, and this is several times cheaper than a bound
// class.

#include <array>
#include <unordered_map>

#include "app/python/convert.h"

namespace tracescope::python {
namespace {

struct TensorObject {
  PyObject base;
  Tensor tensor;
};

PyTypeObject* tensor_base = nullptr;

/// Borrowed references, each removed when its object dies. Never destroyed: tensors may outlive static destructors.
std::unordered_map<uint64_t, PyObject*>& live_tensors() {
  static auto* const tensors = new std::unordered_map<uint64_t, PyObject*>();
  return *tensors;
}

void deallocate(PyObject* self) {
  Tensor& tensor = reinterpret_cast<TensorObject*>(self)->tensor;
  if (const auto entry = live_tensors().find(tensor.id()); entry != live_tensors().end() && entry->second == self) {
    live_tensors().erase(entry);
  }
  tensor.~Tensor();
  PyTypeObject* const type = Py_TYPE(self);
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* refuse_construction(PyTypeObject* /*type*/, PyObject* /*args*/, PyObject* /*kwargs*/) {
  PyErr_SetString(PyExc_TypeError, "Tensors are made by ops, such as tf.constant");
  return nullptr;
}

PyTypeObject* python_class(const char* name) {
  return reinterpret_cast<PyTypeObject*>(py::object(bridge().attr(name)).release().ptr());
}

}  // namespace

void add_tensor_type(py::module_& module) {
  static std::array slots = {PyType_Slot{Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                             PyType_Slot{Py_tp_new, reinterpret_cast<void*>(refuse_construction)},
                             PyType_Slot{0, nullptr}};
  static PyType_Spec spec = {"tracescope._engine.TensorBase", sizeof(TensorObject), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
  PyObject* const type = PyType_FromSpec(&spec);
  if (type == nullptr) throw py::error_already_set();
  tensor_base = reinterpret_cast<PyTypeObject*>(type);
  module.add_object("TensorBase", type);
}

py::object wrap_tensor(const Tensor& tensor) {
  if (!tensor.exists()) return py::none();
  const auto existing = live_tensors().find(tensor.id());
  if (existing != live_tensors().end() && Py_REFCNT(existing->second) > 0) {
    return py::reinterpret_borrow<py::object>(existing->second);
  }
  static PyTypeObject* const eager_class = python_class("EagerTensor");
  static PyTypeObject* const symbolic_class = python_class("SymbolicTensor");
  PyTypeObject* const type = tensor.is_symbolic() ? symbolic_class : eager_class;
  PyObject* const object = type->tp_alloc(type, 0);
  if (object == nullptr) throw py::error_already_set();
  new (&reinterpret_cast<TensorObject*>(object)->tensor) Tensor(tensor);
  live_tensors()[tensor.id()] = object;
  return py::reinterpret_steal<py::object>(object);
}

const Tensor* unwrap_tensor(py::handle object) {
  return PyObject_TypeCheck(object.ptr(), tensor_base) != 0 ? &reinterpret_cast<TensorObject*>(object.ptr())->tensor
                                                            : nullptr;
}

}  // namespace tracescope::python
