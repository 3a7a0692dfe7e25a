#pragma once

#include <string>
#include <vector>

#include "formats/keras/keras_config.h"

namespace tracescope::inline formats {

/// The layers of the model, or none if it has no graph of them.
const KerasJson::array_t& keras_layers_of(const KerasJson& model);
/// The layer itself if it has such a graph, or the model that a TimeDistributed holds, or null.
const KerasJson* keras_model_in(const KerasJson& layer);
/// It may be empty.
std::string keras_layer_name(const KerasJson& layer);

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
    KerasJson description{};  ///< For the layer's rule.
    bool is_operation = false;
    std::vector<Source> inputs{};
    std::vector<TensorType> recorded{};    ///< Of its outputs, as far as they are used.
    const KerasJson* arguments = nullptr;  ///< Null in a chain of layers.
  };

  /// Throws FormatError if a call takes what no layer gives.
  explicit KerasWiring(const KerasJson& model);
  KerasWiring(const KerasWiring&) = delete;
  KerasWiring& operator=(const KerasWiring&) = delete;

  /// For each of the model's inputs, which tensor of a call with this description feeds it, or kNone.
  Dims inputs_among(const KerasJson& description) const;

  std::vector<Call> calls;    ///< A call's sources may come after it.
  std::vector<size_t> order;  ///< Of the calls, with sources first.
  std::vector<Source> inputs;
  std::vector<Source> outputs;

 private:
  void wire_chain(const KerasJson& model);
  void wire_graph(const KerasJson& model);

  const KerasJson* input_structure_;
  KerasJson implied_input_;  ///< The input layer of a chain that lists none.
};

}  // namespace tracescope::inline formats
