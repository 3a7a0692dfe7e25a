#pragma once

#include <array>
#include <memory>

#include "engine/core/resource.h"

namespace tracescope::inline engine {

/// What a variant tensor holds: the items of a TensorArray, of a loop's history, or of an optional. A changed copy
/// shares all but O(log n) of its memory with the original, so a loop that fills a list stays linear, and every
/// earlier version stays valid. Any thread may read one. Failures are EngineErrors.
class TensorList {
 public:
  static constexpr std::string_view kKind = "a list";
  static constexpr int64_t kMostItems = int64_t{1} << 30;

  /// What `variant` holds, valid as long as that is.
  static const TensorList& of(const Array& variant) { return state_as<TensorList>(variant); }
  Array to_variant() const { return make_handle(*this, DType::kVariant); }

  int64_t size() const { return size_; }
  /// No value if it was never written. The index must be in range.
  const Array& at(int64_t index) const;
  void set(int64_t index, Array item);
  void push_back(Array item);
  void resize(int64_t size);

  using Map = Array (*)(const Array&);
  using Merge = Array (*)(const Array&, const Array&);
  /// With `map` applied to each item that was written.
  TensorList mapped(Map map) const;
  /// As long as the longer of the two. An item that both lists have is merged; one that only one has is kept.
  TensorList merged(const TensorList& other, Merge merge) const;

  /// An optional has no dtype, and is empty or holds its components.
  TensorType element;
  /// From this size on, nothing may be pushed. Negative for no limit, as in a mapped or merged list.
  int64_t capacity = kNone;

 private:
  /// Item i is found by reading i + 1 in binary from its lowest digit up to, but without, its highest.
  struct Node {
    Array item;
    std::array<std::shared_ptr<const Node>, 2> children;
  };
  using Link = std::shared_ptr<const Node>;

  static Link with_item(const Link& node, uint64_t path, Array& item);
  static Link merged_tree(const Link& x, const Link& y, Merge merge);
  static Link mapped_tree(const Link& node, Map map);

  Link root_;
  int64_t size_ = 0;
};

}  // namespace tracescope::inline engine
