#include "engine/kernels/strided.h"

#include <cstring>

#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {

View dense_view(const Dims& dims) {
  View view{0, Dims(dims.size())};
  // Unsigned, since the product of an empty array's other dimensions may wrap. Such strides are never followed.
  uint64_t stride = 1;
  for (size_t axis = dims.size(); axis-- > 0;) {
    view.strides[axis] = static_cast<int64_t>(stride);
    stride *= dims[axis];
  }
  return view;
}

View broadcast_view(const Dims& dims, size_t rank) {
  View view = dense_view(dims);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == 1) view.strides[axis] = 0;
  }
  view.strides.insert(view.strides.begin(), rank - dims.size(), 0);
  return view;
}

Runs::Runs(const Dims& dims, std::initializer_list<View> views) : done_(std::ranges::count(dims, 0) > 0) {
  std::ranges::transform(views, offsets_.begin(), &View::offset);
  for (size_t position = dims.size(); !done_ && position-- > 0;) {
    if (dims[position] == 1) continue;
    Axis axis{dims[position]};
    std::ranges::transform(views, axis.strides.begin(), [&](const View& view) { return view.strides[position]; });
    const auto continues = [&](int64_t outer, int64_t inner) { return outer == inner * axes_.back().size; };
    if (!axes_.empty() && std::ranges::equal(axis.strides, axes_.back().strides, continues)) {
      axes_.back().size *= axis.size;
    } else {
      axes_.push_back(axis);
    }
  }
  if (axes_.empty()) axes_.emplace_back();
}

void Runs::next() {
  for (size_t position = 1; position < axes_.size(); ++position) {
    Axis& axis = axes_[position];
    const bool wraps = ++axis.index == axis.size;
    for (size_t view = 0; view < offsets_.size(); ++view)
      offsets_[view] += axis.strides[view] * (wraps ? 1 - axis.size : 1);
    if (!wraps) return;
    axis.index = 0;
  }
  done_ = true;
}

void copy_run(Array& to, int64_t to_offset, const Array& from, int64_t from_offset, int64_t count) {
  if (const size_t size = dtype_size(to.dtype()); size > 0 && count > 0) {
    std::memcpy(static_cast<char*>(to.data()) + to_offset * size,
                static_cast<const char*>(from.data()) + from_offset * size, count * size);
    return;
  }
  visit_element_type(to.dtype(), [&]<typename T>() {
    std::copy_n(from.elements<T>().data() + from_offset, count, to.elements<T>().data() + to_offset);
  });
}

void copy_box(Array& to, const View& to_view, const Array& from, const View& from_view, const Dims& dims) {
  const auto copy_as = [&]<typename T>() {
    for (Runs run(dims, {to_view, from_view}); run; run.next()) {
      T* target = to.elements<T>().data() + run.offset(0);
      const T* source = from.elements<T>().data() + run.offset(1);
      const int64_t target_stride = run.stride(0);
      const int64_t source_stride = run.stride(1);
      if (target_stride == 1 && source_stride == 1) {
        std::copy_n(source, run.length(), target);
        continue;
      }
      for (int64_t index = 0, end = run.length(); index < end; ++index) {
        target[index * target_stride] = source[index * source_stride];
      }
    }
  };
  if (!is_narrow(to.dtype())) return visit_element_type(to.dtype(), copy_as);
  switch (dtype_size(to.dtype())) {
    case 1: return copy_as.operator()<uint8_t>();
    case 2: return copy_as.operator()<uint16_t>();
    case 4: return copy_as.operator()<int32_t>();
    default: return copy_as.operator()<int64_t>();
  }
}

Array extract_box(const Array& from, const View& view, const Dims& dims) {
  Array result = Array::uninitialized(from.dtype(), dims);
  copy_box(result, dense_view(dims), from, view, dims);
  return result;
}

Array copied(const Array& from) {
  Array copy = Array::uninitialized(from.dtype(), from.shape());
  copy_run(copy, 0, from, 0, from.size());
  return copy;
}

Array filled_with(const Array& scalar, const Dims& dims) { return extract_box(scalar, {0, Dims(dims.size())}, dims); }

Array transposed(const Array& from, const Dims& permutation) {
  const View whole = dense_view(from.dims());
  View view;
  Dims dims;
  for (const int64_t axis : permutation) {
    view.strides.push_back(whole.strides[axis]);
    dims.push_back(from.dims()[axis]);
  }
  return extract_box(from, view, dims);
}

}  // namespace tracescope::inline engine
