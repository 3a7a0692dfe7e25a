#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "formats/values/dtype.h"

namespace tracescope::inline formats {

using Dims = std::vector<int64_t>;

/// The size of a dimension that is not known until run time: Python's `None`.
inline constexpr int64_t kNone = -1;

/// What is known of a tensor's shape. `Shape()` is a scalar's.
class Shape {
 public:
  Shape() = default;
  Shape(Dims dims) : dims_(std::move(dims)) {}
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
  static Shape unknown();
  static Shape of_rank(int64_t rank) { return Dims(rank, kNone); }

  bool has_rank() const { return has_rank_; }
  /// -1 when unknown.
  int rank() const { return has_rank_ ? static_cast<int>(dims_.size()) : -1; }
  const Dims& dims() const { return dims_; }
  /// A negative axis counts from the end. kNone when the rank is unknown or has no such axis.
  int64_t dim(int64_t axis) const;

  bool is_fully_defined() const;
  /// kNone when unknown; saturates instead of overflowing.
  int64_t element_count() const;

  /// Whether every tensor of shape `other` also has this shape.
  bool accepts(const Shape& other) const;
  /// All that the two say together, or nothing if they contradict each other.
  std::optional<Shape> merged_with(const Shape& other) const;
  /// The most specific shape that accepts both.
  Shape relaxed_with(const Shape& other) const;

  /// As Python prints it: "(None, 3)", "(2,)", "()" or "<unknown>".
  std::string to_string() const;
  /// For tight spaces: "?×3", "scalar", or empty when the rank is unknown.
  std::string to_label() const;

  bool operator==(const Shape&) const = default;

 private:
  Dims dims_;
  bool has_rank_ = true;
};

/// What is known of a tensor without its value.
struct TensorType {
  DType dtype = DType::kInvalid;
  Shape shape = Shape::unknown();

  /// "float32[None,3]", "int32[]", or "float32[...]" when the rank is unknown.
  std::string to_string() const;
  bool operator==(const TensorType&) const = default;
};

}  // namespace tracescope::inline formats
