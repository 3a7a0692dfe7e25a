#pragma once

// Slow to compile: only for the files of element-wise ops.

#include <Eigen/Core>

#include "engine/kernels/rules.h"

namespace tracescope::inline engine {

template <typename T>
using Flat = Eigen::Array<T, Eigen::Dynamic, 1>;

/// `kFormula` maps an Eigen array to an expression, which Eigen vectorises.
template <auto kFormula>
Arrays eigen_kernel(const KernelContext& context) {
  Array result = context.allocate();
  visit_float_type(result.dtype(), [&]<typename T>() {
    const Eigen::Map<const Flat<T>> x(context.inputs[0].elements<T>().data(), result.size());
    Eigen::Map<Flat<T>>(result.elements<T>().data(), result.size()) = kFormula(x);
  });
  return {result};
}

}  // namespace tracescope::inline engine
