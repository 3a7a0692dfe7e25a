#include "engine/kernels/philox.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "engine/core/runtime.h"
#include "engine/kernels/rules.h"

namespace tracescope::inline engine {
namespace {

constexpr uint32_t low_half(uint64_t value) { return static_cast<uint32_t>(value); }
constexpr uint32_t high_half(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

/// Seeds a Mersenne Twister from an array of words, as its authors specify and Python does.
struct ArraySeed {
  using result_type = uint32_t;

  template <typename Iterator>
  void generate(Iterator state, Iterator end) const {
    const auto size = static_cast<uint32_t>(end - state);
    const auto mixed = [&](uint32_t index) { return state[index - 1] ^ (state[index - 1] >> 30); };
    state[0] = 19650218;
    for (uint32_t index = 1; index < size; ++index) state[index] = 1812433253U * mixed(index) + index;

    uint32_t index = 1;
    const auto store = [&](uint32_t word) {
      state[index] = word;
      if (++index < size) return;
      state[0] = word;
      index = 1;
    };
    for (uint32_t round = 0; round < size; ++round) {
      const auto position = static_cast<uint32_t>(round % words.size());
      store((state[index] ^ (mixed(index) * 1664525U)) + words[position] + position);
    }
    for (uint32_t round = 1; round < size; ++round) store((state[index] ^ (mixed(index) * 1566083941U)) - index);
    state[0] = 0x80000000U;
  }

  std::vector<uint32_t> words;
};

}  // namespace

uint32_t Philox::next() {
  if (used_ == outputs_.size()) {
    outputs_ = {low_half(block_), high_half(block_), low_half(stream_), high_half(stream_)};
    std::array key = {low_half(key_), high_half(key_)};
    for (int round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xd2511f53} * outputs_[0];
      const uint64_t second = uint64_t{0xcd9e8d57} * outputs_[2];
      outputs_ = {high_half(second) ^ outputs_[1] ^ key[0], low_half(second), high_half(first) ^ outputs_[3] ^ key[1],
                  low_half(first)};
      key = {key[0] + 0x9e3779b9, key[1] + 0xbb67ae85};
    }
    if (++block_ == 0) ++stream_;
    used_ = 0;
  }
  return outputs_[used_++];
}

uint64_t Philox::next_64_bits() {
  const uint64_t low = next();
  return low | uint64_t{next()} << 32;
}

// Both put random mantissa bits under the exponent of 1.0, and subtract one.
float Philox::next_float(int bits) {
  return std::bit_cast<float>(0x3f800000U | (next() << (23 - bits) & 0x7fffffU)) - 1;
}

double Philox::next_double() {
  const uint64_t high = next() & 0xfffffU;
  return std::bit_cast<double>(uint64_t{0x3ff} << 52 | high << 32 | next()) - 1;
}

Philox Philox::from_seeds(const Array& seeds) {
  const Dims words = seeds.to_integers();
  Philox scrambler(0x02461e293ec8f720, words[1], words[0]);
  const uint64_t key = scrambler.next_64_bits();
  return {key, scrambler.next_64_bits(), 0};
}

void require_philox(int64_t algorithm) {
  constexpr int64_t kThreefry = 2;
  constexpr int64_t kAnyAlgorithm = 3;
  if (algorithm == kThreefry) fail(ErrorKind::kUnsupported, "the ThreeFry generator");
  require(algorithm == kPhiloxAlgorithm || algorithm == kAnyAlgorithm, "'alg' cannot be {}", algorithm);
}

Philox reserve_stream(const KernelContext& context, RandomOp op, uint64_t blocks) {
  const int64_t seed = context.attrs.get<int64_t>("seed");
  const int64_t seed2 = context.attrs.get<int64_t>("seed2");
  if (seed == 0 && seed2 == 0) {
    if (context.runtime.replay_seed) return {*context.runtime.replay_seed, context.runtime.unseeded_draws++, 0};
    thread_local std::mt19937_64 entropy{std::random_device()()};
    return {entropy(), entropy(), 0};
  }
  // Eager ops of one kind, dtype and seeds share their state. In a graph, each node has its own.
  const auto* declared = context.attrs.find_as<DType>("dtype");
  const DType dtype = declared != nullptr ? *declared : context.outputs[0].type.dtype;
  const uint64_t owner =
      context.node_id != 0 ? context.node_id : ~(static_cast<uint64_t>(op) * 256 + static_cast<uint64_t>(dtype));
  uint64_t& position = context.runtime.random_positions[{owner, seed, seed2}];
  return {static_cast<uint64_t>(seed), static_cast<uint64_t>(seed2), std::exchange(position, position + blocks)};
}

void check_key_and_counter(const ShapeContext& context) {
  merge_shapes(context.shape(1), {1});
  const int64_t counter_size = context.with_rank(2, 1).dim(0);
  context.with_rank(3, 0);
  if (const auto algorithm = context.integer(3); algorithm && context.is_running()) {
    require_philox(*algorithm);
    require(counter_size >= 2, "the counter is too short");
  }
}

Philox keyed_stream(const KernelContext& context) {
  const Dims counter = context.inputs[2].to_integers();
  return {static_cast<uint64_t>(scalar_input(context, 1)), static_cast<uint64_t>(counter[1]),
          static_cast<uint64_t>(counter[0])};
}

PythonRandom::PythonRandom(int64_t seed) {
  const uint64_t magnitude = seed < 0 ? 0 - static_cast<uint64_t>(seed) : seed;
  ArraySeed sequence{{low_half(magnitude)}};
  if (high_half(magnitude) != 0) sequence.words.push_back(high_half(magnitude));
  twister_.seed(sequence);
}

int64_t PythonRandom::next_seed() {
  // Python draws 32 bits and rejects what is out of range.
  for (;;) {
    if (const auto draw = static_cast<int64_t>(twister_()); draw < int64_t{1} << 31) return draw;
  }
}

}  // namespace tracescope::inline engine
