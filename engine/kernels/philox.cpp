#include "engine/kernels/philox.h"

#include <algorithm>
#include <vector>

namespace tracescope {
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
    ++block_;
    used_ = 0;
  }
  return outputs_[used_++];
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

}  // namespace tracescope
