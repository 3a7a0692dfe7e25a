#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/values/array.h"

namespace tracescope::inline formats {

/// A box of elements within a tensor.
struct TensorRegion {
  static TensorRegion whole(const Shape& shape) { return {Dims(shape.dims().size()), shape.dims()}; }
  /// A size of kNone stands for the whole axis. Throws FormatError unless the box lies within the shape.
  static TensorRegion within(const Shape& shape, Dims starts, Dims sizes);
  /// From TensorFlow's notation: "4 6 0,2:-" is the first two rows of a 4 by 6 tensor, and "" is all of any.
  /// Throws FormatError, also if the notation gives another shape.
  static TensorRegion parse(std::string_view shape_and_slice, const Shape& shape);

  int64_t element_count() const { return Shape(sizes).element_count(); }
  /// Nothing if they share no element. Both must be of one tensor.
  std::optional<TensorRegion> overlap(const TensorRegion& other) const;
  bool operator==(const TensorRegion&) const = default;

  Dims starts;
  Dims sizes;
};

/// Copies the elements that two regions of one tensor share. Each array has the shape of its region, and both have one
/// dtype. `is_filled` has a flag for each element of `target`, which is set for those that are written.
void copy_overlap(const Array& source, const TensorRegion& from, Array& target, const TensorRegion& to,
                  std::vector<bool>& is_filled);

}  // namespace tracescope::inline formats
