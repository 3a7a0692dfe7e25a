#pragma once

#include <string>
#include <vector>

#include "engine/analysis/example_features.h"
#include "formats/facts/model_facts.h"
#include "formats/reader/graph_file.h"

namespace tracescope {

struct NamedTensor {
  std::string name;
  TensorType type;
  OpId op = kNoOp;                          ///< Where to find it in the picture, if anywhere.
  WeightKind kind = WeightKind::kVariable;  ///< Only of a variable.
};

/// What a graph takes, gives and remembers.
struct GraphInterface {
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> outputs;
  std::vector<NamedTensor> variables;  ///< Of every kind.
  /// The elements of the model's variables of known shape, or for a frozen graph, of its floating-point constants.
  int64_t parameter_count = 0;
  bool is_frozen = false;
  int64_t variables_without_shape = 0;
  int64_t optimizer_state_count = 0;
  int64_t other_state_count = 0;
  bool are_outputs_guessed = false;
  std::vector<ExampleFeature> features;  ///< Of the inputs that take serialized `tf.Example` messages.

  /// Says so if they are a guess.
  const char* outputs_heading() const { return are_outputs_guessed ? "Outputs (a guess)" : "Outputs"; }
};

/// Taken from the signature or the trace's outputs, either of which may be null, or from the graph's own results.
/// Otherwise the inputs are its placeholders and the outputs are a guess.
GraphInterface find_interface(const ModelFacts& facts, const ServingSignature* signature,
                              const std::vector<std::string>* traced_outputs);

/// For a run, which must supply every handle that the graph takes: those of iterators and tables are among the
/// variables here, without a type. With `notes`, a variable is listed under its path and then under its node's name.
GraphInterface find_interface(const FlatGraph& flat, const ServingSignature* signature,
                              const std::vector<std::string>* traced_outputs, const ModelNotes* notes = nullptr);

/// "25,636,712 in 320 variables", and what is not counted.
std::string describe_parameters(const GraphInterface& interface);

}  // namespace tracescope
