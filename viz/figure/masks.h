#pragma once

#include "viz/figure/diagram.h"

namespace tracescope::inline viz {

/// What a part could have to do with a mask.
enum class MaskUse : uint8_t {
  kNone,
  kSource,  ///< An input of whole numbers or truth values.
  kTest,    ///< A plain step that gives truth values.
  kStep,    ///< Any other step without weights that only calculates or rearranges.
  kJoin,    ///< It takes all its inputs as data, as a concatenation does.
};

/// Leads the edges past the parts that only prepare a mask for others, and returns a flag for each of those. An input
/// that reaches a part anyway gets no second line to it for its mask.
std::vector<bool> bypass_masks(std::vector<Part>& parts, const std::vector<MaskUse>& uses);

}  // namespace tracescope::inline viz
