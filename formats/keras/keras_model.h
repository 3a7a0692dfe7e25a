#pragma once

#include <string_view>

#include "formats/keras/keras_weights.h"
#include "formats/reader/graph_file.h"

namespace tracescope::inline formats {

/// Adds the graph of layers that the JSON describes, in which each call of a layer is a scope with one op. With an
/// empty description there are only the weights' groups. No code in it is loaded. The result is valid until the file's
/// next graph. Throws FormatError.
StoredGraph& add_keras_model(std::string_view description, KerasWeights weights, GraphFile& file);

/// Adds what the object says of the version of Keras, its backend and the date.
void add_keras_properties(const KerasJson& object, GraphFile& file);

}  // namespace tracescope::inline formats
