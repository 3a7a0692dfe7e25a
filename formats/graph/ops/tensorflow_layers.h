#pragma once

#include "formats/graph/ops/dialect_tables.h"

namespace tracescope::inline formats {

/// The entries of one of TensorFlow's window attributes for the axes that are neither batch nor channels.
Dims spatial_sizes(const OpContext& context, std::string_view attribute);

/// Gives rules to the pooling, activation, normalisation and lookup ops that layers are made of.
void list_tensorflow_layers(OpTable& table);

}  // namespace tracescope::inline formats
