#include "engine/kernels/list_items.h"

#include "engine/kernels/rules.h"

namespace tracescope {

Array add_values(const Array& x, const Array& y) {
  if (x.dtype() == DType::kBool && y.dtype() == DType::kBool) return x;
  if (x.dtype() != DType::kVariant || y.dtype() != DType::kVariant) return summed(x, y);
  const TensorList& first = TensorList::of(x);
  const TensorList& second = TensorList::of(y);
  const bool is_optional = first.element.dtype == DType::kInvalid;
  require(is_optional || first.size() == second.size(), "lists of {} and {} items cannot be added", first.size(),
          second.size());
  return first.merged(second, add_values).to_variant();
}

Array zeroed(const Array& value) {
  if (value.dtype() != DType::kVariant) return {value.dtype(), value.shape()};
  return TensorList::of(value).mapped(zeroed).to_variant();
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
  if (!indices.empty()) shape = merge_shapes(shape, read_item(list, indices[0], shape).shape());
  require(shape.is_fully_defined(), "an empty list cannot be stacked unless its `element_shape` is fully known");
  Array result(list.element.dtype, with_leading(std::ssize(indices), shape));
  for (int64_t row = 0; row < std::ssize(indices); ++row) {
    const Array item = read_item(list, indices[row], shape);
    merge_shapes(shape, item.shape());
    copy_run(result, row * item.size(), item, 0, item.size());
  }
  return result;
}

Arrays concatenated_items(const TensorList& list) {
  require(list.size() > 0, "an empty list cannot be concatenated");
  Arrays items;
  Dims lengths;
  Dims dims;
  for (int64_t index = 0; index < list.size(); ++index) {
    const Array& item = items.emplace_back(read_item(list, index, list.element.shape));
    require(item.rank() > 0, "scalars cannot be concatenated");
    const Dims row = dims_between(item.dims(), 1, item.rank());
    require(index == 0 || row == dims_between(dims, 1, std::ssize(dims)), "the items differ beyond their first axis");
    lengths.push_back(item.dims()[0]);
    dims = joined({add_dims(index > 0 ? dims[0] : 0, lengths.back())}, row);
  }
  Array whole(list.element.dtype, dims);
  for (int64_t offset = 0; const Array& item : items)
    copy_run(whole, std::exchange(offset, offset + item.size()), item, 0, item.size());
  return {whole, Array::of(lengths)};
}

}  // namespace tracescope
