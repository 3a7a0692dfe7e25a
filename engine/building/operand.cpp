#include "engine/building/operand.h"

#include <limits>

#include "engine/building/apply_op.h"
#include "engine/core/context.h"
#include "engine/core/op_graph.h"
#include "formats/values/array_text.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

DType default_dtype(const Operand& literal) {
  const Array& values = literal.literal();
  if (!literal.is_untyped()) return values.dtype();
  if (values.dtype() == DType::kFloat64) return DType::kFloat32;
  if (values.dtype() != DType::kInt64) return values.dtype();
  const auto fits = [](int64_t value) { return value == static_cast<int32_t>(value); };
  return std::ranges::all_of(values.elements<int64_t>(), fits) ? DType::kInt32 : DType::kInt64;
}

bool can_take(const Operand& literal, DType dtype) {
  const DType own = literal.literal().dtype();
  if (own == dtype) return true;
  if (!is_storable(dtype)) return false;
  if (literal.literal().size() == 0) return true;
  if (own == DType::kString || dtype == DType::kString) return false;
  if (!literal.is_untyped()) return true;
  return dtype != DType::kBool && (own != DType::kFloat64 || is_floating(wide_type(dtype)));
}

// Lists nest no deeper than a tensor's rank, which bounds this recursion.
Tensor pack(const Operand& list, DType dtype, std::string_view name) {
  const NameScope scope(name, "packed");
  std::vector<Operand> parts = list.items();
  for (size_t index = 0; index < parts.size(); ++index) {
    if (parts[index].is_list()) {
      parts[index] = pack(parts[index], dtype, std::to_string(index));
    } else if (parts[index].is_untyped() && parts[index].literal().rank() > 0) {
      // TensorFlow enters a scope for every inner list, which uses up the name even if the list holds no tensor.
      const NameScope unused({}, std::to_string(index));
    }
  }
  for (size_t index = 0; index < parts.size(); ++index) {
    const DType fixed = parts[index].fixed_dtype();
    if (fixed == DType::kInvalid) {
      parts[index] = convert(parts[index], {.dtype = dtype, .name = std::to_string(index)});
    } else if (fixed != dtype && !executing_eagerly()) {
      fail(ErrorKind::kType, "Cannot convert a list containing a tensor of dtype {} to {}", dtype_name(fixed),
           dtype_name(dtype));
    }
  }
  return op("Pack", {Operand::list(std::move(parts))}, {}, scope.name());
}

Tensor convert_list(const Operand& list, DType dtype, std::string_view name) {
  const DType found = list.fixed_dtype();
  if (dtype == DType::kInvalid || found == DType::kInvalid || dtype == found) {
    return pack(list, dtype == DType::kInvalid ? found : dtype, name);
  }
  std::vector<Operand> parts = list.items();
  for (Operand& part : parts) {
    const DType fixed = part.fixed_dtype();
    if (fixed != DType::kInvalid && fixed != dtype) part = op("Cast", {part}, Attrs().set("DstT", dtype));
  }
  return pack(Operand::list(std::move(parts)), dtype, name);
}

}  // namespace

Operand Operand::untyped(Array values) {
  Operand operand(std::move(values));
  operand.is_untyped_ = true;
  return operand;
}

Operand Operand::list(std::vector<Operand> items) {
  Operand operand;
  operand.items_ = std::move(items);
  operand.is_list_ = true;
  return operand;
}

DType Operand::fixed_dtype() const {
  if (is_tensor()) return tensor_.dtype();
  if (variable_) return variable_->type().dtype;
  for (const Operand& item : items_) {
    if (const DType dtype = item.fixed_dtype(); dtype != DType::kInvalid) return dtype;
  }
  return DType::kInvalid;
}

Shape Operand::shape() const {
  if (is_tensor()) return tensor_.shape();
  if (variable_) return variable_->type().shape;
  return is_literal() ? literal_.shape() : Shape::unknown();
}

Array literal_value(const Operand& literal, DType dtype) {
  const Array& values = literal.literal();
  if (dtype == DType::kInvalid) dtype = default_dtype(literal);
  if (!is_storable(dtype)) fail(ErrorKind::kUnsupported, "the dtype {}", dtype_name(dtype));
  if (!can_take(literal, dtype)) {
    fail(ErrorKind::kType, "Cannot convert {} ({}) to a tensor of dtype {}", array_preview(values, 40),
         dtype_name(default_dtype(literal)), dtype_name(dtype));
  }
  return values.size() == 0 ? Array(dtype, values.shape()) : values.converted(dtype);
}

Tensor convert(const Operand& operand, const Conversion& conversion) {
  if (!operand.exists()) fail(ErrorKind::kValue, "None cannot be converted to a tensor");
  if (operand.is_list()) {
    const bool follows_hint = conversion.dtype == DType::kInvalid && conversion.hint != DType::kInvalid;
    return convert_list(operand, follows_hint ? conversion.hint : conversion.dtype, conversion.name);
  }
  if (operand.is_literal()) {
    const bool follows_hint = conversion.dtype == DType::kInvalid && can_take(operand, conversion.hint);
    Array value = literal_value(operand, follows_hint ? conversion.hint : conversion.dtype);
    if (executing_eagerly()) return Tensor(std::move(value));
    const DType dtype = value.dtype();
    return op("Const", {}, Attrs().set("dtype", dtype).set("value", StoredTensor(std::move(value))), conversion.name);
  }

  const DType actual = operand.fixed_dtype();
  if (conversion.dtype != DType::kInvalid && conversion.dtype != actual) {
    fail(ErrorKind::kValue, "Tensor conversion requested dtype {} for a tensor with dtype {}; use tf.cast",
         dtype_name(conversion.dtype), dtype_name(actual));
  }
  if (const Variable* variable = operand.variable()) return variable->value();
  const Tensor& tensor = operand.tensor();
  return executing_eagerly() || tensor.is_symbolic() ? tensor : current_graph()->capture(tensor, conversion.name);
}

}  // namespace tracescope::inline engine
