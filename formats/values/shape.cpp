#include "formats/values/shape.h"

#include <algorithm>
#include <limits>

namespace tracescope::inline formats {
namespace {

std::string join_dims(const Dims& dims, const char* separator, const char* unknown) {
  std::string text;
  for (const int64_t dim : dims) {
    if (!text.empty()) text += separator;
    text += dim < 0 ? unknown : std::to_string(dim);
  }
  return text;
}

}  // namespace

Shape Shape::unknown() {
  Shape shape;
  shape.has_rank_ = false;
  return shape;
}

int64_t Shape::dim(int64_t axis) const {
  if (axis < 0) axis += std::ssize(dims_);
  return axis >= 0 && axis < std::ssize(dims_) ? dims_[axis] : kNone;
}

bool Shape::is_fully_defined() const {
  return has_rank_ && std::ranges::all_of(dims_, [](int64_t dim) { return dim >= 0; });
}

int64_t Shape::element_count() const {
  if (!is_fully_defined()) return kNone;
  int64_t count = 1;
  for (const int64_t dim : dims_) {
    if (__builtin_mul_overflow(count, dim, &count)) count = std::numeric_limits<int64_t>::max();
  }
  return count;
}

bool Shape::accepts(const Shape& other) const {
  if (!has_rank_) return true;
  return other.has_rank_ && std::ranges::equal(dims_, other.dims_,
                                               [](int64_t ours, int64_t theirs) { return ours < 0 || ours == theirs; });
}

std::optional<Shape> Shape::merged_with(const Shape& other) const {
  if (!has_rank_) return other;
  if (!other.has_rank_) return *this;
  if (rank() != other.rank()) return std::nullopt;
  Dims merged = dims_;
  for (size_t axis = 0; axis < merged.size(); ++axis) {
    const int64_t theirs = other.dims_[axis];
    if (merged[axis] >= 0 && theirs >= 0 && merged[axis] != theirs) return std::nullopt;
    merged[axis] = std::max(merged[axis], theirs);
  }
  return merged;
}

Shape Shape::relaxed_with(const Shape& other) const {
  if (!has_rank_ || rank() != other.rank()) return unknown();
  Dims relaxed = dims_;
  for (size_t axis = 0; axis < relaxed.size(); ++axis) {
    if (relaxed[axis] != other.dims_[axis]) relaxed[axis] = kNone;
  }
  return relaxed;
}

std::string Shape::to_string() const {
  if (!has_rank_) return "<unknown>";
  return "(" + join_dims(dims_, ", ", "None") + (dims_.size() == 1 ? ",)" : ")");
}

std::string Shape::to_label() const {
  if (!has_rank_) return "";
  // A bare number would look like a value.
  if (dims_.size() == 1) return "[" + join_dims(dims_, "", "?") + "]";
  return dims_.empty() ? "scalar" : join_dims(dims_, "×", "?");
}

std::string TensorType::to_string() const {
  return std::string(dtype_name(dtype)) + "[" + (shape.has_rank() ? join_dims(shape.dims(), ",", "None") : "...") + "]";
}

}  // namespace tracescope::inline formats
