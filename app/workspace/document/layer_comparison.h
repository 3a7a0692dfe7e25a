#pragma once

#include "app/workspace/document/comparison.h"

namespace tracescope::inline app {

/// Whether the graphs are models whose ops have little to do with each other: they are of different formats, or only
/// one of them is quantised. Throws FileError.
bool compares_by_layers(const ComparedGraphs& graphs);

/// Compares the layers and their weights. Throws FileError or Cancelled.
Differences compare_layers(const ComparedGraphs& graphs, const std::stop_token& stop);

}  // namespace tracescope::inline app
