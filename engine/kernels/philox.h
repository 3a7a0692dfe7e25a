#pragma once

#include <array>
#include <cstdint>
#include <random>

#include "engine/core/op_registry.h"

namespace tracescope::inline engine {

/// Philox 4x32-10 (Salmon and others, 2011): a counter-based generator, so any place in its stream is reached at once.
class Philox {
 public:
  /// `block` counts groups of four outputs.
  Philox(uint64_t key, uint64_t stream, uint64_t block) : key_(key), stream_(stream), block_(block) {}

  /// The stream of a stateless op's two seeds. They are scrambled, so that neighbours give unrelated streams.
  static Philox from_seeds(const Array& seeds);

  /// The stream and the block are the halves of one counter, so the block carries into the stream.
  Philox skipped(uint64_t blocks) const {
    return {key_, stream_ + (block_ + blocks < blocks ? 1 : 0), block_ + blocks};
  }
  uint64_t key() const { return key_; }
  /// As TensorFlow stores it: the block, then the stream.
  Dims counter() const { return {static_cast<int64_t>(block_), static_cast<int64_t>(stream_)}; }

  uint32_t next();
  uint64_t next_64_bits();
  /// In [0, 1), with this many random bits, of at most 23.
  float next_float(int bits = 23);
  double next_double();

 private:
  uint64_t key_;
  uint64_t stream_;
  uint64_t block_;
  std::array<uint32_t, 4> outputs_{};
  size_t used_ = 4;
};

/// Each run of a random op reserves this many blocks per element, whether it uses them or not.
inline constexpr uint64_t kPhiloxBlocksPerElement = 256;
/// TensorFlow's number for this generator, in the input `alg`.
inline constexpr int32_t kPhiloxAlgorithm = 1;

/// Throws EngineError unless an input `alg` names Philox or leaves the choice open.
void require_philox(int64_t algorithm);

/// The random ops that keep their place in a stream, which the attributes `seed` and `seed2` choose.
enum class RandomOp { kUniform, kUniformInt, kNormal, kTruncatedNormal, kMultinomial, kShuffle };
/// The stream for one run of such an op. The next run starts `blocks` later. That place is kept in the Runtime.
Philox reserve_stream(const KernelContext& context, RandomOp op, uint64_t blocks);

/// For stateless ops whose inputs 1 to 3 are a key, a counter and an algorithm. Both throw EngineError.
void check_key_and_counter(const ShapeContext& context);
Philox keyed_stream(const KernelContext& context);

/// The numbers that Python's `random.Random(seed).randint(0, 2**31 - 1)` gives, from which TensorFlow seeds its
/// eager ops.
class PythonRandom {
 public:
  explicit PythonRandom(int64_t seed);
  int64_t next_seed();

 private:
  std::mt19937 twister_;
};

}  // namespace tracescope::inline engine
