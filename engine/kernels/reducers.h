#pragma once

// The ways to combine many numbers into one. `T` is a declared type.

#include <concepts>

#include "engine/kernels/declared_types.h"

namespace tracescope::reducers {

struct Sum {
  template <typename T>
  static T start() {
    return T(0);
  }
  template <typename T>
  static T combine(T total, T x) {
    return static_cast<T>(Wrapping<T>(total) + Wrapping<T>(x));
  }
};

struct Mean : Sum {};

struct Product {
  template <typename T>
  static T start() {
    return T(1);
  }
  template <typename T>
  static T combine(T total, T x) {
    return static_cast<T>(Wrapping<T>(total) * Wrapping<T>(x));
  }
};

/// A NaN wins.
template <bool kLargest>
struct Extreme {
  /// The finite number that every other one beats.
  template <typename T>
  static T worst() {
    return kLargest ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
  }
  template <typename T>
  static bool beats(T x, T y) {
    return kLargest ? x > y : x < y;
  }
  template <typename T>
  static T start() {
    return std::is_integral_v<T> ? worst<T>() : T((kLargest ? -1 : 1) * std::numeric_limits<Held<T>>::infinity());
  }
  template <typename T>
  static T combine(T total, T x) {
    return beats(x, total) || std::isnan(as_held(x)) ? flushed(x) : total;
  }
};
using Max = Extreme<true>;
using Min = Extreme<false>;

/// One result in the making.
template <typename Reducer, typename T>
class Total {
 public:
  void add(T x) { value_ = Reducer::combine(value_, x); }
  T value() const { return value_; }

 private:
  T value_ = Reducer::template start<T>();
};

/// Short floats are added in double, so that the sum does not drift with its length. They are scaled by a power of
/// two, so that the double overflows just when a sum in their own type would, as TensorFlow's does.
template <std::derived_from<Sum> Reducer, typename T>
requires std::is_same_v < Held<T>,
float > class Total<Reducer, T> {
 public:
  void add(T x) { scaled_ += as_held(x) * kScale; }
  T value() const { return T(static_cast<float>(scaled_ / kScale)); }

 private:
  /// The largest power of two that a double holds, over the largest that a `T` holds.
  static constexpr double kScale = 0x1p1023 / (std::is_same_v<T, Eigen::half> ? 0x1p15 : 0x1p127);

  double scaled_ = 0;
};

/// A float sum is divided by a float of its own type, so the mean of more than 65,504 halves is 0 or NaN.
template <typename T>
T mean_of(T sum, int64_t count) {
  if constexpr (std::is_integral_v<T>) {
    using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    return count == 0 ? sum : static_cast<T>(static_cast<Wide>(sum) / static_cast<Wide>(count));
  } else {
    return sum / T(static_cast<Held<T>>(count));
  }
}

}  // namespace tracescope::reducers
