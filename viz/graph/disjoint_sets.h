#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace tracescope::inline viz {

/// Finds the connected components of the numbers below a count.
class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  void join(int32_t first, int32_t second) {
    first = find(first);
    second = find(second);
    parents_[std::max(first, second)] = std::min(first, second);
  }

  /// The lowest number in the same set.
  int32_t find(int32_t member) {
    while (parents_[member] != member) {
      parents_[member] = parents_[parents_[member]];
      member = parents_[member];
    }
    return member;
  }

  /// Each in ascending order, and ordered by their lowest numbers.
  std::vector<std::vector<int32_t>> sets() {
    std::vector<std::vector<int32_t>> all;
    std::vector<size_t> index_of(parents_.size());
    for (int32_t member = 0; member < std::ssize(parents_); ++member) {
      if (find(member) == member) {
        index_of[member] = all.size();
        all.emplace_back();
      }
      all[index_of[find(member)]].push_back(member);
    }
    return all;
  }

 private:
  std::vector<int32_t> parents_;
};

}  // namespace tracescope::inline viz
