#pragma once

#include <string_view>

#include "formats/trace/model_notes.h"

namespace tracescope::inline formats {

/// The layers in the `keras_metadata.pb` that Keras 2 writes into a SavedModel, as notes by name. A name that stands
/// for unlike layers gets none. Throws FormatError.
[[nodiscard]] ModelNotes read_keras_metadata(std::string_view content);

}  // namespace tracescope::inline formats
