#pragma once

// Turns a layer's settings and a call's arguments, as either version of Keras writes them, into the one description
// that the op table's rules read. formats/graph/ops/keras_call.h says what that holds.

#include <string>
#include <vector>

#include "formats/keras/keras_config.h"

namespace tracescope::inline formats {

/// A tensor as a file names it.
struct KerasReference {
  std::string layer;
  int64_t call = 0;
  int64_t port = 0;
  TensorType recorded{};  ///< Keras 3 notes each tensor's type where it is used.
};

struct KerasArguments {
  KerasJson description = KerasJson::value_t::null;
  std::vector<KerasReference> tensors;  ///< The first argument's come first, however it is passed.
  bool is_keras_3 = false;
  bool is_operation = false;
};

/// `call` is one of the layer's `inbound_nodes`, or null in a chain of layers. Throws FormatError.
KerasArguments read_keras_arguments(const KerasJson& layer, const KerasJson& call);

/// Those of a model's `input_layers` or `output_layers`, with a dict's in the order of its keys, as Keras has them.
std::vector<KerasReference> keras_references_in(const KerasJson& structure);

}  // namespace tracescope::inline formats
