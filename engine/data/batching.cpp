#include "engine/data/batching.h"

#include "engine/kernels/rules.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

Dims batch_item_dims(const std::vector<Arrays>& elements, size_t component, const Padding* padding) {
  const Array& first = elements[0][component];
  Dims sizes = padding != nullptr ? padding->sizes : first.dims();
  for (const Arrays& element : elements) {
    require(element.size() == elements[0].size() && element[component].dtype() == first.dtype(),
            "the elements differ in their dtypes");
    const Dims& own = element[component].dims();
    require(
        padding != nullptr || own == sizes,
        "Cannot batch tensors with different shapes in component {}: the first is {}, and another {}. Use padded_batch",
        component, first.shape().to_string(), element[component].shape().to_string());
    require(own.size() == sizes.size(), "component {} has {} axes, and its padded shape {}", component, own.size(),
            sizes.size());
    for (size_t axis = 0; padding != nullptr && axis < own.size(); ++axis) {
      if (padding->sizes[axis] == kNone) sizes[axis] = std::max(sizes[axis], own[axis]);
      require(own[axis] <= sizes[axis], "component {} is larger than the shape that it is padded to", component);
    }
  }
  return sizes;
}

}  // namespace

Cursor rows_of(Arrays tensors) {
  require(!tensors.empty(), "there is nothing to slice");
  for (const Array& tensor : tensors) {
    require(tensor.rank() > 0 && is_storable(tensor.dtype()), "only tensors with an axis can be sliced");
    require(tensor.dims()[0] == tensors[0].dims()[0], "all components must have the same first size");
  }
  return [tensors = std::move(tensors), row = int64_t{0}](Runtime& /*runtime*/) mutable -> Element {
    if (row == tensors[0].dims()[0]) return std::nullopt;
    Arrays element;
    for (const Array& tensor : tensors) {
      Array& part = element.emplace_back(tensor.dtype(), dims_between(tensor.dims(), 1, tensor.rank()));
      copy_run(part, 0, tensor, row * part.size(), part.size());
    }
    ++row;
    return element;
  };
}

Cursor items_of(std::shared_ptr<const std::vector<Arrays>> elements) {
  return [elements = std::move(elements), index = size_t{0}](Runtime& /*runtime*/) mutable {
    return index < elements->size() ? Element((*elements)[index++]) : std::nullopt;
  };
}

Arrays stacked_elements(const std::vector<Arrays>& elements, std::span<const Padding> paddings) {
  require(paddings.empty() || paddings.size() == elements[0].size(), "each component needs one padding");
  Arrays batch;
  for (size_t component = 0; component < elements[0].size(); ++component) {
    const Padding* padding = paddings.empty() ? nullptr : &paddings[component];
    const DType dtype = elements[0][component].dtype();
    if (!is_storable(dtype)) fail(ErrorKind::kUnsupported, "batches of datasets");
    require(padding == nullptr || padding->value.type() == TensorType{dtype, {}},
            "a padding value must be a scalar of its component's dtype");
    const Dims sizes = batch_item_dims(elements, component, padding);
    const Dims dims = joined({std::ssize(elements)}, sizes);
    Array& stacked = batch.emplace_back(padding != nullptr ? filled_with(padding->value, dims) : Array(dtype, dims));
    View place = dense_view(sizes);
    for (const Arrays& element : elements) {
      const Array& item = element[component];
      copy_box(stacked, place, item, dense_view(item.dims()), item.dims());
      place.offset += stacked.size() / std::ssize(elements);
    }
  }
  return batch;
}

}  // namespace tracescope::inline engine
