#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace tracescope::inline engine {

#if defined(__x86_64__)
template <typename Loop>
[[gnu::target("avx2"), gnu::flatten]] void run_with_avx2(const Loop& loop) {
  loop();
}
#endif

/// Calls `loop`, which for float is also compiled for AVX2. That has no fused multiply-add, so the results are the same
/// on every processor.
template <typename T, typename Loop>
void vectorised(const Loop& loop) {
#if defined(__x86_64__)
  if constexpr (std::is_same_v<T, float>) {
    if (__builtin_cpu_supports("avx2")) return run_with_avx2(loop);
  }
#endif
  loop();
}

/// As std::exp to within two units in the last place, in a form that the compiler can vectorise.
inline float branchless_exp(float x) {
  // Adding this leaves the nearest whole number in the lowest bits.
  constexpr float kRounder = 0x1.8p23F;
  x = x > 89 ? 89 : (x < -104 ? -104 : x);
  const float shifted = x * 1.44269504F + kRounder;
  const float whole = shifted - kRounder;
  // The logarithm of two in two parts, of which the first multiplies exactly.
  const float rest = x - whole * 0.693145751953125F - whole * 1.42860677e-6F;
  const float high = 1 / 24.0F + rest * (1 / 120.0F + rest * (1 / 720.0F + rest * (1 / 5040.0F)));
  const float series = 1 + (rest + rest * rest * (0.5F + rest * (1 / 6.0F + rest * high)));
  // Two factors, since two to that power may itself be out of range.
  const uint32_t biased = std::bit_cast<uint32_t>(shifted) - std::bit_cast<uint32_t>(kRounder) + 2 * 127;
  return series * std::bit_cast<float>(biased / 2 << 23) * std::bit_cast<float>((biased - biased / 2) << 23);
}

}  // namespace tracescope::inline engine
