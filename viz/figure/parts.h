#pragma once

#include <optional>

#include "viz/figure/diagram.h"
#include "viz/figure/subject.h"

namespace tracescope::inline viz {

/// What one box of a figure stands for.
struct Grain {
  enum class Unit { kOp, kLayer, kScope };
  static constexpr int kAnyDepth = 1000;

  Unit unit = Unit::kLayer;
  /// The models or scopes at this depth are closed. It counts from 1, inside whatever holds the whole subject.
  int depth = kAnyDepth;
};

/// The subject's parts, with its inputs and outputs, and with no blocks yet. A block's parts are consecutive, and
/// blocks that are alike have them in the same order. Gives nothing if there would be more than `most_parts`.
std::optional<Diagram> find_parts(const Subject& subject, Grain grain, size_t most_parts);

}  // namespace tracescope::inline viz
