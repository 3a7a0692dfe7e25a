#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "formats/facts/model_facts.h"
#include "formats/reader/graph_file.h"

namespace tracescope::inline engine {

/// Counts of variables' elements, of which a SavedModel stores more than a signature uses.
struct CheckpointSurplus {
  int64_t stored = 0;
  int64_t used = 0;

  /// One sentence, without its full stop.
  std::string describe() const;
};

/// `path` is where `file` was read from, and `facts` is that of one of its graphs. Reads only the checkpoint's index.
/// Nothing unless the graph is a signature that uses less than is stored, or if the index cannot be read.
std::optional<CheckpointSurplus> find_checkpoint_surplus(const GraphFile& file, const ModelFacts& facts);

}  // namespace tracescope::inline engine
