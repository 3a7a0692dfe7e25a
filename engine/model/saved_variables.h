#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/core/runtime.h"
#include "engine/model/model_source.h"

namespace tracescope {

/// Gives the runtime the values of a model's variables, and returns warnings. They come from `checkpoint`, or without
/// one from the checkpoint that lies beside the file, or else from the graph's own initialisers. No path that the
/// graph names is ever opened. Throws FileError, UsageError or EngineError.
std::vector<std::string> load_variables(const ModelSource& source, std::filesystem::path checkpoint, Runtime& runtime,
                                        const std::stop_token& stop);

}  // namespace tracescope
