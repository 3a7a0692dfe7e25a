#include "engine/kernels/matrix_product.h"

#include <Eigen/Core>

#include "engine/kernels/gemm.h"
#include "engine/kernels/rules.h"

namespace tracescope::inline engine {
namespace {

// Copying costs far less than the product, and spares three more instantiations of it per dtype.
Array with_last_axes_swapped(const Array& array) {
  Dims permutation(array.rank());
  for (int axis = 0; axis < array.rank(); ++axis) permutation[axis] = axis;
  std::swap(permutation[array.rank() - 1], permutation[array.rank() - 2]);
  return transposed(array, permutation);
}

template <typename T>
void add_plain_product(const T* a, const T* b, T* result, ProductSizes sizes) {
  if constexpr (std::is_floating_point_v<T>) {
    using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    Eigen::Map<Matrix>(result, sizes.rows, sizes.columns).noalias() +=
        Eigen::Map<const Matrix>(a, sizes.rows, sizes.depth) * Eigen::Map<const Matrix>(b, sizes.depth, sizes.columns);
  } else {
    for (int64_t row = 0; row < sizes.rows; ++row, result += sizes.columns) {
      for (int64_t inner = 0; inner < sizes.depth; ++inner) {
        const Wrapping<T> factor = a[row * sizes.depth + inner];
        for (int64_t column = 0; column < sizes.columns; ++column) {
          result[column] = static_cast<T>(result[column] + factor * b[inner * sizes.columns + column]);
        }
      }
    }
  }
}

}  // namespace

template <typename T>
void add_product(const T* a, const T* b, T* result, ProductSizes sizes) {
  if constexpr (std::is_same_v<T, float>) {
    constexpr int64_t kSmallestWideProduct = 4096;
    if (sizes.rows * sizes.depth * sizes.columns >= kSmallestWideProduct && add_gemm(a, b, result, sizes)) return;
  }
  // Eigen rearranges all of `b` for each product, which a task of fewer rows would not repay.
  constexpr int64_t kFewestRows = 64;
  constexpr int64_t kProductsPerTask = 1 << 22;
  parallel_for(sizes.rows, std::max(kFewestRows, kProductsPerTask / (sizes.depth * sizes.columns + 1)),
               [&](int64_t begin, int64_t end) {
                 add_plain_product(a + begin * sizes.depth, b, result + begin * sizes.columns,
                                   {end - begin, sizes.depth, sizes.columns});
               });
}

template void add_product(const float*, const float*, float*, ProductSizes);
template void add_product(const double*, const double*, double*, ProductSizes);

void multiply_matrices(const Array& a, const Array& b, bool transpose_a, bool transpose_b, Array& result) {
  require(a.dtype() == result.dtype() && b.dtype() == result.dtype(),
          "the factors and the product must have one dtype");
  if (result.size() == 0) return;
  const Array left = transpose_a ? with_last_axes_swapped(a) : a;
  const Array right = transpose_b ? with_last_axes_swapped(b) : b;
  const ProductSizes sizes{left.shape().dim(-2), left.shape().dim(-1), right.shape().dim(-1)};
  const Dims batch = dims_between(result.dims(), 0, result.rank() - 2);
  const auto batch_view = [&](const Array& array) {
    return broadcast_view(dims_between(array.dims(), 0, array.rank() - 2), batch.size());
  };
  visit_number_type(result.dtype(), [&]<typename T>() {
    T* out = result.elements<T>().data();
    for (Runs run(batch, {batch_view(left), batch_view(right)}); run; run.next()) {
      for (int64_t index = 0; index < run.length(); ++index, out += sizes.rows * sizes.columns) {
        add_product(left.elements<T>().data() + (run.offset(0) + index * run.stride(0)) * sizes.rows * sizes.depth,
                    right.elements<T>().data() + (run.offset(1) + index * run.stride(1)) * sizes.depth * sizes.columns,
                    out, sizes);
      }
    }
  });
}

}  // namespace tracescope::inline engine
