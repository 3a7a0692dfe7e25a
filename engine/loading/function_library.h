#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/core/op_graph.h"
#include "formats/graph/module.h"

namespace tracescope::inline engine {

/// The functions of a SavedModel, for `tf.saved_model.load`. Each is rebuilt on its first use into a body like those
/// that tracing makes, so it can be called, traced into, differentiated and saved again. An op that a file may not run,
/// or that would call Python, fails if it is reached. Not thread-safe. Methods throw EngineError and FormatError.
class FunctionLibrary {
 public:
  explicit FunctionLibrary(Bytes graph_def) : module_(std::move(graph_def)) {}

  /// As `call_body`. `inputs` are the function's parameters, and then what it captured.
  Tensors call(const std::string& name, const Tensors& inputs);
  /// The value of a Const of the graph itself.
  Array constant(const std::string& name) const;

 private:
  class Rebuilder;

  /// A file does not always say what a function's variables hold, so that is taken from its first caller's `arguments`.
  std::shared_ptr<OpGraph> body(const std::string& name, const ValueInfos& arguments, int depth);

  Module module_;
  std::map<std::string, std::shared_ptr<OpGraph>> bodies_;
};

}  // namespace tracescope::inline engine
