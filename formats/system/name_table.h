#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace tracescope::inline formats {

/// Numbers by name, for tables so large that std::unordered_map's cache misses are most of the work. The names must
/// outlive it. Not thread-safe while it grows.
class NameTable {
 public:
  bool empty() const { return entries_.empty(); }

  std::optional<int32_t> find(std::string_view name) const {
    const Slot slot = slots_[slot_of(name, hash_of(name))];
    return slot.entry < 0 ? std::nullopt : std::optional(entries_[slot.entry].second);
  }

  /// Gives the name's number, and whether the name is new and so has got `number`.
  std::pair<int32_t, bool> try_add(std::string_view name, int32_t number) {
    const uint32_t hash = hash_of(name);
    Slot& slot = slots_[slot_of(name, hash)];
    if (slot.entry >= 0) return {entries_[slot.entry].second, false};
    slot = {hash, static_cast<int32_t>(entries_.size())};
    entries_.emplace_back(name, number);
    if (2 * entries_.size() > slots_.size()) grow();
    return {number, true};
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t entry = -1;
  };

  static uint32_t hash_of(std::string_view name) { return static_cast<uint32_t>(std::hash<std::string_view>()(name)); }

  size_t slot_of(std::string_view name, uint32_t hash) const {
    size_t index = hash & (slots_.size() - 1);
    while (slots_[index].entry >= 0 && (slots_[index].hash != hash || entries_[slots_[index].entry].first != name))
      index = (index + 1) & (slots_.size() - 1);
    return index;
  }

  void grow() {
    std::vector<Slot> larger(2 * slots_.size());
    for (const Slot slot : slots_) {
      if (slot.entry < 0) continue;
      size_t index = slot.hash & (larger.size() - 1);
      while (larger[index].entry >= 0) index = (index + 1) & (larger.size() - 1);
      larger[index] = slot;
    }
    slots_ = std::move(larger);
  }

  std::vector<Slot> slots_ = std::vector<Slot>(8);  ///< A power of two of them, at most half in use.
  std::vector<std::pair<std::string_view, int32_t>> entries_;
};

}  // namespace tracescope::inline formats
