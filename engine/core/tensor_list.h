#pragma once

#include <array>
#include <memory>

#include "formats/values/array.h"

namespace tracescope {

/// What a variant tensor holds: the items of a TensorArray, of a loop's history, or of an optional. A changed copy
/// shares all but O(log n) of its memory with the original, so a loop that fills a list stays linear, and every
/// earlier version stays valid. Any thread may read one. Failures are EngineErrors.
class TensorList {
 public:
  static constexpr int64_t kMostItems = int64_t{1} << 30;

  /// What `variant` holds, valid as long as that is.
  static const TensorList& of(const Array& variant);
  Array to_variant() const { return Array::handle(DType::kVariant, std::make_shared<TensorList>(*this)); }

  int64_t size() const { return size_; }
  /// No value if it was never written. The index must be in range.
  const Array& at(int64_t index) const;
  void set(int64_t index, Array item);
  void push_back(Array item);
  void resize(int64_t size);

  /// An optional has no dtype, and is empty or holds its components.
  TensorType element;

 private:
  friend Array add_values(const Array& x, const Array& y);
  friend Array zeroed(const Array& value);

  /// Item i is found by reading i + 1 in binary from its lowest digit up to, but without, its highest.
  struct Node {
    Array item;
    std::array<std::shared_ptr<const Node>, 2> children;
  };
  using Link = std::shared_ptr<const Node>;

  static Link with_item(const Link& node, uint64_t path, Array& item);
  static Link sum_of(const Link& x, const Link& y);
  static Link zeros_of(const Link& node);

  Link root_;
  int64_t size_ = 0;
};

/// The sum of two arrays, lists or optionals. Whatever was never written counts as zero.
Array add_values(const Array& x, const Array& y);
/// Zeros in the form of an array, list or optional.
Array zeroed(const Array& value);

}  // namespace tracescope
