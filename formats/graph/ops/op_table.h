#pragma once

// The one table of what an op means, by dialect and type. All other code asks here, and does not compare op names.

#include <cstdint>
#include <span>
#include <string_view>

#include "formats/graph/dialect.h"
#include "formats/graph/ops/op_class.h"

namespace tracescope::inline formats {

/// How an op steers a run. The first four run functions; the others make up TensorFlow 1's branches and loops.
enum class ControlKind : uint8_t { kNone, kCall, kIf, kCase, kWhile, kEnter, kExit, kSwitch, kMerge, kNextIteration };

/// What an op does with an iterator, an optional, a list of tensors or a lookup table.
enum class ContainerUse : uint8_t {
  kNone,
  kStartIterator,
  kNext,
  kNextAsOptional,
  kWrap,
  kUnwrap,
  kPush,
  kPop,
  kMakeTable,
  kFind,
};

/// What an op asks of a checkpoint. The first two go with its first format.
enum class RestoreKind : uint8_t { kNone, kOneTensor, kOneSlice, kManySlices };

class OpContext;

struct OpTraits {
  OpClass op_class = OpClass::kOther;
  /// See op_context.h. It may be null. The shapes of TensorFlow's ops come from the engine's rules, and not from this.
  void (*rule)(OpContext&) = nullptr;
  /// A sentence for a learner on what it is for. Empty for an op whose name says it, such as Mul.
  std::string_view purpose;
  bool is_listed = false;  ///< False for the traits that stand for every op that the table lacks.
  ControlKind control = ControlKind::kNone;
  ContainerUse container = ContainerUse::kNone;
  RestoreKind restores = RestoreKind::kNone;
  bool is_constant = false;
  bool is_placeholder = false;     ///< It can be fed, though it may have a default.
  bool is_input = false;           ///< It has no value unless it is given one: a bare placeholder, or a parameter.
  bool brings_data = false;        ///< An open first axis of its outputs is the batch.
  bool is_variable = false;        ///< It declares one. See also `is_variable` of a FlatGraph's op.
  bool is_read = false;            ///< It gives a variable's whole value.
  bool only_reads = false;         ///< It takes a variable and leaves it as it is.
  bool is_update = false;          ///< An assignment, or an optimiser's step.
  bool passes_on = false;          ///< Its output is the value of its one input.
  bool only_moves = false;         ///< It does no arithmetic on elements, so it takes any dtype as it is.
  bool is_random = false;          ///< It draws from a generator that has state.
  bool uses_table = false;         ///< It makes, fills or reads a lookup table.
  bool is_pipeline = false;        ///< One of the `tf.data` ops that the engine has.
  bool only_inspects = false;      ///< It looks at its input's shape or kind of number, and computes nothing from it.
  bool leaves_out = false;         ///< It is made to pass some elements by, as a select or a slice does.
  bool bounds_infinity = false;    ///< What it gives for an infinity is the true limit, or a comparison's answer.
  bool prepares_constant = false;  ///< Given only a stored tensor, it makes what the author thinks of as one.
  bool is_summary = false;         ///< It reports to TensorBoard.
  bool reaches_outside = false;    ///< In its own framework it uses files, the network, the clock or Python.
  bool calls_python = false;
  bool has_allowed_state = false;  ///< See `may_run_from_file`.

  // Its place in a graph.
  bool is_argument = false;        ///< It stands for a function's parameter.
  bool is_result = false;          ///< It stands for a function's result.
  bool is_boundary = false;        ///< Either of those, or their form for a device's memory.
  bool stands_for_tensor = false;  ///< A reader made it for a tensor, which its format does not count as an op.
  bool is_identity = false;        ///< It does nothing but give a tensor another name.
  bool forwards_inputs = false;    ///< Each output is the input at the same place.
  bool is_barrier = false;         ///< It only waits for other ops.
  bool is_assertion = false;
  bool is_fusion = false;        ///< Its body runs as one kernel.
  bool is_opaque = false;        ///< It runs a program that the graph does not show, which may multiply.
  bool gives_handle = false;     ///< Its `shape` is that of the variable behind its output.
  bool has_early_shape = false;  ///< Its `shape` dates from when a scalar's shape also stood for an unknown one.

  // What it computes.
  bool is_cast = false;
  bool overwrites = false;         ///< It is an update that takes no notice of the old value.
  bool is_size_query = false;      ///< It gives sizes of its one input.
  bool has_evident_value = false;  ///< `tf.get_static_value` sees through it.
  bool is_elementwise = false;     ///< It works element by element, though its shape rule is not one of the usual ones.
  bool runs_along_axis = false;    ///< It keeps the shape, but an element comes from other places on an axis.
  bool sums_over_batch = false;
  bool joins_replicas = false;      ///< Its result may come from another device.
  bool allows_empty_lists = false;  ///< An input that is a list may have no tensors.
  bool runs_when_dead = false;      ///< It runs even after an op on a branch that was not taken.

  // How it is differentiated.
  bool is_gradient = false;  ///< It is the backward kernel of another op.
  bool hides_from_tape = false;
  bool gives_own_gradient = false;  ///< As its second output.
  bool opens_scope = false;         ///< Its Python function opens a name scope, which its backward ops go under.

  /// The attributes that name the functions that it runs. A Case's one attribute is a list.
  std::span<const std::string_view> body_attrs() const;
  /// Which of its inputs feeds a body's first parameter, or -1 if it runs no body.
  int first_body_input() const;
  bool has_default() const { return is_placeholder && !is_input; }
  bool takes_element() const { return container == ContainerUse::kNext || container == ContainerUse::kNextAsOptional; }
  bool is_branching() const { return control == ControlKind::kIf || control == ControlKind::kCase; }
};

/// The result lives as long as the program. Thread-safe, and about as cheap as comparing two names. For an op of a
/// Graph or a FlatGraph, ask their `traits`, which know the dialect.
const OpTraits& op_traits(std::string_view op, Dialect dialect = Dialect::kTensorFlow);

/// Whether a graph from a file may run the op's kernel. It may if the op is declared to have no state and stays
/// inside, or is listed as one whose kernel touches nothing but the run's own Runtime. So a new kernel with state does
/// not run from files until it is listed.
bool may_run_from_file(std::string_view op);

}  // namespace tracescope::inline formats
