#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/facts/model_facts.h"

namespace tracescope::inline formats {

/// One feature that a graph reads from serialized `tf.Example` messages.
struct ExampleFeature {
  std::string name;       ///< Any bytes.
  std::string_view kind;  ///< "dense", "sparse" or "ragged".
  TensorType type;        ///< Of one example.
  bool is_required = false;
  OpId input = kNoOp;   ///< The op that is fed the examples.
  OpId parser = kNoOp;  ///< The op that parses them.
};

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
  /// The part of that which training changes. Nothing unless the file or the graph tells it of every parameter.
  std::optional<int64_t> trainable_count;
  /// The variables that the graph reads, though neither its saver nor its initialiser gives them a value. Running the
  /// graph as a server does then fails.
  std::vector<NamedTensor> unrestored_variables;
  bool is_frozen = false;
  int64_t variables_without_shape = 0;
  int64_t optimizer_state_count = 0;
  int64_t other_state_count = 0;
  bool are_outputs_guessed = false;
  std::vector<ExampleFeature> features;  ///< Of the inputs that take serialized `tf.Example` messages.

  /// Says so if they are a guess.
  const char* outputs_heading() const { return are_outputs_guessed ? "Outputs (a guess)" : "Outputs"; }
};

/// "25,636,712 in 320 variables", and what is not counted.
std::string describe_parameters(const GraphInterface& interface);

}  // namespace tracescope::inline formats
