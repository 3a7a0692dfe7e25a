#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "engine/analysis/layer_steps.h"

namespace tracescope::inline engine {

/// Steps of two models, by side, that do the same work. Each list is in the order of the data. It has one
/// step, unless they are rewritten.
struct StepMatch {
  std::array<std::vector<StepId>, 2> steps;
  /// One model spells out in simpler ops what the other has as layers, so only their weights can be compared.
  bool is_rewritten = false;
};

/// How unlike the weights of an earlier and a later step are; 0 if they are equal.
using StepDistance = std::function<double(StepId before, StepId after)>;

/// Matches steps by name and then by structure, and again by structure first, since generated names shift, and
/// returns whichever fits better, in the order of the later model. `distance` is asked only about a few steps that
/// nothing else tells apart. The time is close to linear.
std::vector<StepMatch> match_steps(const std::array<LayerSteps, 2>& models, const StepDistance& distance);

}  // namespace tracescope::inline engine
