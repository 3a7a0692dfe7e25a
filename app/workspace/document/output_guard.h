#pragma once

// Keeps an output from replacing a file that the user would miss. Call it before the slow work that makes the output.
// Links are followed, and the spelling of a path makes no difference. Thread-safe.

#include <filesystem>
#include <vector>

namespace tracescope::inline app {

/// Throws UsageError if `output` is one of the inputs, or a part of one: any file that its reader opens, or
/// would open for a weight. An input is a file, a folder, a checkpoint's prefix, or the value
/// of a feed as the user gave it, such as "data.npz:key". Inputs that name nothing are passed over. It also throws for
/// a file of any other SavedModel, which the rest of that model would no longer fit.
void check_spares_inputs(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs);

/// For a screenshot or a tensor, which may be written under any name. It also throws UsageError if `output` is any
/// script, model, checkpoint, log or trace at all, or any binary file but an array or a PNG, and FileError if it cannot
/// be read to find that out.
void check_spares_inputs_and_models(const std::filesystem::path& output,
                                    const std::vector<std::filesystem::path>& inputs);

}  // namespace tracescope::inline app
