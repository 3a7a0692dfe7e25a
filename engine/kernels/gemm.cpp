#include "engine/kernels/gemm.h"

#if defined(__x86_64__)

#include <array>
#include <cstring>

#include "engine/kernels/parallel.h"

namespace tracescope::inline engine {
namespace {

// A tile of the result fills three quarters of the vector registers. A block's share of `b` stays in the second cache.
constexpr int kTileRows = 6;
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
};

/// Takes on the instructions of the function that it is inlined into.
template <typename Set, int kRows>
[[gnu::always_inline]] inline void add_any_tile(Tile tile) {
  using Vector = typename Set::Vector;
  constexpr int64_t kLanes = sizeof(Vector) / sizeof(float);
  constexpr int kVectors = Set::kTileColumns / kLanes;
  std::array<Vector, size_t{kRows} * kVectors> sums{};
  const float* panel = tile.panel;
  for (int64_t inner = 0; inner < tile.depth; ++inner, panel += Set::kTileColumns) {
#pragma GCC unroll 24
    for (int index = 0; index < kRows * kVectors; ++index) {
      Vector factors;
      std::memcpy(&factors, panel + index % kVectors * kLanes, sizeof(factors));
      sums[index] += tile.a[index / kVectors * tile.a_stride + inner] * factors;
    }
  }
#pragma GCC unroll 24
  for (int index = 0; index < kRows * kVectors; ++index) {
    float* const target = tile.result + index / kVectors * tile.result_stride + index % kVectors * kLanes;
    Vector sum;
    std::memcpy(&sum, target, sizeof(sum));
    sum += sums[index];
    std::memcpy(target, &sum, sizeof(sum));
  }
}

struct Avx2 {
  using Vector [[gnu::vector_size(32)]] = float;
  static constexpr int64_t kTileColumns = 16;

  template <int kRows>
  [[gnu::target("avx2,fma")]] static void add_tile(const Tile& tile) {
    add_any_tile<Avx2, kRows>(tile);
  }
};

struct Avx512 {
  using Vector [[gnu::vector_size(64)]] = float;
  static constexpr int64_t kTileColumns = 64;

  template <int kRows>
  [[gnu::target("avx512f")]] static void add_tile(const Tile& tile) {
    add_any_tile<Avx512, kRows>(tile);
  }
};

/// Copies a block of `b` so that each tile's columns lie together, padded with zeros.
template <int64_t kTileColumns>
void pack(const float* b, int64_t stride, int64_t depth, int64_t columns, Panels& panels) {
  constexpr int64_t kRowsAhead = 12;
  constexpr int64_t kCacheLine = 16;
  for (int64_t inner = 0; inner < depth; ++inner, b += stride) {
    for (int64_t column = 0; column < columns && inner + kRowsAhead < depth; column += kCacheLine)
      __builtin_prefetch(b + kRowsAhead * stride + column);
    for (int64_t column = 0; column < columns; column += kTileColumns) {
      float* const target = &panels[column * depth + inner * kTileColumns];
      if (column + kTileColumns <= columns) {
        std::memcpy(target, b + column, kTileColumns * sizeof(float));
      } else {
        std::fill(std::copy(b + column, b + columns, target), target + kTileColumns, 0.0F);
      }
    }
  }
}

/// A tile that overhangs the result's last column is added up aside.
template <typename Set>
void add_clipped_tile(Tile tile, int64_t rows, int64_t columns) {
  constexpr std::array kTiles = {Set::template add_tile<1>, Set::template add_tile<2>, Set::template add_tile<3>,
                                 Set::template add_tile<4>, Set::template add_tile<5>, Set::template add_tile<6>};
  if (columns == Set::kTileColumns) return kTiles[rows - 1](tile);
  std::array<float, kTileRows * Set::kTileColumns> aside{};
  kTiles[rows - 1]({tile.a, tile.a_stride, tile.panel, tile.depth, aside.data(), Set::kTileColumns});
  for (int64_t row = 0; row < rows; ++row, tile.result += tile.result_stride)
    for (int64_t column = 0; column < columns; ++column) tile.result[column] += aside[row * Set::kTileColumns + column];
}

/// The pointers are to the corners of one block of matrices whose sizes are `whole`.
template <typename Set>
void add_block(const float* a, const float* b, float* result, ProductSizes whole, int64_t rows, int64_t columns) {
  alignas(64) Panels panels;
  for (int64_t start = 0; start < whole.depth; start += kBlockDepth) {
    const int64_t depth = std::min(kBlockDepth, whole.depth - start);
    pack<Set::kTileColumns>(b + start * whole.columns, whole.columns, depth, columns, panels);
    for (int64_t row = 0; row < rows; row += kTileRows) {
      for (int64_t column = 0; column < columns; column += Set::kTileColumns) {
        float* const corner = result + row * whole.columns + column;
        add_clipped_tile<Set>(
            {a + row * whole.depth + start, whole.depth, &panels[column * depth], depth, corner, whole.columns},
            std::min<int64_t>(kTileRows, rows - row), std::min(Set::kTileColumns, columns - column));
      }
    }
  }
}

}  // namespace

bool add_gemm(const float* a, const float* b, float* result, ProductSizes sizes) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return false;
  const bool has_avx512 = __builtin_cpu_supports("avx512f");
  const int64_t across = (sizes.columns + kBlockColumns - 1) / kBlockColumns;
  const int64_t down = (sizes.rows + kBlockRows - 1) / kBlockRows;
  const int64_t block_cost = std::min(sizes.rows, kBlockRows) * std::min(sizes.columns, kBlockColumns) * sizes.depth;
  parallel_for(across * down, kProductsPerTask / (block_cost + 1), [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      const int64_t row = block / across * kBlockRows;
      const int64_t column = block % across * kBlockColumns;
      const int64_t columns = std::min(kBlockColumns, sizes.columns - column);
      // A wide tile that is half padding gains nothing. Both add in the same order, so the sums are the same.
      const auto add = has_avx512 && columns > Avx512::kTileColumns / 2 ? add_block<Avx512> : add_block<Avx2>;
      add(a + row * sizes.depth, b + column, result + row * sizes.columns + column, sizes,
          std::min(kBlockRows, sizes.rows - row), columns);
    }
  });
  return true;
}

}  // namespace tracescope::inline engine

#else

bool tracescope::add_gemm(const float*, const float*, float*, ProductSizes) { return false; }

#endif
