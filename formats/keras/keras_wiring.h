#pragma once

#include <string>
#include <vector>

#include "formats/keras/keras_config.h"

namespace tracescope {

/// The calls of one model's layers, and which results each takes. It points into the model's JSON.
struct KerasWiring {
  struct Source {
    size_t call = 0;
    int32_t port = 0;
    TensorType recorded{};  ///< Keras 3 notes each tensor where it is used.
  };
  struct Call {
    const KerasJson* layer = nullptr;
    std::string name;
    std::string group;  ///< Its class in snake case, numbered among the model's layers of that class.
    std::vector<Source> inputs{};
    const KerasJson* arguments = nullptr;  ///< Null in a chain of layers.
  };

  /// The layers of the model, or none if it has no graph of them.
  static const KerasJson::array_t& layers_of(const KerasJson& model);
  /// Throws FormatError if a call takes what no layer gives.
  explicit KerasWiring(const KerasJson& model);

  std::vector<Call> calls;    ///< A call's sources may come after it.
  std::vector<size_t> order;  ///< Of the calls, with sources first.
  std::vector<Source> inputs;
  std::vector<Source> outputs;
};

}  // namespace tracescope
