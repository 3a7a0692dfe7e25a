#include "viz/diff/graph_diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "formats/graph/attr_difference.h"
#include "formats/profile/rewrites.h"
#include "formats/system/text.h"

namespace tracescope::inline viz {
namespace {

constexpr size_t kMostInputsListed = 8;

/// Says how the two ops of a pair differ. Most graphs repeat a few kinds of op, so answers are remembered by digest.
class PairComparer {
 public:
  PairComparer(const DiffSides& sides, const Pairing& pairing) : sides_(sides), pairing_(pairing) {}

  std::vector<Difference> compare(const std::array<OpId, 2>& ops) {
    ops_ = ops;
    std::vector<Difference> found;
    const uint64_t before = sides_[kBefore]->content(ops[kBefore]);
    const uint64_t after = sides_[kAfter]->content(ops[kAfter]);
    if (before != after) recall(mix(before, after), &PairComparer::compare_contents, found);
    if (pairing_.has_other_inputs(sides_, ops[kBefore])) found.push_back(compare_inputs(false));
    if (pairing_.has_other_controls(sides_, ops[kBefore])) found.push_back(compare_inputs(true));
    // A file that stores no shapes says nothing about them.
    if (digest(kBefore).shapes != digest(kAfter).shapes && digest(kBefore).shapes != 0 && digest(kAfter).shapes != 0) {
      recall(mix(mix(digest(kBefore).shapes, digest(kAfter).shapes),
                 mix(digest(kBefore).settings, digest(kAfter).settings)),
             &PairComparer::compare_shapes, found);
    }
    return found;
  }

 private:
  const FlatGraph& flat(size_t side) const { return sides_[side]->flat(); }
  const Node& node(size_t side) const { return flat(side).node(ops_[side]); }
  const NodeDigest& digest(size_t side) const { return sides_[side]->digest(ops_[side]); }

  void recall(uint64_t key, std::vector<Difference> (PairComparer::*work_out)() const, std::vector<Difference>& found) {
    const auto [known, is_new] = known_.try_emplace(key);
    if (is_new) known->second = (this->*work_out)();
    found.insert(found.end(), known->second.begin(), known->second.end());
  }

  std::vector<Difference> compare_contents() const {
    if (digest(kBefore).kind != digest(kAfter).kind)
      return {{"type", "", printable(node(kBefore).op), printable(node(kAfter).op)}};
    std::vector<Difference> found;
    for (AttrDifference& attr : attr_differences(flat(kBefore).graph(ops_[kBefore]),
                                                 flat(kBefore).node_id(ops_[kBefore]), flat(kAfter).graph(ops_[kAfter]),
                                                 flat(kAfter).node_id(ops_[kAfter]), flat(kAfter).module().dialect())) {
      found.push_back({"attribute", std::move(attr.name), std::move(attr.before), std::move(attr.after)});
    }
    if (node(kBefore).device != node(kAfter).device)
      found.push_back({"device", "", printable(node(kBefore).device), printable(node(kAfter).device)});
    if (digest(kBefore).calls && digest(kBefore).value != digest(kAfter).value)
      found.push_back({"function", "", "one body", "another"});
    return found;
  }

  std::vector<Difference> compare_shapes() const {
    std::array<std::string, 2> texts;
    for (const size_t side : {kBefore, kAfter}) {
      const bool is_parameter = !flat(side).is_stored(ops_[side]);
      for (const TensorType& type : flat(side).graph(ops_[side]).output_types(flat(side).node_id(ops_[side])))
        texts[side] += (texts[side].empty() ? "" : ", ") + (is_parameter ? type.to_string() : type.shape.to_string());
    }
    if (texts[kBefore] == texts[kAfter]) return {};
    return {{"shapes", "", texts[kBefore], texts[kAfter]}};
  }

  /// Of a long list, only the inputs that the other op does not have in that place.
  Difference compare_inputs(bool of_control) const {
    std::array<std::vector<std::pair<uint64_t, DiffSide::Link>>, 2> keyed;
    std::unordered_map<uint64_t, int> uses;
    for (const size_t side : {kBefore, kAfter}) {
      for (const DiffSide::Link& input : sides_[side]->inputs(ops_[side])) {
        if (input.is_control() != of_control) continue;
        const OpId source = side == kAfter ? input.op : pairing_.partners[kBefore][input.op];
        keyed[side].emplace_back(mix(mix(source, input.port), input.slot), input);
        uses[keyed[side].back().first] |= 1 << side;
      }
    }
    const bool is_long = std::max(keyed[kBefore].size(), keyed[kAfter].size()) > kMostInputsListed;
    std::array<std::string, 2> texts;
    for (const size_t side : {kBefore, kAfter}) {
      size_t listed = 0;
      for (const auto& [key, input] : keyed[side]) {
        if ((is_long && uses[key] == 3) || listed++ >= kMostInputsListed) continue;
        const bool is_beside = flat(side).instance_index(input.op) == flat(side).instance_index(ops_[side]);
        const std::string name = is_beside ? std::string(flat(side).node(input.op).name) : flat(side).path(input.op);
        texts[side] += (listed > 1 ? ", " : "") + printable(shortened(name, 200)) +
                       (input.port > 0 ? ":" + std::to_string(input.port) : "");
      }
      if (is_long) texts[side] += fmt::format("{}… {} in all", listed > 0 ? ", " : "", keyed[side].size());
    }
    return {of_control ? "control-inputs" : "inputs", "", texts[kBefore], texts[kAfter]};
  }

  const DiffSides& sides_;
  const Pairing& pairing_;
  std::array<OpId, 2> ops_{};
  std::unordered_map<uint64_t, std::vector<Difference>> known_;
};

std::string rewrite_summary(const Rewrites& rewrites, const std::array<DiffSide, 2>& sides) {
  std::map<RewriteKind, int64_t> counts;
  for (const Rewrite& rewrite : rewrites.all) counts[rewrite.kind] += std::ssize(rewrite.traced);
  std::vector<std::string> parts;
  for (const auto& [kind, count] : counts) {
    if (kind < RewriteKind::kAdded) parts.push_back(fmt::format("{} {}", with_commas(count), rewrite_name(kind)));
  }
  return fmt::format("{} became {}{}{}. What became of which op is inferred from names and dataflow",
                     counted(std::ssize(sides[kBefore].ops()), "traced op"),
                     with_commas(std::ssize(sides[kAfter].ops())), parts.empty() ? "" : ": ",
                     enumerated(parts, parts.size()));
}

}  // namespace

std::string_view change_name(Change change) {
  constexpr auto kNames = std::to_array<std::string_view>({"", "added", "removed", "changed", "reshaped"});
  return kNames[static_cast<size_t>(change)];
}

std::string_view change_sign(Change change) {
  return change == Change::kAdded ? "+" : (change == Change::kRemoved ? "-" : "~");
}

std::string Difference::to_string() const {
  if (kind == "rewrite") return after;
  return fmt::format("{}: {} → {}", name.empty() ? kind : name, before.empty() ? "none" : before,
                     after.empty() ? "none" : after);
}

GraphDiff::GraphDiff(DiffSide before, DiffSide after) : sides_{std::move(before), std::move(after)} {
  const DiffSides sides = {&sides_[kBefore], &sides_[kAfter]};
  pairing_ = pair_ops(sides);
  PairComparer comparer(sides, pairing_);
  std::vector<OpChange> reshaped;
  for (const OpId op : sides_[kAfter].ops()) {
    const std::array ops = {pairing_.partners[kAfter][op], op};
    if (ops[kBefore] == kNoOp) {
      changes_.push_back({Change::kAdded, ops});
      continue;
    }
    renamed_count_ += sides_[kBefore].name(ops[kBefore]) != sides_[kAfter].name(op) ? 1 : 0;
    std::vector<Difference> differences = comparer.compare(ops);
    if (differences.empty()) continue;
    const bool is_reshaped = differences[0].kind == "shapes" && sides_[kAfter].flat().is_stored(op);
    (is_reshaped ? reshaped : changes_)
        .push_back({is_reshaped ? Change::kReshaped : Change::kChanged, ops, std::move(differences)});
  }
  for (const OpId op : sides_[kBefore].ops()) {
    if (pairing_.partners[kBefore][op] == kNoOp) changes_.push_back({Change::kRemoved, {op, kNoOp}});
  }
  std::ranges::move(reshaped, std::back_inserter(changes_));
}

GraphDiff::GraphDiff(DiffSide traced, DiffSide optimized, std::shared_ptr<const Rewrites> rewrites)
    : sides_{std::move(traced), std::move(optimized)}, rewrites_(std::move(rewrites)) {
  pairing_.partners = {rewrites_->heir, std::vector(sides_[kAfter].flat().size(), kNoOp)};
  for (OpId op = 0; op < std::ssize(rewrites_->heir); ++op) {
    if (rewrites_->heir[op] != kNoOp) pairing_.partners[kAfter][rewrites_->heir[op]] = op;
  }
  for (int32_t index = 0; index < std::ssize(rewrites_->all); ++index) {
    const Rewrite& rewrite = rewrites_->all[index];
    std::vector<Difference> story;
    if (rewrite.kind != RewriteKind::kPlumbing) story.push_back({"rewrite", "", "", rewrite.text});
    for (const OpId op : rewrite.ran) {
      const OpId earlier = pairing_.partners[kAfter][op];
      changes_.push_back({earlier == kNoOp ? Change::kAdded : Change::kChanged, {earlier, op}, story, index});
    }
    for (const OpId op : rewrite.traced) {
      if (rewrites_->heir[op] == kNoOp) changes_.push_back({Change::kRemoved, {op, kNoOp}, story, index});
    }
  }
}

GraphDiff::GraphDiff(DiffSide before, DiffSide after, std::vector<OpChange> changes, int64_t unchanged, int64_t renamed)
    : sides_{std::move(before), std::move(after)},
      changes_(std::move(changes)),
      renamed_count_(renamed),
      unchanged_layers_(unchanged) {
  for (const size_t side : {kBefore, kAfter}) pairing_.partners[side].assign(sides_[side].flat().size(), kNoOp);
}

std::string GraphDiff::name_of(const OpChange& change, size_t side) const {
  return change.layer ? change.layer->names[side] : sides_[side].flat().path(change.ops[side]);
}

std::string_view GraphDiff::type_of(const OpChange& change) const {
  return change.layer ? change.layer->type : sides_[change.side()].flat().node(change.ops[change.side()]).op;
}

void GraphDiff::add_difference(OpId later, Difference difference) {
  OpChange change{Change::kChanged, {pairing_.partners[kAfter][later], later}};
  if (const auto known = std::ranges::find(changes_, change.ops, &OpChange::ops); known != changes_.end()) {
    change.differences = std::move(known->differences);
    changes_.erase(known);
  }
  change.differences.push_back(std::move(difference));
  const auto place = std::ranges::find_if(changes_, [&](const OpChange& other) {
    return other.change == Change::kRemoved || other.change == Change::kReshaped || other.ops[kAfter] > later;
  });
  changes_.insert(place, std::move(change));
}

std::string place_of(const GraphDiff& diff, const Rewrite& rewrite) {
  if (rewrite.kind == RewriteKind::kPlumbing) return "";
  return printable(rewrite.traced.empty() ? diff.side(kAfter).flat().path(rewrite.ran[0])
                                          : diff.side(kBefore).flat().path(rewrite.traced.back()));
}

int64_t GraphDiff::count(Change change) const { return std::ranges::count(changes_, change, &OpChange::change); }

int64_t GraphDiff::unchanged_count() const {
  if (unchanged_layers_) return *unchanged_layers_;
  return std::ssize(sides_[kAfter].ops()) - std::ssize(changes_) + count(Change::kRemoved);
}

std::string GraphDiff::summary() const {
  if (rewrites_) return rewrite_summary(*rewrites_, sides_);
  const int64_t reshaped = count(Change::kReshaped);
  std::string text =
      changes_.empty()
          ? "No difference in " + counted(unchanged_count(), is_by_layers() ? "layer" : "op")
          : fmt::format("{} added, {} removed, {} changed{}, {} unchanged", with_commas(count(Change::kAdded)),
                        with_commas(count(Change::kRemoved)), with_commas(count(Change::kChanged) + reshaped),
                        reshaped > 0 ? fmt::format(" ({} in shapes only)", with_commas(reshaped)) : "",
                        with_commas(unchanged_count()));
  if (is_by_layers() && !changes_.empty()) text = "Layers: " + text;
  if (sides_[kAfter].ignores_freezing()) text += ", apart from what freezing changes";
  return renamed_count_ > 0 ? fmt::format("{}; {} matched under another name", text, with_commas(renamed_count_))
                            : text;
}

}  // namespace tracescope::inline viz
