#include "viz/figure/blocks.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "formats/graph/scope_names.h"
#include "formats/system/text.h"

namespace tracescope::inline viz {
namespace {

constexpr PartId kLongestPeriod = 300;
/// Up to this many parts, each has a box with its name.
constexpr size_t kLargestPlainDiagram = 24;
constexpr size_t kMostFollowers = 3;
constexpr PartId kSmallestNamedBlock = 3;

using Users = std::vector<std::vector<PartId>>;

/// Whether it is a small step that only goes on from the part before it.
bool is_follower(const std::vector<Part>& parts, const Users& users, PartId id) {
  const Part& part = parts[id];
  const bool is_small =
      part.kind == PartKind::kNormalization || part.kind == PartKind::kActivation || part.is_small_step;
  if (!is_small || part.sources.size() != 1) return false;
  const Part& leader = parts[part.sources[0]];
  return part.sources[0] < id && users[part.sources[0]].size() == 1 && leader.kind != PartKind::kTerminal &&
         leader.shape == part.shape;
}

bool ends_word(char letter) { return letter == '_' || letter == '/' || letter == '.'; }

/// Whether nobody chose its name, as with "max_pooling2d_1" or "Add_6".
bool has_default_name(const Part& part) {
  std::string bare = lowercased(without_last_counter(part.name));
  std::erase(bare, '_');
  return lowercased(part.type).starts_with(bare) || part.settings.starts_with(bare);
}

/// The whole words with which all the chosen names begin, and the separator after them.
std::string common_words(std::span<const Part> parts) {
  std::string common;
  int count = 0;
  for (const Part& part : parts) {
    if (has_default_name(part)) continue;
    const std::string name = part.name + "_";
    if (count++ == 0) common = name;
    common.erase(std::ranges::mismatch(common, name).in1, common.end());
  }
  while (!common.empty() && !ends_word(common.back())) common.pop_back();
  return count > 0 ? common : "";
}

std::string title_from(std::string words) {
  if (!words.empty()) words.pop_back();
  return words;
}

/// "block2–5" for "block2" and "block5".
std::string range_of_names(const std::string& first, const std::string& last) {
  if (first.empty() || last.empty() || first == last) return "";
  size_t same = std::ranges::mismatch(first, last).in1 - first.begin();
  const auto is_inside_word = [&](size_t at) {
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    const bool is_inside_character = (last[at] & 0xc0) == 0x80;
    return is_inside_character || at == last.size() || (is_digit(last[at]) && is_digit(last[at - 1]));
  };
  while (same > 0 && is_inside_word(same)) --same;
  constexpr size_t kLongestEnding = 4;
  const bool is_counted = same < first.size() && first.size() - same <= kLongestEnding;
  return is_counted ? first + "–" + last.substr(same) : first + " … " + last;
}

class RepeatFinder {
 public:
  RepeatFinder(const std::vector<Part>& parts, Likeness likeness)
      : parts_(parts), users_(users_of(parts)), likeness_(likeness) {
    std::map<std::tuple<std::string_view, std::string_view, std::string_view>, PartId> labels;
    for (PartId id = 0; id < std::ssize(parts); ++id) {
      const Part& part = parts[id];
      const std::string_view settings = likeness == Likeness::kSameSettings ? std::string_view(part.settings) : "";
      const bool is_unique = part.kind == PartKind::kTerminal;
      labels_.push_back(is_unique ? id : labels.try_emplace({part.type, settings, part.makeup}, id).first->second);
    }
  }

  std::vector<Block> run() const {
    std::vector<Block> repeats;
    const auto size = static_cast<PartId>(parts_.size());
    for (PartId start = 0; start < size;) {
      PartId best_period = 1;
      int32_t best_count = 1;
      const bool may_start = !is_follower(parts_, users_, start) || follows_join(start);
      // Pooling ends a stage.
      const PartId longest = parts_[start].kind == PartKind::kPooling && is_in_chain(start) ? 1 : kLongestPeriod;
      for (PartId period = 1; may_start && period <= std::min(longest, (size - start) / 2); ++period) {
        const int32_t count = count_at(start, period);
        if (count * period <= best_count * best_period || !saves_boxes(start + period, start + count * period))
          continue;
        std::tie(best_period, best_count) = std::pair(period, count);
      }
      if (best_count > 1) repeats.push_back(describe(start, best_period, best_count));
      start += best_period * best_count;
    }
    return repeats;
  }

 private:
  /// A block may begin with a normalisation, as those of DenseNet do, but an activation belongs to the sum before it.
  bool follows_join(PartId id) const {
    return parts_[id].kind == PartKind::kNormalization && parts_[parts_[id].sources[0]].sources.size() > 1;
  }

  int32_t count_at(PartId start, PartId period) const {
    int32_t count = 1;
    while (start + (count + 1) * period <= std::ssize(parts_) && comes_again(start, period, count)) ++count;
    return count;
  }

  bool is_in_chain(PartId id) const {
    return parts_[id].sources.size() == 1 && users_[parts_[id].sources[0]].size() == 1;
  }

  /// Two single boxes are clearer as they are.
  bool saves_boxes(PartId first, PartId end) const {
    int count = 0;
    for (PartId id = first; id < end && count < 2; ++id) count += is_follower(parts_, users_, id) ? 0 : 1;
    return count == 2 || end - first > 2 * static_cast<PartId>(kMostFollowers);
  }

  /// Whether the block at `start`, which has come `count` times, comes once more.
  bool comes_again(PartId start, PartId period, int32_t count) const {
    const PartId next = start + count * period;
    // For each part of the block that hands its value to the next time, what stands for it before the first.
    std::map<PartId, PartId> carried;
    std::vector<PartId> shared;
    for (PartId offset = 0; offset < period; ++offset) {
      const std::vector<PartId>& first = parts_[start + offset].sources;
      const std::vector<PartId>& again = parts_[next + offset].sources;
      if (labels_[start + offset] != labels_[next + offset] || first.size() != again.size()) return false;
      const std::vector<PartId>& users = users_[next - period + offset];
      if (!users.empty() && (users.back() >= next + period || users.front() < next - period)) return false;
      for (size_t index = 0; index < first.size(); ++index) {
        const bool is_inner = first[index] >= start;
        if (is_inner && (again[index] - next != first[index] - start || first[index] >= start + period)) return false;
        const bool is_carried = !is_inner && again[index] != first[index];
        // From the third time on, each takes from where the second did.
        const PartId second = parts_[start + period + offset].sources[index];
        if (!is_inner && again[index] != (second < start ? second : second + (count - 1) * period)) return false;
        if (!is_inner && !is_carried) shared.push_back(first[index]);
        if (!is_carried) continue;
        if (again[index] < next - period || again[index] >= next) return false;
        if (carried.try_emplace(again[index], first[index]).first->second != first[index]) return false;
      }
    }
    // One line into the frame cannot stand both for what is handed on and for what every time takes.
    for (const auto& entry : carried) {
      if (std::ranges::count(shared, entry.second) > 0) return false;
    }
    return carried.size() == 1 || (carried.size() > 1 && likeness_ == Likeness::kAnySettings);
  }

  Block describe(PartId start, PartId period, int32_t count) const {
    const auto title = [&](int32_t time) {
      return title_from(common_words(std::span(parts_).subspan(start + time * period, period)));
    };
    Block block{start, start + period, range_of_names(title(0), title(count - 1)), count};
    bool sizes_differ = false;
    bool settings_differ = false;
    for (PartId id = block.end; id < start + count * period; ++id) {
      const Part& earlier = parts_[id - period];
      sizes_differ |= parts_[id].shape != earlier.shape || parts_[id].hidden_size != earlier.hidden_size;
      settings_differ |= parts_[id].settings != earlier.settings;
    }
    block.difference = settings_differ ? "settings differ" : (sizes_differ ? "sizes differ" : "");
    const std::string& last_shape = parts_[start + count * period - 1].shape;
    if (last_shape != parts_[block.end - 1].shape) block.last_shape = last_shape;
    return block;
  }

  const std::vector<Part>& parts_;
  Users users_;
  Likeness likeness_;
  std::vector<PartId> labels_;  ///< The same for parts that are alike.
};

/// Leaves out the parts that have a stand-in.
void drop_parts(Diagram& diagram, const std::vector<PartId>& stand_ins) {
  std::vector<PartId> order;
  std::vector<PartId> kept_before;
  for (PartId id = 0; id <= std::ssize(stand_ins); ++id) {
    kept_before.push_back(static_cast<PartId>(order.size()));
    if (id < std::ssize(stand_ins) && stand_ins[id] == kNoPart) order.push_back(id);
  }
  keep_parts(diagram.parts, order, stand_ins);
  for (Block& block : diagram.blocks)
    std::tie(block.first, block.end) = std::pair(kept_before[block.first], kept_before[block.end]);
}

void fold_repeats(Diagram& diagram, Likeness likeness) {
  diagram.blocks = RepeatFinder(diagram.parts, likeness).run();
  std::vector<PartId> stand_ins(diagram.parts.size(), kNoPart);
  for (const Block& block : diagram.blocks) {
    const PartId period = block.end - block.first;
    for (PartId offset = period; offset < period * block.count; ++offset)
      stand_ins[block.first + offset] = block.first + offset % period;
  }
  drop_parts(diagram, stand_ins);
  if (!diagram.blocks.empty())
    diagram.notes.emplace_back("×N: the block comes N times in a row, and the first is drawn.");
}

/// Per part, the index of its block, or -1.
std::vector<int32_t> block_indexes(const Diagram& diagram) {
  std::vector<int32_t> indexes(diagram.parts.size(), -1);
  for (int32_t index = 0; index < std::ssize(diagram.blocks); ++index)
    std::fill(indexes.begin() + diagram.blocks[index].first, indexes.begin() + diagram.blocks[index].end, index);
  return indexes;
}

void attach_followers(Diagram& diagram) {
  std::vector<Part>& parts = diagram.parts;
  const Users users = users_of(parts);
  const std::vector<int32_t> blocks = block_indexes(diagram);
  std::vector<PartId> leaders(parts.size(), kNoPart);
  for (PartId id = 0; id < std::ssize(parts); ++id) {
    if (!is_follower(parts, users, id)) continue;
    const PartId source = parts[id].sources[0];
    const PartId leader = leaders[source] != kNoPart ? leaders[source] : source;
    if (blocks[leader] != blocks[id] || parts[leader].followers.size() == kMostFollowers) continue;
    const Part& part = parts[id];
    const bool is_named_by_settings = part.kind == PartKind::kActivation && !part.settings.empty();
    parts[leader].followers.push_back(
        {part.kind,
         is_named_by_settings ? part.settings : part.type + (part.settings.empty() ? "" : " ") + part.settings});
    leaders[id] = leader;
  }
  const bool has_any = std::ranges::any_of(leaders, [](PartId leader) { return leader != kNoPart; });
  if (has_any) diagram.notes.emplace_back("A strip under a box is what follows it directly.");
  drop_parts(diagram, leaders);
}

/// "block_3_" of "block_3_expand_", and nothing for words without a number.
std::string numbered_words(const std::string& words) {
  const size_t digit = words.find_first_of("0123456789");
  return digit == std::string::npos ? "" : words.substr(0, words.find_first_of("_/.", digit) + 1);
}

/// A bottleneck is a part that all the data passes. A block is the stretch after one, up to the next, with the single
/// parts around it that have the same number in their names.
void frame_named_blocks(Diagram& diagram) {
  const std::vector<Part>& parts = diagram.parts;
  const Users users = users_of(parts);
  const std::vector<int32_t> repeats = block_indexes(diagram);
  const auto words_of = [&](PartId first, PartId end) {
    return common_words(std::span(parts).subspan(first, end - first));
  };
  std::vector<Block> found;
  bool has_branched = false;
  bool is_free = true;
  for (PartId id = 0, start = 0, reach = 0; id < std::ssize(parts); ++id) {
    is_free &= repeats[id] < 0 && parts[id].kind != PartKind::kTerminal;
    if (reach <= id) {
      const bool branches = id > start;
      const std::string number = numbered_words(words_of(start, id + 1));
      const bool goes_on = !found.empty() && found.back().end == start && !(branches && has_branched) &&
                           !number.empty() && number == numbered_words(words_of(found.back().first, start));
      has_branched = branches || (goes_on && has_branched);
      if (is_free && !goes_on) found.push_back({start});
      if (is_free) found.back().end = id + 1;
      start = id + 1;
      is_free = true;
    }
    if (!users[id].empty()) reach = std::max(reach, users[id].back());
  }
  for (Block& block : found) {
    block.title = title_from(words_of(block.first, block.end));
    if (!block.title.empty() && block.end - block.first >= kSmallestNamedBlock) diagram.blocks.push_back(block);
  }
  std::ranges::sort(diagram.blocks, {}, &Block::first);
}

/// A frame's title need not be said again in each of its boxes, nor the model's name anywhere.
void shorten_names(Diagram& diagram) {
  for (const Block& block : diagram.blocks) {
    const auto parts = std::span(diagram.parts).subspan(block.first, block.end - block.first);
    const std::string words = common_words(parts);
    if (parts.size() == 1 || words.empty() || !block.title.starts_with(title_from(words))) continue;
    for (Part& part : parts) {
      if (part.name.starts_with(words)) part.name.erase(0, words.size());
    }
  }
  const std::string model = diagram.heading + "_";
  const auto shorten = [&](std::string& name) {
    if (!diagram.heading.empty() && name.starts_with(model)) name.erase(0, model.size());
  };
  for (Part& part : diagram.parts) shorten(part.name);
  for (Block& block : diagram.blocks) shorten(block.title);
}

}  // namespace

void condense(Diagram& diagram, Likeness likeness) {
  fold_repeats(diagram, likeness);
  if (diagram.parts.size() <= kLargestPlainDiagram) return;
  attach_followers(diagram);
  frame_named_blocks(diagram);
  shorten_names(diagram);
}

}  // namespace tracescope::inline viz
