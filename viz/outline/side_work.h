#pragma once

// The ops that compute something, but nothing that an author thinks of as a step of the model.

#include <span>

#include "viz/outline/plumbing.h"

namespace tracescope::inline viz {

/// Folds the ops with which AutoGraph counts the rounds of a loop over a range, where nothing uses the count.
void fold_unused_loop_counts(const FlatGraph& flat, Folding& folding);

/// Folds a model's ops that no result needs, those that follow from shapes and constants alone, and those that only
/// rearrange or convert a weight. It comes before `fold_plumbing`.
void fold_side_work(const ModelFacts& facts, Folding& folding);

/// Makes plumbing of mask arithmetic, and of each pair that quantises a tensor and turns it back. They join the one box
/// that feeds them, which can make no cycle. It comes after `fold_plumbing`.
void fold_masks_and_quantising(const ModelFacts& facts, std::span<const Terminal> terminals, Folding& folding);

}  // namespace tracescope::inline viz
