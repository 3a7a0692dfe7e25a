#pragma once

// TensorFlow leaves the gradient of a lookup as an IndexedSlices, in which a row that was looked up twice appears
// twice. Clipping and most optimizers treat each appearance by itself. Our gradients are dense, so a backward pass
// notes beside them which slices they are the sum of.

#include <unordered_map>
#include <vector>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

struct Slices {
  Tensor values;
  Tensor indices;  ///< The row of the gradient that each row of `values` is added to.
};

/// Collects the notes of this thread's backward passes for its lifetime. Without a log, nothing is noted.
class SliceLog {
 public:
  SliceLog();
  ~SliceLog();
  SliceLog(const SliceLog&) = delete;
  SliceLog& operator=(const SliceLog&) = delete;

  static void note(const Tensor& gradient, std::vector<Slices> slices);
  /// Returns nothing for a gradient that is absent, or that is dense in TensorFlow too.
  static std::vector<Slices> find(const Tensor& gradient);
  /// Adds partial gradients. The sum consists of slices only if every term does.
  static Tensor sum(const Tensors& terms);
  /// Says that `gradients` reach a rule that makes them dense.
  static void reach(const Tensors& gradients);

 private:
  SliceLog* outer_;
  std::unordered_map<uint64_t, std::vector<Slices>> by_gradient_;
};

}  // namespace tracescope::inline engine
