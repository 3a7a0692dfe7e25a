#pragma once

// Walking boxes of elements in flat buffers. One walker serves every rank and dtype, which keeps kernels small.

#include <array>
#include <initializer_list>

#include "formats/values/array.h"

namespace tracescope::inline engine {

/// Where a box's elements lie in a buffer: the first one's index, and the distance between neighbours on each axis.
struct View {
  int64_t offset = 0;
  Dims strides;
};

/// The whole of a row-major array.
View dense_view(const Dims& dims);
/// An array of shape `dims` seen as one of rank `rank`, repeating along the axes where it has size 1 or is absent.
View broadcast_view(const Dims& dims, size_t rank);

/// Visits a box in row-major order as runs of evenly spaced elements, in up to four buffers at once:
///
///   for (Runs run(dims, {a, b}); run; run.next()) use(run.offset(0), run.stride(0), run.length());
class Runs {
 public:
  Runs(const Dims& dims, std::initializer_list<View> views);

  explicit operator bool() const { return !done_; }
  void next();
  int64_t length() const { return axes_.front().size; }
  int64_t offset(size_t view) const { return offsets_[view]; }
  int64_t stride(size_t view) const { return axes_.front().strides[view]; }

 private:
  using PerView = std::array<int64_t, 4>;
  struct Axis {
    int64_t size = 1;
    int64_t index = 0;
    PerView strides{};
  };

  std::vector<Axis> axes_;  ///< Innermost first, with neighbours merged where possible.
  PerView offsets_{};
  bool done_ = false;
};

/// The arrays have one dtype, which may be any element type.
void copy_run(Array& to, int64_t to_offset, const Array& from, int64_t from_offset, int64_t count);
void copy_box(Array& to, const View& to_view, const Array& from, const View& from_view, const Dims& dims);
Array extract_box(const Array& from, const View& view, const Dims& dims);
/// Elements of its own, which may be written.
Array copied(const Array& from);
Array filled_with(const Array& scalar, const Dims& dims);
Array transposed(const Array& from, const Dims& permutation);

}  // namespace tracescope::inline engine
