#include "app/python/convert.h"

#include <cstring>

#include "engine/core/error.h"
#include "engine/core/op_graph.h"
#include "formats/graph/op_signature.h"
#include "formats/values/narrow_types.h"

namespace tracescope::python {
namespace {

constexpr size_t kMaxListNesting = 64;

bool is_sequence(py::handle object) { return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()); }

/// The dtype in which an untyped literal keeps a Python scalar, or kInvalid for anything else.
DType scalar_dtype(py::handle object) {
  if (PyBool_Check(object.ptr())) return DType::kBool;
  if (PyLong_Check(object.ptr())) return DType::kInt64;
  // numpy's float64 derives from float, but has a dtype of its own.
  if (PyFloat_CheckExact(object.ptr())) return DType::kFloat64;
  return PyUnicode_Check(object.ptr()) || PyBytes_Check(object.ptr()) ? DType::kString : DType::kInvalid;
}

/// Flattens nested lists that hold nothing but Python scalars.
class LiteralReader {
 public:
  /// False if something else turns up.
  bool read(py::handle object, size_t depth = 0) {
    if (depth > kMaxListNesting) fail(ErrorKind::kValue, "The list is nested too deeply to become a tensor");
    if (!is_sequence(object)) {
      const DType dtype = scalar_dtype(object);
      if (dtype == DType::kInvalid) return false;
      is_ragged_ |= depth != dims_.size();
      note_dtype(dtype);
      leaves_.push_back(object);
      return true;
    }
    const Py_ssize_t length = PySequence_Fast_GET_SIZE(object.ptr());
    if (depth == dims_.size() && leaves_.empty()) dims_.push_back(length);
    is_ragged_ |= depth >= dims_.size() || dims_[depth] != length;
    for (Py_ssize_t index = 0; index < length; ++index) {
      if (!read(PySequence_Fast_GET_ITEM(object.ptr(), index), depth + 1)) return false;
    }
    return true;
  }

  Array finish() const {
    if (is_ragged_) fail(ErrorKind::kValue, "Can't convert non-rectangular Python sequence to Tensor.");
    if (is_mixed_) fail(ErrorKind::kValue, "Can't convert Python sequence with mixed types to Tensor.");
    Array array(dtype_ == DType::kInvalid ? DType::kFloat64 : dtype_, dims_);
    for (size_t index = 0; index < leaves_.size(); ++index) {
      PyObject* const leaf = leaves_[index].ptr();
      if (dtype_ == DType::kBool) array.elements<bool>()[index] = leaf == Py_True;
      if (dtype_ == DType::kInt64) array.elements<int64_t>()[index] = PyLong_AsLongLong(leaf);
      if (dtype_ == DType::kFloat64) array.elements<double>()[index] = PyFloat_AsDouble(leaf);
      if (dtype_ == DType::kString) array.elements<std::string>()[index] = to_bytes(leaf);
    }
    if (PyErr_Occurred() != nullptr) {
      PyErr_Clear();
      fail(ErrorKind::kValue, "Can't convert Python sequence with out-of-range integer to Tensor.");
    }
    return array;
  }

 private:
  void note_dtype(DType dtype) {
    const auto is_number = [](DType candidate) { return candidate == DType::kInt64 || candidate == DType::kFloat64; };
    if (dtype_ == DType::kInvalid || dtype_ == dtype) {
      dtype_ = dtype;
    } else if (is_number(dtype_) && is_number(dtype)) {
      dtype_ = DType::kFloat64;
    } else {
      is_mixed_ = true;
    }
  }

  Dims dims_;
  std::vector<py::handle> leaves_;
  DType dtype_ = DType::kInvalid;
  bool is_ragged_ = false;
  bool is_mixed_ = false;
};

Operand to_operand(py::handle object, size_t depth) {
  if (const Tensor* tensor = unwrap_tensor(object)) return *tensor;
  if (object.is_none()) return {};
  if (LiteralReader reader; reader.read(object, 0)) return Operand::untyped(reader.finish());
  static const py::handle variable_class = py::object(bridge().attr("Variable")).release();
  if (py::isinstance(object, variable_class)) return object.attr("_native").cast<const Variable&>();
  if (depth > kMaxListNesting) fail(ErrorKind::kValue, "The list is nested too deeply to become a tensor");

  if (is_sequence(object)) {
    std::vector<Operand> items;
    for (const py::handle item : object) items.push_back(to_operand(item, depth + 1));
    const bool has_none = !std::ranges::all_of(items, &Operand::exists);
    if (has_none) fail(ErrorKind::kValue, "None cannot be converted to a tensor");
    Operand list = Operand::list(std::move(items));
    if (list.fixed_dtype() != DType::kInvalid) return list;
  }
  const py::object plain = bridge().attr("to_plain_value")(object);
  return is_sequence(plain) || unwrap_tensor(plain) != nullptr ? to_operand(plain, depth + 1)
                                                               : Operand(array_from_numpy(plain));
}

template <typename T, typename Read>
AttrValue read_attr(py::handle value, bool is_list, Read read) {
  if (!is_list) return read(value);
  std::vector<T> items;
  for (const py::handle item : value) items.push_back(read(item));
  return items;
}

struct AttrToPython {
  py::object operator()(std::monostate /*empty*/) const { return py::none(); }
  py::object operator()(const std::string& value) const { return py::bytes(value); }
  py::object operator()(const Shape& value) const { return bridge().attr("TensorShape")(from_shape(value)); }
  py::object operator()(const StoredTensor& value) const { return array_to_numpy(value.load()); }
  py::object operator()(const FunctionName& value) const { return py::str(value.name); }
  template <typename T>
  py::object operator()(const std::vector<T>& values) const {
    py::list items;
    for (const T& value : values) items.append((*this)(value));
    return items;
  }
  template <typename T>
  py::object operator()(const T& value) const {
    return py::cast(value);
  }
};

}  // namespace

py::handle bridge() {
  static const py::handle module = py::module_::import("tracescope.tf._bridge").release();
  return module;
}

std::string to_bytes(py::handle text) {
  if (PyBytes_Check(text.ptr())) return text.cast<std::string>();
  Py_ssize_t size = 0;
  if (const char* utf8 = PyUnicode_AsUTF8AndSize(text.ptr(), &size)) return {utf8, static_cast<size_t>(size)};
  PyErr_Clear();
  return text.attr("encode")("utf-8", "backslashreplace").cast<std::string>();
}

Operand to_operand(py::handle object) { return to_operand(object, 0); }

Array array_from_numpy(py::handle array) {
  const auto [dtype, dims, content] = bridge().attr("unpack_array")(array).cast<std::tuple<DType, Dims, py::object>>();
  if (!is_storable(dtype)) fail(ErrorKind::kUnsupported, "the dtype {}", dtype_name(dtype));
  Array result(dtype, dims);
  if (dtype == DType::kString) {
    const auto strings = content.cast<py::list>();
    for (int64_t index = 0; index < result.size(); ++index)
      result.elements<std::string>()[index] = to_bytes(strings[index]);
  } else if (result.size() > 0) {
    std::memcpy(result.data(), content.cast<py::buffer>().request().ptr, result.byte_size());
  }
  return result;
}

py::object array_to_numpy(const Array& array) {
  if (!is_storable(array.dtype()) || array.dtype() == DType::kBFloat16) {
    fail(ErrorKind::kInvalidArgument, "Cannot convert a tensor of dtype {} to a numpy array",
         dtype_name(array.dtype()));
  }
  py::object content;
  if (array.dtype() == DType::kString) {
    py::list strings;
    for (const std::string& text : array.elements<std::string>()) strings.append(py::bytes(text));
    content = std::move(strings);
  } else {
    content = py::bytearray(static_cast<const char*>(array.data()), array.byte_size());
  }
  return bridge().attr("pack_array")(from_dtype(array.dtype()), from_shape(array.shape()), content);
}

Shape to_shape(py::handle object) {
  const py::object sizes = bridge().attr("TensorShape")(object).attr("_dims");
  if (sizes.is_none()) return Shape::unknown();
  Dims dims;
  for (const py::handle size : sizes) dims.push_back(size.is_none() ? kNone : size.cast<int64_t>());
  return dims;
}

py::object from_shape(const Shape& shape) {
  if (!shape.has_rank()) return py::none();
  py::tuple sizes(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) {
    sizes[axis] = shape.dim(axis) == kNone ? py::object(py::none()) : py::int_(shape.dim(axis));
  }
  return sizes;
}

DType to_dtype(py::handle object) {
  if (object.is_none()) return DType::kInvalid;
  return static_cast<DType>(bridge().attr("as_dtype")(object).attr("as_datatype_enum").cast<int>());
}

py::object from_dtype(DType dtype) {
  static const py::handle by_number = py::object(bridge().attr("DTYPES_BY_NUMBER")).release();
  return by_number[py::int_(static_cast<int>(dtype))];
}

Attrs to_attrs(std::string_view op, const py::dict& values) {
  Attrs attrs;
  const OpSignature* signature = values.empty() ? nullptr : find_op_signature(op);
  for (const auto& [key, value] : values) {
    if (value.is_none()) continue;
    const auto name = key.cast<std::string>();
    const AttrSignature* declared = signature != nullptr ? signature->find_attr(name) : nullptr;
    if (declared == nullptr) fail(ErrorKind::kType, "{} has no attribute '{}'", op, name);
    const bool is_list = declared->kind.starts_with("list(");
    const std::string kind = is_list ? declared->kind.substr(5, declared->kind.size() - 6) : declared->kind;
    const auto as_int = [](py::handle item) {
      return py::int_(py::reinterpret_borrow<py::object>(item)).cast<int64_t>();
    };
    const auto as_float = [](py::handle item) {
      return py::float_(py::reinterpret_borrow<py::object>(item)).cast<float>();
    };
    const auto as_bytes = [](py::handle item) { return to_bytes(item); };
    if (kind == "int") attrs.set(name, read_attr<int64_t>(value, is_list, as_int));
    if (kind == "float") attrs.set(name, read_attr<float>(value, is_list, as_float));
    if (kind == "string") attrs.set(name, read_attr<std::string>(value, is_list, as_bytes));
    if (kind == "type") attrs.set(name, read_attr<DType>(value, is_list, to_dtype));
    if (kind == "shape") attrs.set(name, read_attr<Shape>(value, is_list, to_shape));
    if (declared->kind == "func") attrs.set(name, FunctionName{value.cast<const OpGraph&>().function_name()});
    if (declared->kind == "bool")
      attrs.set(name, static_cast<bool>(py::bool_(py::reinterpret_borrow<py::object>(value))));
    if (attrs.find(name) == nullptr) fail(ErrorKind::kUnsupported, "attributes of kind {}", declared->kind);
  }
  return attrs;
}

py::object from_attr(const AttrValue& value) { return std::visit(AttrToPython(), value); }

}  // namespace tracescope::python
