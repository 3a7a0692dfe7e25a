#include "engine/ops/wide_product.h"

#if defined(__x86_64__)

#include <immintrin.h>

#include <array>
#include <cstring>

#include "engine/ops/parallel.h"

namespace tracescope {
namespace {

// A tile of the result fills twelve of the sixteen vector registers. A block's share of `b` stays in the second cache.
constexpr int kTileRows = 6;
constexpr int64_t kTileColumns = 16;
constexpr int64_t kBlockRows = 204;
constexpr int64_t kBlockColumns = 64;
constexpr int64_t kBlockDepth = 384;
constexpr int64_t kProductsPerTask = 1 << 18;

using Panels = std::array<float, kBlockDepth * kBlockColumns>;

struct Tile {
  const float* a;
  int64_t a_stride;
  const float* panel;
  int64_t depth;
  float* result;
  int64_t result_stride;
  int64_t columns;
};

template <int kRows>
__attribute__((target("avx2,fma"))) void add_tile(const Tile& tile) {
  struct Sums {
    __m256 left;
    __m256 right;
  };
  std::array<Sums, kRows> sums{};
  const float* panel = tile.panel;
  for (int64_t inner = 0; inner < tile.depth; ++inner, panel += kTileColumns) {
    const __m256 left = _mm256_load_ps(panel);
    const __m256 right = _mm256_load_ps(panel + 8);
#pragma GCC unroll 6
    for (int row = 0; row < kRows; ++row) {
      const __m256 factor = _mm256_set1_ps(tile.a[row * tile.a_stride + inner]);
      sums[row] = {_mm256_fmadd_ps(factor, left, sums[row].left), _mm256_fmadd_ps(factor, right, sums[row].right)};
    }
  }
  const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
  const __m256i left_mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(tile.columns)), lanes);
  const __m256i right_mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(tile.columns) - 8), lanes);
#pragma GCC unroll 6
  for (int row = 0; row < kRows; ++row) {
    float* const out = tile.result + row * tile.result_stride;
    if (tile.columns == kTileColumns) {
      _mm256_storeu_ps(out, _mm256_loadu_ps(out) + sums[row].left);
      _mm256_storeu_ps(out + 8, _mm256_loadu_ps(out + 8) + sums[row].right);
    } else {
      _mm256_maskstore_ps(out, left_mask, _mm256_maskload_ps(out, left_mask) + sums[row].left);
      _mm256_maskstore_ps(out + 8, right_mask, _mm256_maskload_ps(out + 8, right_mask) + sums[row].right);
    }
  }
}

/// Copies a block of `b` so that each tile's columns lie together, padded with zeros.
void pack(const float* b, int64_t stride, int64_t depth, int64_t columns, Panels& panels) {
  constexpr int64_t kRowsAhead = 12;
  for (int64_t inner = 0; inner < depth; ++inner, b += stride) {
    for (int64_t column = 0; column < columns; column += kTileColumns) {
      float* const target = &panels[column * depth + inner * kTileColumns];
      if (inner + kRowsAhead < depth) __builtin_prefetch(b + kRowsAhead * stride + column);
      if (column + kTileColumns <= columns) {
        std::memcpy(target, b + column, kTileColumns * sizeof(float));
      } else {
        std::fill(std::copy(b + column, b + columns, target), target + kTileColumns, 0.0F);
      }
    }
  }
}

/// The pointers are to the corners of one block of matrices whose sizes are `whole`.
void add_block(const float* a, const float* b, float* result, ProductSizes whole, int64_t rows, int64_t columns) {
  constexpr std::array kTiles = {add_tile<1>, add_tile<2>, add_tile<3>, add_tile<4>, add_tile<5>, add_tile<6>};
  alignas(64) Panels panels;
  for (int64_t start = 0; start < whole.depth; start += kBlockDepth) {
    const int64_t depth = std::min(kBlockDepth, whole.depth - start);
    pack(b + start * whole.columns, whole.columns, depth, columns, panels);
    for (int64_t row = 0; row < rows; row += kTileRows) {
      for (int64_t column = 0; column < columns; column += kTileColumns) {
        float* const corner = result + row * whole.columns + column;
        kTiles[std::min<int64_t>(kTileRows, rows - row) - 1]({a + row * whole.depth + start, whole.depth,
                                                              &panels[column * depth], depth, corner, whole.columns,
                                                              std::min(kTileColumns, columns - column)});
      }
    }
  }
}

}  // namespace

bool add_wide_product(const float* a, const float* b, float* result, ProductSizes sizes) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return false;
  const int64_t across = (sizes.columns + kBlockColumns - 1) / kBlockColumns;
  const int64_t down = (sizes.rows + kBlockRows - 1) / kBlockRows;
  const int64_t block_cost = std::min(sizes.rows, kBlockRows) * std::min(sizes.columns, kBlockColumns) * sizes.depth;
  parallel_for(across * down, kProductsPerTask / (block_cost + 1), [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t row = block / across * kBlockRows;
      const int64_t column = block % across * kBlockColumns;
      add_block(a + row * sizes.depth, b + column, result + row * sizes.columns + column, sizes,
                std::min(kBlockRows, sizes.rows - row), std::min(kBlockColumns, sizes.columns - column));
    }
  });
  return true;
}

}  // namespace tracescope

#else

bool tracescope::add_wide_product(const float*, const float*, float*, ProductSizes) { return false; }

#endif
