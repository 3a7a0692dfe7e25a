#pragma once

#include "viz/figure/diagram.h"

namespace tracescope::inline viz {

/// When two stretches of parts count as one block that comes twice. The classes and wiring must always be the same.
enum class Likeness { kSameSettings, kAnySettings };

/// Makes a diagram without blocks shorter. A block that comes several times in a row, each feeding the next, is kept
/// once. In all but a small diagram, normalisations and activations become followers of the part before them, and
/// the parts between two bottlenecks get a frame if their names begin alike. The notes say what was done.
void condense(Diagram& diagram, Likeness likeness);

}  // namespace tracescope::inline viz
