#include "engine/kernels/text/string_hashes.h"

#include <array>
#include <bit>
#include <utility>

namespace tracescope::inline engine {
namespace {

using std::rotl;
using std::rotr;

constexpr uint64_t kFarm0 = 0xc3a5c85c97cb3127;
constexpr uint64_t kFarm1 = 0xb492b66fbe98f273;
constexpr uint64_t kFarm2 = 0x9ae16a3b2f90404f;
constexpr uint64_t kMurmurFactor = 0xc6a4a7935bd1e995;

/// The little-endian number in up to `count` bytes from `offset` on.
uint64_t word_at(std::string_view bytes, size_t offset, size_t count = 8) {
  uint64_t word = 0;
  for (int shift = 0; const char byte : bytes.substr(offset, count)) {
    word |= uint64_t{static_cast<uint8_t>(byte)} << shift;
    shift += 8;
  }
  return word;
}

uint64_t fold_high_bits(uint64_t word) { return word ^ (word >> 47); }

uint64_t farm_mix(uint64_t first, uint64_t second, uint64_t factor) {
  return fold_high_bits((second ^ fold_high_bits((first ^ second) * factor)) * factor) * factor;
}

uint64_t farm_up_to_16(std::string_view bytes) {
  const uint64_t size = bytes.size();
  const uint64_t factor = kFarm2 + 2 * size;
  if (size == 0) return kFarm2;
  if (size < 4) {
    const uint64_t front = word_at(bytes, 0, 1) + (word_at(bytes, size / 2, 1) << 8);
    const uint64_t back = size + (word_at(bytes, size - 1, 1) << 2);
    return fold_high_bits((front * kFarm2) ^ (back * kFarm0)) * kFarm2;
  }
  if (size < 8) return farm_mix(size + (word_at(bytes, 0, 4) << 3), word_at(bytes, size - 4, 4), factor);
  const uint64_t front = word_at(bytes, 0) + kFarm2;
  const uint64_t back = word_at(bytes, size - 8);
  return farm_mix(rotr(back, 37) * factor + front, (rotr(front, 25) + back) * factor, factor);
}

uint64_t farm_up_to_64(std::string_view bytes) {
  const uint64_t size = bytes.size();
  const uint64_t factor = kFarm2 + 2 * size;
  const uint64_t first = word_at(bytes, 0) * (size <= 32 ? kFarm1 : kFarm2);
  const uint64_t second = word_at(bytes, 8);
  const uint64_t last = word_at(bytes, size - 8) * factor;
  const uint64_t ends = rotr(first + second, 43) + rotr(last, 30) + word_at(bytes, size - 16) * kFarm2;
  const uint64_t outer = farm_mix(ends, first + rotr(second + kFarm2, 18) + last, factor);
  if (size <= 32) return outer;
  const uint64_t third = word_at(bytes, 16) * factor;
  const uint64_t fourth = word_at(bytes, 24);
  const uint64_t inner = (ends + word_at(bytes, size - 32)) * factor;
  return farm_mix(rotr(third + fourth, 43) + rotr(inner, 30) + (outer + word_at(bytes, size - 24)) * factor,
                  third + rotr(fourth + first, 18) + inner, factor);
}

/// What is carried from one block of 64 bytes to the next. The letters are those of the algorithm.
struct FarmState {
  using Pair = std::array<uint64_t, 2>;

  static Pair half_block(std::string_view bytes, uint64_t seed, uint64_t other_seed) {
    const uint64_t start = seed + word_at(bytes, 0);
    const uint64_t sum = start + word_at(bytes, 8) + word_at(bytes, 16);
    const uint64_t last = word_at(bytes, 24);
    return {sum + last, rotr(other_seed + start + last, 21) + rotr(sum, 44) + start};
  }

  void absorb(std::string_view block, uint64_t factor, uint64_t weight) {
    x = (rotr(x + y + v[0] + word_at(block, 8), 37) * factor) ^ (w[1] * weight);
    y = rotr(y + v[1] + word_at(block, 48), 42) * factor + v[0] * weight + word_at(block, 40);
    z = rotr(z + w[0], 33) * factor;
    v = half_block(block, v[1] * factor, x + w[0]);
    w = half_block(block.substr(32), z + w[1], y + word_at(block, 16));
    std::swap(x, z);
  }

  uint64_t x = 0, y = 0, z = 0;
  Pair v{}, w{};
};

uint64_t farm_over_64(std::string_view bytes) {
  constexpr uint64_t kSeed = 81;
  constexpr size_t kBlock = 64;
  FarmState state;
  state.x = kSeed * kFarm2 + word_at(bytes, 0);
  state.y = kSeed * kFarm1 + 113;
  state.z = fold_high_bits(state.y * kFarm2 + 113) * kFarm2;
  for (size_t offset = 0; offset + kBlock < bytes.size(); offset += kBlock)
    state.absorb(bytes.substr(offset), kFarm1, 1);
  const uint64_t factor = kFarm1 + 2 * (state.z & 0xff);
  state.w[0] += (bytes.size() - 1) % kBlock;
  state.v[0] += state.w[0];
  state.w[0] += state.v[0];
  state.absorb(bytes.substr(bytes.size() - kBlock), factor, 9);
  return farm_mix(farm_mix(state.v[0], state.w[0], factor) + fold_high_bits(state.y) * kFarm0 + state.z,
                  farm_mix(state.v[1], state.w[1], factor) + state.x, factor);
}

uint64_t murmur_step(uint64_t hash, uint64_t word) {
  return (hash ^ (fold_high_bits(word * kMurmurFactor) * kMurmurFactor)) * kMurmurFactor;
}

uint64_t murmur_finish(uint64_t hash) { return fold_high_bits(fold_high_bits(hash) * kMurmurFactor); }

void sip_rounds(std::array<uint64_t, 4>& state, int count) {
  const auto mix = [](uint64_t& sum, uint64_t& turned, int bits) {
    sum += turned;
    turned = rotl(turned, bits) ^ sum;
  };
  for (int round = 0; round < count; ++round) {
    mix(state[0], state[1], 13);
    mix(state[2], state[3], 16);
    state[0] = rotl(state[0], 32);
    mix(state[2], state[1], 17);
    mix(state[0], state[3], 21);
    state[2] = rotl(state[2], 32);
  }
}

}  // namespace

uint64_t farm_fingerprint(std::string_view bytes) {
  if (bytes.size() <= 16) return farm_up_to_16(bytes);
  return bytes.size() <= 64 ? farm_up_to_64(bytes) : farm_over_64(bytes);
}

uint64_t chained_fingerprint(uint64_t first, uint64_t second) {
  return murmur_finish(murmur_step(first ^ kMurmurFactor, second));
}

uint64_t murmur_hash(std::string_view bytes) {
  constexpr uint64_t kSeed = 0xdecafcaffe;
  uint64_t hash = kSeed ^ (bytes.size() * kMurmurFactor);
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) hash = murmur_step(hash, word_at(bytes, 0));
  if (!bytes.empty()) hash = (hash ^ word_at(bytes, 0)) * kMurmurFactor;
  return murmur_finish(hash);
}

uint64_t sip_hash(std::string_view bytes, uint64_t first_key, uint64_t second_key) {
  std::array<uint64_t, 4> state = {first_key ^ 0x736f6d6570736575, second_key ^ 0x646f72616e646f6d,
                                   first_key ^ 0x6c7967656e657261, second_key ^ 0x7465646279746573};
  for (size_t offset = 0; offset <= bytes.size(); offset += 8) {
    const bool is_last = offset + 8 > bytes.size();
    const uint64_t word = word_at(bytes, offset) | (is_last ? uint64_t{bytes.size()} << 56 : 0);
    state[3] ^= word;
    sip_rounds(state, 2);
    state[0] ^= word;
  }
  state[2] ^= 0xff;
  sip_rounds(state, 4);
  return state[0] ^ state[1] ^ state[2] ^ state[3];
}

}  // namespace tracescope::inline engine
