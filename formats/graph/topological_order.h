#pragma once

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace tracescope::inline formats {

/// `starts` and all that they read, each after its producers but for the edges that close a cycle. Ids are below
/// `size`. `inputs_of(id)` gives a span, and `producer_of(input)` an id, or a negative number to leave the edge out.
template <typename Starts, typename InputsOf, typename ProducerOf>
std::vector<int32_t> topological_order(int32_t size, const Starts& starts, InputsOf inputs_of, ProducerOf producer_of) {
  std::vector<int32_t> order;
  std::vector<bool> is_seen(size);
  std::vector<std::pair<int32_t, size_t>> path;
  const auto reach = [&](int32_t id) {
    if (id < 0 || is_seen[id]) return;
    is_seen[id] = true;
    path.emplace_back(id, 0);
  };
  for (const int32_t start : starts) {
    for (reach(start); !path.empty();) {
      const auto inputs = inputs_of(path.back().first);
      if (path.back().second < inputs.size()) {
        reach(producer_of(inputs[path.back().second++]));
      } else {
        order.push_back(path.back().first);
        path.pop_back();
      }
    }
  }
  return order;
}

/// The same, for all ids.
template <typename InputsOf, typename ProducerOf>
std::vector<int32_t> topological_order(int32_t size, InputsOf inputs_of, ProducerOf producer_of) {
  std::vector<int32_t> all(size);
  std::iota(all.begin(), all.end(), 0);
  return topological_order(size, all, inputs_of, producer_of);
}

}  // namespace tracescope::inline formats
