#include "viz/outline/section_labels.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "formats/graph/ops/op_table.h"
#include "formats/system/text.h"

namespace tracescope::inline viz {
namespace {

using Id = DraftTree::Id;

/// An op's type, or a group's label without its counter.
std::string kind_of_box(const DraftTree& tree, Id id) {
  return tree[id].kind == ItemKind::kOp ? printable(tree.flat.node(tree[id].op).op)
                                        : std::string(without_counter(tree[id].label));
}

/// The commonest kinds of box in a sample of the section, where a scope or a product counts for several ops.
std::string main_content(const DraftTree& tree, Id section, Id first_section) {
  constexpr size_t kSampleSize = 64;
  constexpr int kHeavyWeight = 8;
  constexpr size_t kWidth = 30;
  constexpr size_t kMostKinds = 3;
  const std::vector<Id>& children = tree[section].children;
  std::vector<std::pair<std::string, int>> kinds;
  for (size_t index = 0; index < children.size(); index += children.size() / kSampleSize + 1) {
    Id id = children[index];
    while (id >= first_section) id = tree[id].children[tree[id].children.size() / 2];
    std::string kind = kind_of_box(tree, id);
    auto known = std::ranges::find(kinds, kind, &std::pair<std::string, int>::first);
    if (known == kinds.end()) known = kinds.emplace(known, std::move(kind), 0);
    const bool is_heavy = tree[id].kind != ItemKind::kOp || multiplies(tree.flat.traits(tree[id].op).op_class);
    known->second += is_heavy ? kHeavyWeight : 1;
  }
  std::ranges::stable_sort(kinds, std::greater(), &std::pair<std::string, int>::second);
  std::string content = shortened(kinds[0].first, kWidth);
  for (size_t index = 1; index < std::min(kinds.size(), kMostKinds); ++index) {
    if (content.size() + kinds[index].first.size() > kWidth) return content + ", …";
    content += ", " + kinds[index].first;
  }
  return kinds.size() > kMostKinds ? content + ", …" : content;
}

/// Adds the ops that have boxes in the members, up to a limit that keeps titles cheap. Returns whether that was all.
bool add_ops(const DraftTree& tree, std::span<const Id> members, std::vector<OpId>& ops) {
  constexpr size_t kMostOps = 400;
  for (const Id id : members) {
    if (ops.size() == kMostOps) return false;
    if (tree[id].kind == ItemKind::kOp) ops.push_back(tree[id].op);
    if (!add_ops(tree, tree[id].children, ops)) return false;
  }
  return true;
}

}  // namespace

std::string_view without_counter(std::string_view label) {
  const size_t last = label.find_last_not_of("0123456789_ ()");
  return last == std::string_view::npos ? label : label.substr(0, last + 1);
}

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
  const auto differs = [&](std::string_view label) { return without_counter(label) != without_counter(model); };
  const bool is_numbered = without_counter(model.substr(0, length)).size() < length;
  const auto has_more = [&](std::string_view label) {
    return without_counter(label).size() > length && (is_numbered || differs(label));
  };
  return std::ranges::any_of(labels, has_more) ? std::string(model.substr(0, length)) : "";
}

int shared_word_count(std::string_view first, std::string_view second) {
  const auto ours = split(first, '_');
  const auto theirs = split(second, '_');
  const auto leading = std::ranges::mismatch(ours, theirs).in1 - ours.begin();
  const auto trailing = std::mismatch(ours.rbegin(), ours.rend(), theirs.rbegin(), theirs.rend()).first - ours.rbegin();
  return static_cast<int>(leading + trailing);
}

std::string closing_name(const DraftTree& tree, std::span<const Id> members) {
  const DraftTree::Draft& last = tree[members.back()];
  // TensorFlow and Keras put an underscore before the numbers that they add.
  const size_t stem = without_counter(last.label).size();
  const size_t end = std::min(last.label.find_first_not_of("0123456789", stem), last.label.size());
  return last.kind == ItemKind::kScope && end > stem ? last.label.substr(0, end) : "";
}

void settle_section_labels(DraftTree& tree, Id group, Id first_section) {
  const std::vector<Id>& children = tree[group].children;
  if (std::ranges::none_of(children, [&](Id child) { return child >= first_section; })) return;
  std::unordered_map<std::string, int> uses;
  for (const Id child : children) ++uses[tree[child].label];
  for (const Id child : children) {
    std::string& label = tree[child].label;
    // One word that several sections begin with, such as an exporter's "node", tells nothing.
    const bool is_mute = label.empty() || (uses[label] > 1 && label.find_first_of(" 0123456789") == std::string::npos);
    if (child >= first_section && is_mute) label = main_content(tree, child, first_section);
  }
  uses.clear();
  for (const Id child : children) {
    if (child < first_section) uses[tree[child].label] = 1;
  }
  for (const Id child : children) {
    if (child < first_section) continue;
    std::string& label = tree[child].label;
    int& count = uses[label];
    if (count++ == 0) continue;
    const std::string stem = label;
    label = fmt::format("{} ({})", stem, count);
    while (!uses.try_emplace(label, 1).second) label = fmt::format("{} ({})", stem, ++count);
  }
}

std::vector<OpClass> classes_in(const DraftTree& tree, std::span<const Id> members) {
  std::vector<OpId> ops;
  add_ops(tree, members, ops);
  const auto is_weight = [&](const FlatGraph::Edge& edge) {
    return !edge.is_control() && tree.folding.is_folded(edge.from);
  };
  std::vector<OpClass> classes;
  for (const OpId op : ops) {
    OpClass op_class = tree.flat.traits(op).op_class;
    if (op_class == OpClass::kMatMul && std::ranges::any_of(tree.flat.inputs(op), is_weight))
      op_class = OpClass::kDense;
    if (std::ranges::count(classes, op_class) == 0) classes.push_back(op_class);
  }
  return classes;
}

std::string with_content(const DraftTree& tree, std::string title, std::span<const Id> members) {
  if (tree.facts == nullptr) return title;
  std::vector<std::string_view> names;
  for (const OpClass op_class : classes_in(tree, members)) {
    if (multiplies(op_class)) names.push_back(class_name(op_class));
  }
  if (!names.empty()) title += fmt::format(": {}", fmt::join(names, ", "));
  return title;
}

std::string update_title(const DraftTree& tree, std::span<const Id> members) {
  constexpr size_t kWidth = 60;
  std::vector<OpId> ops;
  if (tree.facts == nullptr || !add_ops(tree, members, ops)) return "";
  WeightId changed = kNoWeight;
  for (const OpId op : ops) {
    if (!tree.flat.traits(op).is_update || tree.flat.inputs(op).empty()) continue;
    const WeightId weight = tree.facts->weight_of(tree.flat.inputs(op)[0].from);
    if (weight == kNoWeight || !tree.facts->weights()[weight].is_parameter()) continue;
    if (tree.facts->role(op) != Role::kOptimizer || (changed != kNoWeight && changed != weight)) return "";
    changed = weight;
  }
  return changed == kNoWeight ? "" : "update " + shortened(printable(tree.facts->weights()[changed].name), kWidth);
}

std::string unit_noun(const DraftTree& tree, std::span<const Id> members, bool in_sequence) {
  if (members.size() == 1) return kind_of_box(tree, members[0]);
  const auto changes_variable = [&](Id id) {
    return tree[id].kind == ItemKind::kOp && tree.flat.traits(tree[id].op).is_update;
  };
  if (std::ranges::any_of(members, changes_variable)) return "update";
  if (!in_sequence) return "branch";
  const auto scopes = std::ranges::count_if(members, [&](Id id) { return tree[id].kind != ItemKind::kOp; });
  return scopes * 2 >= std::ssize(members) ? "block" : "step";
}

}  // namespace tracescope::inline viz
