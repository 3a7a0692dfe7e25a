#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/building/operand.h"
#include "engine/tracing/concrete_function.h"

namespace tracescope::inline engine {

/// One tensor or variable of a call, in the order of `graph_inputs(signature)`.
struct CallInput {
  Tensor tensor;      ///< A variable's handle. Absent when only a spec was given.
  std::string name;   ///< For its placeholder.
  int32_t order = 0;  ///< Placeholders are created in this order, which for a dict is that of insertion.
};

struct CallArguments {
  Signature signature;
  std::vector<CallInput> inputs;
};

/// The language-neutral heart of `tf.function`: it decides when to trace, and does. Thread-safe: while one thread
/// traces, the others wait, and then find its trace.
class TraceCache {
 public:
  /// Runs the function's code on placeholders, one per input, and returns its results.
  using Body = std::function<std::vector<Operand>(const Tensors& placeholders)>;

  struct Lookup {
    std::shared_ptr<ConcreteFunction> function;
    bool traced = false;
  };

  /// `input_signature` fixes the types of the parameters that it names.
  TraceCache(FunctionRecord description, Signature input_signature);

  /// The most specific trace that accepts the arguments, made now if there is none. If the first trace creates
  /// variables, the function is traced once more, and after that it may never create any.
  /// Throws EngineError, and whatever `body` throws.
  Lookup find_or_trace(const CallArguments& arguments, const Body& body);

  /// Notes in the active recording, if there is one, that a call did not fit the input signature.
  void record_rejection(std::string reason) const;
  /// The same for a body that is raising an error. Only from within that body.
  void record_failure(Signature signature, std::string error, SourceLine raised_at) const;

  std::vector<std::shared_ptr<ConcreteFunction>> traces() const;
  size_t trace_count() const;

 private:
  /// Traces serve only calls from where they were made: eager code, or one explicit graph.
  struct Table {
    std::vector<std::shared_ptr<ConcreteFunction>> all;
    std::vector<std::shared_ptr<ConcreteFunction>> with_unknown_shapes;
    std::unordered_map<std::string, std::shared_ptr<ConcreteFunction>> by_key;
  };

  Signature apply_input_signature(const Signature& signature) const;
  static std::shared_ptr<ConcreteFunction> find(const Table& table, const Signature& signature);
  std::shared_ptr<ConcreteFunction> trace(const Signature& signature, std::span<const CallInput> inputs,
                                          const Body& body);

  /// Recursive, since a body may call its own function. Behind a pointer, so that the cache can be moved.
  std::shared_ptr<std::recursive_mutex> mutex_ = std::make_shared<std::recursive_mutex>();
  uint64_t id_ = reserve_ids();
  FunctionRecord description_;
  Signature input_signature_;
  std::unordered_map<uint64_t, Table> tables_;
  std::vector<std::shared_ptr<ConcreteFunction>> traces_;
};

/// While set, calling a function runs its code instead of a trace.
void run_functions_eagerly(bool enabled);
bool functions_run_eagerly();

/// While set on this thread, functions use traces that are kept apart from those that serve calls. As in TensorFlow, a
/// SavedModel thus holds Python's values as they are when it is saved.
void trace_for_saving(bool enabled);

}  // namespace tracescope::inline engine
