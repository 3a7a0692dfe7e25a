#pragma once

// What an op's box says that the op computes. All of it is printable.

#include <string>

#include "viz/outline/outline.h"

namespace tracescope::inline viz {

/// It is that of no op unless the op is drawn as a step of a model, so that other boxes decode nothing.
OpMeaning drawn_meaning(const Outline& outline, OpId op);

/// "Conv 32, 3×3, stride 2, relu". It starts with the op's own type where no common word says as much.
std::string computation_text(const FlatGraph& flat, OpId op, const OpMeaning& meaning);

/// "income − costs" or "count += 1", by the names that the operands are drawn with. Empty if there is none to show.
std::string formula_text(const Outline& outline, OpId op);

/// "batch×16" for an input whose file names its open sizes, and else the shape's own label.
std::string shape_text(const FlatGraph& flat, OpId op, const Shape& shape);

}  // namespace tracescope::inline viz
