#include "engine/core/tensor_list.h"

#include "engine/core/error.h"

// The recursion here is as deep as the tree, at most 30 levels, for each level of lists within lists.

namespace tracescope::inline engine {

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

void TensorList::set(int64_t index, Array item) {
  require(index >= 0 && index < size_, "the index {} is not in [0, {})", index, size_);
  root_ = with_item(root_, index + 1, item);
}

void TensorList::push_back(Array item) {
  require(capacity < 0 || size_ < capacity, "it is full: it was made for at most {} items", capacity);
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

TensorList::Link TensorList::merged_tree(const Link& x, const Link& y, Merge merge) {
  if (!x || !y) return x ? x : y;
  const bool has_both = x->item.has_value() && y->item.has_value();
  return std::make_shared<Node>(
      Node{has_both ? merge(x->item, y->item) : (x->item.has_value() ? x : y)->item,
           {merged_tree(x->children[0], y->children[0], merge), merged_tree(x->children[1], y->children[1], merge)}});
}

TensorList::Link TensorList::mapped_tree(const Link& node, Map map) {
  if (!node) return nullptr;
  return std::make_shared<Node>(Node{node->item.has_value() ? map(node->item) : Array(),
                                     {mapped_tree(node->children[0], map), mapped_tree(node->children[1], map)}});
}

TensorList TensorList::mapped(Map map) const {
  TensorList result = *this;
  result.capacity = kNone;
  result.root_ = mapped_tree(root_, map);
  return result;
}

TensorList TensorList::merged(const TensorList& other, Merge merge) const {
  TensorList result = *this;
  result.capacity = kNone;
  result.root_ = merged_tree(root_, other.root_, merge);
  result.size_ = std::max(size_, other.size_);
  return result;
}

}  // namespace tracescope::inline engine
