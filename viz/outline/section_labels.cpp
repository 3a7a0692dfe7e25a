#include "viz/outline/section_labels.h"

#include <algorithm>

#include "formats/graph/op_traits.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

using Id = DraftTree::Id;

/// "dense_12_1" becomes "dense".
std::string_view without_counter(std::string_view label) {
  const size_t last = label.find_last_not_of("0123456789_");
  return last == std::string_view::npos ? label : label.substr(0, last + 1);
}

std::string_view outer_label(const DraftTree& tree, Id id, bool first) {
  while (is_invented(tree[id].kind)) {
    id = first ? tree[id].children.front() : tree[id].children.back();
  }
  return tree[id].label;
}

}  // namespace

std::string shared_prefix(const DraftTree& tree, std::span<const Id> members) {
  // Helpers that were moved in are named after another scope, so they have no say.
  std::vector<std::string_view> labels;
  for (const Id member : members) {
    if (!tree[member].is_moved) labels.emplace_back(tree[member].label);
  }
  if (labels.size() < 2) return "";
  const std::string_view model = labels[0];
  size_t length = 0;
  for (size_t end = model.find('_'); end != std::string_view::npos; end = model.find('_', end + 1)) {
    if (!std::ranges::all_of(labels,
                             [&](std::string_view label) { return label.starts_with(model.substr(0, end + 1)); }))
      break;
    length = end;
  }
  // A prefix that leaves only counters is an op type, which does not tell sections apart.
  const auto has_more = [&](std::string_view label) { return without_counter(label).size() > length; };
  return std::ranges::any_of(labels, has_more) ? std::string(model.substr(0, length)) : "";
}

int shared_word_count(std::string_view first, std::string_view second) {
  const auto ours = split(first, '_');
  const auto theirs = split(second, '_');
  const auto leading = std::ranges::mismatch(ours, theirs).in1 - ours.begin();
  const auto trailing = std::mismatch(ours.rbegin(), ours.rend(), theirs.rbegin(), theirs.rend()).first - ours.rbegin();
  return static_cast<int>(leading + trailing);
}

std::string section_label(const DraftTree& tree, std::span<const Id> members) {
  constexpr size_t kEndWidth = 30;
  std::string prefix = shared_prefix(tree, members);
  if (!prefix.empty()) return prefix;
  return shortened(outer_label(tree, members.front(), true), kEndWidth) + " … " +
         shortened(outer_label(tree, members.back(), false), kEndWidth);
}

std::string unit_noun(const DraftTree& tree, std::span<const Id> members, bool in_sequence) {
  const auto op_type = [&](Id id) { return tree[id].kind == ItemKind::kOp ? tree.flat.node(tree[id].op).op : ""; };
  if (members.size() == 1)
    return op_type(members[0]).empty() ? std::string(without_counter(tree[members[0]].label))
                                       : printable(op_type(members[0]));
  const auto changes_variable = [&](Id id) { return op_traits(op_type(id)).is_update; };
  if (std::ranges::any_of(members, changes_variable)) return "update";
  if (!in_sequence) return "part";
  const auto scopes = std::ranges::count_if(members, [&](Id id) { return tree[id].kind != ItemKind::kOp; });
  return scopes * 2 >= std::ssize(members) ? "block" : "step";
}

}  // namespace tracescope
