#pragma once

#include <array>
#include <cstdint>
#include <random>

namespace tracescope {

/// Philox 4x32-10 (Salmon and others, 2011): a counter-based generator, so any place in its stream is reached at once.
class Philox {
 public:
  /// `block` counts groups of four outputs.
  Philox(uint64_t key, uint64_t stream, uint64_t block) : key_(key), stream_(stream), block_(block) {}

  Philox skipped(uint64_t blocks) const { return {key_, stream_, block_ + blocks}; }
  uint32_t next();

 private:
  uint64_t key_;
  uint64_t stream_;
  uint64_t block_;
  std::array<uint32_t, 4> outputs_{};
  size_t used_ = 4;
};

/// The numbers that Python's `random.Random(seed).randint(0, 2**31 - 1)` gives, from which TensorFlow seeds its
/// eager ops.
class PythonRandom {
 public:
  explicit PythonRandom(int64_t seed);
  int64_t next_seed();

 private:
  std::mt19937 twister_;
};

}  // namespace tracescope
