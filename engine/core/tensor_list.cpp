#include "engine/core/tensor_list.h"

#include "engine/kernels/rules.h"

// The recursion here is as deep as the tree, at most 30 levels, for each level of lists within lists.

namespace tracescope {

const TensorList& TensorList::of(const Array& variant) { return *static_cast<const TensorList*>(variant.data()); }

const Array& TensorList::at(int64_t index) const {
  static const Array unwritten;
  const Node* node = root_.get();
  for (uint64_t path = index + 1; path > 1 && node != nullptr; path /= 2) node = node->children[path % 2].get();
  return node != nullptr ? node->item : unwritten;
}

TensorList::Link TensorList::with_item(const Link& node, uint64_t path, Array& item) {
  auto changed = node ? std::make_shared<Node>(*node) : std::make_shared<Node>();
  if (path == 1) {
    changed->item = std::move(item);
  } else {
    changed->children[path % 2] = with_item(changed->children[path % 2], path / 2, item);
  }
  return changed;
}

void TensorList::set(int64_t index, Array item) { root_ = with_item(root_, checked_index(index, size_) + 1, item); }

void TensorList::push_back(Array item) {
  resize(size_ + 1);
  set(size_ - 1, std::move(item));
}

void TensorList::resize(int64_t size) {
  require(size >= 0 && size <= kMostItems, "a list cannot have {} items", size);
  for (int64_t index = size; index < size_; ++index) {
    if (at(index).has_value()) set(index, {});
  }
  size_ = size;
}

TensorList::Link TensorList::sum_of(const Link& x, const Link& y) {
  if (!x || !y) return x ? x : y;
  const bool has_both = x->item.has_value() && y->item.has_value();
  return std::make_shared<Node>(Node{has_both ? add_values(x->item, y->item) : (x->item.has_value() ? x : y)->item,
                                     {sum_of(x->children[0], y->children[0]), sum_of(x->children[1], y->children[1])}});
}

TensorList::Link TensorList::zeros_of(const Link& node) {
  if (!node) return nullptr;
  return std::make_shared<Node>(Node{node->item.has_value() ? zeroed(node->item) : Array(),
                                     {zeros_of(node->children[0]), zeros_of(node->children[1])}});
}

Array add_values(const Array& x, const Array& y) {
  if (x.dtype() == DType::kBool && y.dtype() == DType::kBool) return x;
  if (x.dtype() != DType::kVariant || y.dtype() != DType::kVariant) return summed(x, y);
  TensorList sum = TensorList::of(x);
  const TensorList& other = TensorList::of(y);
  const bool is_optional = sum.element.dtype == DType::kInvalid;
  require(is_optional || sum.size() == other.size(), "lists of {} and {} items cannot be added", sum.size(),
          other.size());
  sum.root_ = TensorList::sum_of(sum.root_, other.root_);
  sum.size_ = std::max(sum.size_, other.size_);
  return sum.to_variant();
}

Array zeroed(const Array& value) {
  if (value.dtype() != DType::kVariant) return {value.dtype(), value.shape()};
  TensorList zeros = TensorList::of(value);
  zeros.root_ = TensorList::zeros_of(zeros.root_);
  return zeros.to_variant();
}

}  // namespace tracescope
