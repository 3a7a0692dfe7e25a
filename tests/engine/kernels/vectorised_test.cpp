#include "engine/kernels/vectorised.h"

#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <random>

namespace tracescope {
namespace {

TEST_CASE("the branchless exponential is the standard one, also at the edges") {
  constexpr float kInfinite = std::numeric_limits<float>::infinity();
  std::mt19937 random(8);
  std::uniform_real_distribution<float> any(-87, 88.7F);
  double worst = 0;
  for (int round = 0; round < 200'000; ++round) {
    const float x = any(random) / (round % 2 == 0 ? 1.0F : 64.0F);
    worst = std::max(worst, std::abs(branchless_exp(x) / std::exp(static_cast<double>(x)) - 1));
  }
  CHECK(worst < 2 * std::numeric_limits<float>::epsilon());
  CHECK(branchless_exp(0) == 1);
  for (const float x : {88.73F, 1e30F, kInfinite}) CHECK(branchless_exp(x) == kInfinite);
  for (const float x : {-104.0F, -1e30F, -kInfinite}) CHECK(branchless_exp(x) == 0);
  CHECK(std::isnan(branchless_exp(std::numeric_limits<float>::quiet_NaN())));
}

}  // namespace
}  // namespace tracescope
