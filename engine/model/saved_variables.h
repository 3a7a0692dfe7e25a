#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/core/runtime.h"
#include "engine/model/model_source.h"
#include "engine/run/pruning.h"

namespace tracescope {

/// Fills the `needed` variables and tables as TensorFlow does on loading a model, and leaves all others alone. Values
/// come from `checkpoint`, or without one from the checkpoint that lies beside the file, or else from the graph's own
/// initialisers. Then the model's init op runs. Of the paths that the graph names, only those of a SavedModel's own
/// assets are opened. `checkpoint` is anything that `find_checkpoint` takes, and may end in ":NAME" for the name under
/// which it holds the model. Returns warnings. Throws FileError, UsageError or EngineError.
std::vector<std::string> load_variables(const ModelSource& source, const std::filesystem::path& checkpoint,
                                        ResourceNames needed, Runtime& runtime, const std::stop_token& stop);

}  // namespace tracescope
