#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/core/runtime.h"
#include "engine/loading/model_source.h"
#include "engine/run/pruning.h"

namespace tracescope::inline engine {

/// The folder that the model is, or lies in.
std::filesystem::path folder_of(const ModelSource& source);
/// What the file says of the source's GraphDef; nothing for a trace.
StoredGraph stored_graph_of(const ModelSource& source);
/// The prefix of the checkpoint that was saved with the model; empty if there is none.
std::filesystem::path own_checkpoint(const ModelSource& source);
/// The restore op of each Saver. The one that the file declares comes first.
std::vector<NodeId> find_savers(const Graph& graph, const StoredGraph& stored);
/// The name under which a variable's node shares its value.
std::string resource_name(const Graph& graph, NodeId variable);

struct LoadedVariables {
  std::vector<std::string> warnings;
  ResourceNames initialized;  ///< Those that no checkpoint had, and that got a value from the graph's initialisers.
};

/// Fills the `needed` variables and tables as TensorFlow does on loading a model, and leaves all others alone. Values
/// come from `checkpoint`, or without one from the checkpoint that lies beside the file, or else from the graph's own
/// initialisers. Then the model's init op runs. Of the paths that the graph names, only those of a SavedModel's own
/// assets are opened. `checkpoint` is anything that `find_checkpoint` takes, and may end in ":NAME" for the name under
/// which it holds the model. Throws FileError, UsageError or EngineError.
LoadedVariables load_variables(const ModelSource& source, const std::filesystem::path& checkpoint, ResourceNames needed,
                               Runtime& runtime, const std::stop_token& stop);

}  // namespace tracescope::inline engine
