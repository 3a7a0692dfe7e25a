#include "formats/checkpoint/tensor_region.h"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

/// Where the element at `place` in the tensor lies among those of the region.
int64_t offset_in(const TensorRegion& region, const Dims& place) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < place.size(); ++axis)
    offset = offset * region.sizes[axis] + place[axis] - region.starts[axis];
  return offset;
}

}  // namespace

TensorRegion TensorRegion::within(const Shape& shape, Dims starts, Dims sizes) {
  bool fits = shape.is_fully_defined() && std::ssize(sizes) == shape.rank();
  for (size_t axis = 0; fits && axis < sizes.size(); ++axis) {
    if (sizes[axis] == kNone) sizes[axis] = shape.dims()[axis];
    fits = starts[axis] >= 0 && sizes[axis] >= 0 && starts[axis] <= shape.dims()[axis] - sizes[axis];
  }
  if (!fits) throw FormatError("a slice of it lies outside its shape " + shape.to_string());
  return {std::move(starts), std::move(sizes)};
}

TensorRegion TensorRegion::parse(std::string_view shape_and_slice, const Shape& shape) {
  if (shape_and_slice.empty()) return whole(shape);
  const auto number = [&](std::string_view text) {
    int64_t value = -1;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data(), end, value).ptr != end || value < 0)
      throw FormatError(fmt::format("'{}' is not a shape and a slice", printable(shortened(shape_and_slice, 60))));
    return value;
  };
  const std::vector<std::string_view> words = split(shape_and_slice, ' ');
  Dims dims;
  std::transform(words.begin(), words.end() - 1, std::back_inserter(dims), number);
  if (Shape(dims) != shape) {
    throw FormatError(
        fmt::format("it has the shape {}, and the graph expects {}", shape.to_string(), Shape(dims).to_string()));
  }
  TensorRegion region;
  for (const std::string_view extent : split(words.back(), ':')) {
    const size_t comma = std::min(extent.find(','), extent.size());
    region.starts.push_back(extent == "-" ? 0 : number(extent.substr(0, comma)));
    region.sizes.push_back(extent == "-" ? kNone : number(extent.substr(std::min(comma + 1, extent.size()))));
  }
  return within(shape, region.starts, region.sizes);
}

std::optional<TensorRegion> TensorRegion::overlap(const TensorRegion& other) const {
  TensorRegion shared = *this;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    shared.starts[axis] = std::max(starts[axis], other.starts[axis]);
    const int64_t end = std::min(starts[axis] + sizes[axis], other.starts[axis] + other.sizes[axis]);
    shared.sizes[axis] = end - shared.starts[axis];
    if (shared.sizes[axis] <= 0) return std::nullopt;
  }
  return shared;
}

void copy_overlap(const Array& source, const TensorRegion& from, Array& target, const TensorRegion& to,
                  std::vector<bool>& is_filled) {
  const std::optional<TensorRegion> shared = from.overlap(to);
  if (!shared) return;
  const int64_t run = shared->sizes.empty() ? 1 : shared->sizes.back();
  const size_t width = dtype_size(source.dtype());
  Dims place = shared->starts;
  for (int64_t runs_left = shared->element_count() / run; runs_left > 0; --runs_left) {
    const int64_t read = offset_in(from, place);
    const int64_t written = offset_in(to, place);
    if (source.dtype() == DType::kString) {
      std::copy_n(&source.elements<std::string>()[read], run, &target.elements<std::string>()[written]);
    } else {
      std::memcpy(static_cast<char*>(target.data()) + written * width,
                  static_cast<const char*>(source.data()) + read * width, run * width);
    }
    std::fill(is_filled.begin() + written, is_filled.begin() + written + run, true);
    for (int64_t axis = std::ssize(place) - 2; axis >= 0; --axis) {
      if (++place[axis] < shared->starts[axis] + shared->sizes[axis]) break;
      place[axis] = shared->starts[axis];
    }
  }
}

}  // namespace tracescope::inline formats
