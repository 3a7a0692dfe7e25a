#include "engine/kernels/list_items.h"

#include "engine/kernels/rules.h"

namespace tracescope::inline engine {

Array add_values(const Array& x, const Array& y) {
  if (x.dtype() == DType::kBool && y.dtype() == DType::kBool) return x;
  if (x.dtype() != DType::kVariant || y.dtype() != DType::kVariant) return summed(x, y);
  const TensorList& first = TensorList::of(x);
  const TensorList& second = TensorList::of(y);
  const bool is_optional = first.element.dtype == DType::kInvalid;
  require(is_optional || first.size() == second.size(), "lists of {} and {} items cannot be added", first.size(),
          second.size());
  TensorList sum = first.merged(second, add_values);
  if (!is_optional) sum.element.shape = merge_shapes(first.element.shape, second.element.shape);
  return sum.to_variant();
}

Array zeroed(const Array& value) {
  if (value.dtype() != DType::kVariant) return {value.dtype(), value.shape()};
  return TensorList::of(value).mapped(zeroed).to_variant();
}

Shape without_leading(const Shape& whole) {
  require(whole.rank() != 0, "it needs at least one axis, not a scalar");
  return whole.has_rank() ? Shape(dims_between(whole.dims(), 1, whole.rank())) : whole;
}

Shape with_leading(int64_t dim, const Shape& rest) {
  return rest.has_rank() ? Shape(joined({dim}, rest.dims())) : rest;
}

Array read_item(const TensorList& list, int64_t index, Shape shape) {
  if (const Array& item = list.at(checked_index(index, list.size())); item.has_value()) return item;
  for (int64_t other = 0; other < list.size() && !shape.is_fully_defined(); ++other) {
    if (list.at(other).has_value()) shape = merge_shapes(shape, list.at(other).shape());
  }
  require(shape.is_fully_defined(), "item {} was never written, and its shape is not known; pass `element_shape`",
          index);
  return {list.element.dtype, shape};
}

Array row_of(const Array& whole, int64_t row) {
  Array part(whole.dtype(), dims_between(whole.dims(), 1, whole.rank()));
  copy_run(part, 0, whole, row * part.size(), part.size());
  return part;
}

Array stacked_items(const TensorList& list, const Dims& indices, Shape shape) {
  for (const int64_t index : indices) {
    const Array& item = list.at(checked_index(index, list.size()));
    if (item.has_value()) shape = merge_shapes(shape, item.shape());
  }
  require(shape.is_fully_defined(), "{} cannot be stacked unless `element_shape` is fully known",
          indices.empty() ? "an empty list" : "items that were never written");
  Array result(list.element.dtype, with_leading(std::ssize(indices), shape));
  for (int64_t row = 0; row < std::ssize(indices); ++row) {
    const Array& item = list.at(indices[row]);
    if (item.has_value()) copy_run(result, row * item.size(), item, 0, item.size());
  }
  return result;
}

Arrays concatenated_items(const Arrays& items, DType dtype, Shape row) {
  Dims lengths;
  int64_t total = 0;
  for (const Array& item : items) {
    row = merge_shapes(row, without_leading(item.shape()));
    total = add_dims(total, lengths.emplace_back(item.dims()[0]));
  }
  require(row.is_fully_defined(), "an empty list cannot be concatenated unless the shape of its rows is fully known");
  Array whole(dtype, with_leading(total, row));
  for (int64_t offset = 0; const Array& item : items)
    copy_run(whole, std::exchange(offset, offset + item.size()), item, 0, item.size());
  return {whole, Array::of(lengths)};
}

}  // namespace tracescope::inline engine
