#pragma once

// How TensorFlow and Keras name what they add to a graph. An author may give a layer any of these names, so each answer
// is only a hint, which whoever asks must confirm from the dataflow. A result points into its argument.

#include <string_view>

#include "formats/facts/model_facts.h"

namespace tracescope::inline engine {

/// "train/gradients" of "train/gradients/MatMul_grad": the scope up to its first part that is named as a backward pass
/// is. Empty if it has none.
std::string_view gradient_root(std::string_view scope);
/// Whether that root is a GradientTape's, and not one of `tf.gradients`.
bool is_tape_root(std::string_view root);
/// What the name of a backward op under `root` says of its forward op. `tf.gradients` gives that op's name. A tape
/// gives its scope, and for some ops their whole name.
std::string_view mirrored_name(std::string_view name, std::string_view root);

/// The scope up to its last part that is named as a saver, an initialiser or a check of one is. Empty if it has none.
std::string_view bookkeeping_root(std::string_view scope);
/// Whether the op has the name of the assignment that gives the variable its first value.
bool is_named_as_initializer(std::string_view op, std::string_view variable);
/// kGradients or kBookkeeping for a function that TensorFlow generates for those, and otherwise kModel.
Role role_of_function(std::string_view name);
/// kLoss or kMetrics for a name that people and Keras give to those, and otherwise kModel.
Role objective_named(std::string_view name);

/// "dense/MatMul" of "replica_1/dense/MatMul". Under a distribution strategy, the first replica has no such scope.
std::string_view without_replica(std::string_view name);
/// A captured variable is named after its first read, and only the start of that name tells variables apart.
std::string_view captured_variable_name(std::string_view name);
/// Whether it has the name of one of the ops in which a graph from `tf.function` ends.
bool is_named_as_result(const Node& node);
/// Whether its author named it, where TensorFlow would have called an `AddV2` "add_3".
bool has_chosen_name(const Node& node);

}  // namespace tracescope::inline engine
