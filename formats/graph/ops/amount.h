#pragma once

#include <cstdint>
#include <string>

namespace tracescope::inline formats {

/// Why a figure is unknown.
enum class Gap : uint8_t { kNothing, kSize, kTripCount, kClosedCall, kNoRule, kTooLarge };

/// A count, and what it rests on. Arithmetic with an unknown one gives an unknown one.
struct Amount {
  int64_t value = 0;  ///< 0 if unknown.
  Gap gap = Gap::kNothing;
  bool assumes_batch = false;  ///< It holds at a batch of 1.

  /// A negative size is unknown, and the largest one stands for any that overflowed.
  static Amount of_size(int64_t size);

  bool is_known() const { return gap == Gap::kNothing; }
  bool is_zero() const { return is_known() && value == 0; }
  Amount& operator+=(const Amount& other);
  Amount operator*(const Amount& other) const;
};

/// "864", "25.6 k" or "3.86 G", and "?" if unknown.
std::string short_count(const Amount& amount);
/// "864 B" or "25.6 kB", and "?" if unknown.
std::string short_bytes(const Amount& amount);

}  // namespace tracescope::inline formats
