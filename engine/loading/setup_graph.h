#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/run/pruning.h"
#include "formats/graph/module.h"

namespace tracescope::inline engine {

/// The ops of a model that restore or initialise, cut down to those that fill certain variables and tables.
struct SetupGraph {
  /// A tensor's name, and the text that it is fed.
  using Feed = std::pair<std::string, std::string>;

  /// `targets` are nodes of the module's top-level graph. Whatever the remaining ops read is added to `needed`.
  SetupGraph(const Module& module, std::span<const NodeId> targets, std::span<const Feed> feeds, ResourceNames& needed);

  std::shared_ptr<OpGraph> graph;
  ResourceNames filled;
  std::vector<std::string> keys;  ///< That it reads from a checkpoint, as far as they are constants.
};

}  // namespace tracescope::inline engine
