#include "engine/analysis/step_matching.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "formats/graph/node_digest.h"
#include "formats/graph/scope_names.h"

namespace tracescope::inline engine {
namespace {

using StepLists = std::array<std::vector<StepId>, 2>;
/// Steps with one key may be matched. Zero is no key.
using StepKey = uint64_t (*)(const LayerStep&);

/// More steps of one kind than this are matched in their order, without a look at their weights.
constexpr size_t kMostWeighedSteps = 8;

/// A converter may write a dense layer as a convolution, or a grouped convolution as a depthwise one.
uint64_t family_key(const LayerStep& step) {
  if (step.is_linear()) return 1;
  return step.is_scaling() ? 2 : 3 + static_cast<uint64_t>(step.meaning.op_class);
}
uint64_t form_key(const LayerStep& step) {
  const bool is_input = step.sources.empty() && step.shape.rank() > 0;
  const int64_t size =
      is_input ? Shape(Dims(step.shape.dims().begin() + 1, step.shape.dims().end())).element_count() : step.kernel_size;
  return mix(mix(family_key(step), size), digest_of(step.meaning.activation));
}
uint64_t name_key(const LayerStep& step) { return mix(family_key(step), digest_of(leaf_part(step.name))); }
uint64_t path_and_form_key(const LayerStep& step) { return mix(form_key(step), digest_of(step.name)); }
uint64_t name_and_form_key(const LayerStep& step) { return mix(form_key(step), name_key(step)); }
uint64_t kernel_key(const LayerStep& step) { return step.kernel_size > 0 ? form_key(step) : 0; }
uint64_t input_key(const LayerStep& step) { return step.sources.empty() ? 1 : 0; }
uint64_t input_form_key(const LayerStep& step) { return step.sources.empty() ? form_key(step) : 0; }
uint64_t bare_name_key(const LayerStep& step) { return digest_of(step.name); }

/// Whether every format has one op for it, so that a converter has no cause to spell it out.
bool is_elementary(const LayerStep& step) {
  if (step.meaning.op_class == OpClass::kActivation)
    return is_one_of(step.meaning.activation, {"relu", "sigmoid", "tanh"});
  return step.sources.empty() || step.is_linear() ||
         (step.meaning.op_class == OpClass::kPooling && !step.meaning.window.empty());
}

bool are_whole_alike(const LayerStep& one, const LayerStep& other) {
  return one.meaning.op_class == other.meaning.op_class && one.meaning.variant == other.meaning.variant &&
         one.meaning.activation == other.meaning.activation && one.weights.size() == other.weights.size() &&
         one.sources.size() == other.sources.size();
}

class StepMatcher {
 public:
  StepMatcher(const std::array<LayerSteps, 2>& models, const StepDistance& distance)
      : models_(models), distance_(distance) {
    for (const size_t side : {0, 1}) {
      const size_t count = models[side].steps.size();
      partners_[side].assign(count, kNoStep);
      users_[side].resize(count);
      all_[side].resize(count);
      std::iota(all_[side].begin(), all_[side].end(), 0);
      for (const StepId id : all_[side]) {
        for (const StepId source : step(side, id).sources) users_[side][source].push_back(id);
      }
    }
  }

  void match(bool names_first) {
    if (names_first) {
      for (const StepKey key : {path_and_form_key, name_and_form_key, name_key}) match_among(all_, key, true);
    }
    for (const StepKey key : {input_form_key, input_key}) match_among(all_, key, false);
    spread(form_key);
    for (const StepKey key : {name_and_form_key, kernel_key}) {
      match_among(all_, key, true);
      spread(form_key);
    }
    match_among(all_, kernel_key, false);
    spread(form_key);
    spread(family_key);
    match_among(all_, name_key, true);
  }

  /// The steps that are left over, and the forms and edges in which matched ones differ.
  int64_t misfit() const {
    int64_t count = std::ranges::count(partners_[0], kNoStep) + std::ranges::count(partners_[1], kNoStep);
    for (const auto& [before, after] : matched_) {
      const std::set<StepId> sources(step(1, after).sources.begin(), step(1, after).sources.end());
      count += form_key(step(0, before)) != form_key(step(1, after)) ? 1 : 0;
      if (std::ranges::any_of(sources, [&](StepId source) { return partners_[1][source] == kNoStep; })) continue;
      count += std::ranges::count_if(step(0, before).sources, [&](StepId source) {
        return partners_[0][source] != kNoStep && !sources.contains(partners_[0][source]);
      });
    }
    return count;
  }

  std::vector<StepMatch> finish() {
    std::vector<StepMatch> matches;
    if (models_[0].level + models_[1].level > 0) matches = match_rewritten(models_[0].level > models_[1].level ? 0 : 1);
    // What is left under one name has changed its class.
    StepLists left = all_;
    for (const size_t side : {0, 1}) {
      std::set<StepId> taken;
      for (const StepMatch& match : matches) taken.insert(match.steps[side].begin(), match.steps[side].end());
      std::erase_if(left[side], [&](StepId id) { return taken.contains(id); });
    }
    match_among(left, bare_name_key, true);
    for (const StepId id : all_[1]) {
      if (partners_[1][id] != kNoStep) matches.push_back({{{{partners_[1][id]}, {id}}}});
    }
    std::ranges::sort(matches, {}, [](const StepMatch& match) { return match.steps[1].back(); });
    return matches;
  }

 private:
  const LayerStep& step(size_t side, StepId id) const { return models_[side].steps[id]; }
  void join(StepId before, StepId after) {
    partners_[0][before] = after;
    partners_[1][after] = before;
    matched_.push_back({before, after});
  }

  void match_among(const StepLists& candidates, StepKey key_of, bool only_unique) {
    std::map<uint64_t, StepLists> groups;
    for (const size_t side : {0, 1}) {
      for (const StepId id : candidates[side]) {
        if (partners_[side][id] == kNoStep && key_of(step(side, id)) != 0)
          groups[key_of(step(side, id))][side].push_back(id);
      }
    }
    for (const auto& [key, group] : groups) {
      const size_t most = std::max(group[0].size(), group[1].size());
      if (group[0].empty() || group[1].empty() || (only_unique && most > 1)) continue;
      const bool has_weights = !step(0, group[0][0]).weights.empty() || step(0, group[0][0]).is_scaling();
      if (most > 1 && most <= kMostWeighedSteps && has_weights) {
        match_by_weights(group);
      } else {
        for (size_t index = 0; index < std::min(group[0].size(), group[1].size()); ++index)
          join(group[0][index], group[1][index]);
      }
    }
  }

  void match_by_weights(const StepLists& group) {
    // Weights that are further apart than this have nothing to do with each other, and the order decides.
    constexpr double kUnrelated = 0.7;
    std::vector<std::tuple<double, StepId, StepId>> ranked;
    for (const StepId before : group[0]) {
      for (const StepId after : group[1])
        ranked.emplace_back(std::min(kUnrelated, distance_(before, after)), before, after);
    }
    std::ranges::sort(ranked);
    for (const auto& [distance, before, after] : ranked) {
      if (partners_[0][before] == kNoStep && partners_[1][after] == kNoStep) join(before, after);
    }
  }

  std::vector<StepId> users_past_scalings(size_t side, StepId id) const {
    std::vector<StepId> found;
    for (const StepId user : users_[side][id]) {
      if (step(side, user).is_scaling() && partners_[side][user] == kNoStep)
        found.insert(found.end(), users_[side][user].begin(), users_[side][user].end());
      found.push_back(user);
    }
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
  }

  /// Matches the neighbours of matched steps, and theirs in turn.
  void spread(StepKey key_of) {
    for (size_t next = 0, back = 0; back < matched_.size();) {
      // Users go first, since the order of a sum's inputs says little.
      const bool is_forward = next < matched_.size();
      const auto [before, after] = matched_[is_forward ? next++ : back++];
      match_among(is_forward ? StepLists{users_past_scalings(0, before), users_past_scalings(1, after)}
                             : StepLists{step(0, before).sources, step(1, after).sources},
                  key_of, false);
    }
  }

  std::vector<StepId> neighbours(size_t side, StepId id) const {
    std::vector<StepId> found = step(side, id).sources;
    found.insert(found.end(), users_[side][id].begin(), users_[side][id].end());
    return found;
  }

  /// A layer that was matched with only one of the ops that spell it out is set free again.
  void release_partial_matches(size_t low) {
    const size_t high = 1 - low;
    std::vector<StepId> pending;
    for (const size_t side : {low, high}) {
      for (const StepId id : all_[side]) {
        if (partners_[side][id] != kNoStep ||
            (side == high ? is_elementary(step(side, id)) : step(side, id).sources.empty()))
          continue;
        for (const StepId other : neighbours(side, id)) pending.push_back(side == high ? other : partners_[low][other]);
      }
    }
    for (const StepId id : pending) {
      if (id == kNoStep || partners_[high][id] == kNoStep || is_elementary(step(high, id)) ||
          are_whole_alike(step(high, id), step(low, partners_[high][id])))
        continue;
      partners_[low][std::exchange(partners_[high][id], kNoStep)] = kNoStep;
    }
  }

  /// Finds each connected region of steps that are left over in both models at one place.
  std::vector<StepMatch> match_rewritten(size_t low) {
    const size_t high = 1 - low;
    release_partial_matches(low);
    std::array<std::vector<bool>, 2> is_seen = {std::vector<bool>(all_[0].size()), std::vector<bool>(all_[1].size())};
    std::array<std::vector<bool>, 2> is_crossed = is_seen;
    std::vector<StepMatch> regions;
    for (const StepId start : all_[high]) {
      StepMatch region{.is_rewritten = true};
      for (std::vector<std::pair<size_t, StepId>> pending = {{high, start}}; !pending.empty();) {
        const auto [side, id] = pending.back();
        pending.pop_back();
        const LayerStep& found = step(side, id);
        if (partners_[side][id] != kNoStep || is_seen[side][id] || found.sources.empty()) continue;
        is_seen[side][id] = true;
        region.steps[side].push_back(id);
        for (const StepId other : neighbours(side, id)) pending.emplace_back(side, other);
        for (const StepId source : found.sources) {
          if (partners_[side][source] == kNoStep || is_crossed[side][source]) continue;
          is_crossed[side][source] = true;
          for (const StepId other : users_[1 - side][partners_[side][source]]) pending.emplace_back(1 - side, other);
        }
      }
      const auto has = [&](size_t side, auto is_so) {
        return std::ranges::any_of(region.steps[side], [&](StepId id) { return std::invoke(is_so, step(side, id)); });
      };
      for (const size_t side : {0, 1}) {
        if (!has(1 - side, &LayerStep::hides_products))
          std::erase_if(region.steps[side], [&](StepId id) { return step(side, id).is_linear(); });
      }
      if (!has(low, &LayerStep::hides_products) && !has(high, [](const LayerStep& one) { return !is_elementary(one); }))
        continue;
      if (region.steps[0].empty() || region.steps[1].empty()) continue;
      for (std::vector<StepId>& steps : region.steps) std::ranges::sort(steps);
      regions.push_back(std::move(region));
    }
    return regions;
  }

  const std::array<LayerSteps, 2>& models_;
  const StepDistance& distance_;
  StepLists all_;
  StepLists partners_;
  std::array<std::vector<std::vector<StepId>>, 2> users_;
  std::vector<std::array<StepId, 2>> matched_;
};

}  // namespace

std::vector<StepMatch> match_steps(const std::array<LayerSteps, 2>& models, const StepDistance& distance) {
  StepMatcher by_name(models, distance);
  by_name.match(true);
  if (by_name.misfit() == 0) return by_name.finish();
  StepMatcher by_structure(models, distance);
  by_structure.match(false);
  return (by_structure.misfit() < by_name.misfit() ? by_structure : by_name).finish();
}

}  // namespace tracescope::inline engine
