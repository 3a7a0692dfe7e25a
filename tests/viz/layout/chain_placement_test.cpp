#include "viz/layout/chain_placement.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace tracescope {
namespace {

TEST_CASE("a chain stands in one column, with straight lanes that overlap nothing") {
  std::mt19937 random(9);
  for (int round = 0; round < 200; ++round) {
    constexpr int32_t kRows = 12;
    PlacementJob job;
    for (int32_t row = 0; row < kRows; ++row) job.nodes.push_back({row, static_cast<int32_t>(40 + random() % 99)});
    for (size_t lanes = random() % 9; lanes > 0; --lanes) {
      const auto top = static_cast<int32_t>(random() % kRows);
      const auto bottom = static_cast<int32_t>(top + random() % (kRows - top));
      for (int32_t row = top; row <= bottom; ++row) {
        const auto node = static_cast<int32_t>(job.nodes.size());
        job.nodes.push_back({row, kLaneWidth});
        if (row > top) job.edges.push_back({node - 1, node});
      }
    }
    const Placement placement = chain_placement(job).value();
    REQUIRE(is_valid_placement(job, placement));
    REQUIRE(std::count(placement.begin(), placement.begin() + kRows, 0) == kRows);
    for (const PlacementJob::Edge& edge : job.edges) REQUIRE(placement[edge.from] == placement[edge.to]);
    job.nodes.push_back({3, 50});
    REQUIRE(!chain_placement(job));
  }
}

}  // namespace
}  // namespace tracescope
