#pragma once

// `tf.saved_model.save`, once the program's objects have been taken apart.

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

struct ModelParts {
  /// An eager tensor that a function captured, or a variable's handle.
  struct Value {
    Tensor tensor;
    std::string name;  ///< Of a constant's node, or a variable's key in the checkpoint.
  };
  struct Signature {
    std::string name;
    std::shared_ptr<OpGraph> body;
    std::vector<std::string> inputs;  ///< One key for each of the body's parameters.
    std::vector<std::string> outputs;
  };

  std::vector<Value> values;  ///< All that the functions capture is among them.
  std::vector<std::shared_ptr<OpGraph>> functions;
  std::vector<Signature> signatures;
  std::string object_graph;  ///< An encoded SavedObjectGraph.
  std::map<std::string, Array> checkpoint;
};

/// Makes the folder if need be. A failure leaves an earlier model in it whole. Beside the functions, `saved_model.pb`
/// gets a plain graph which restores the variables and calls each signature, as a server needs. Throws EngineError,
/// FormatError and FileError.
void write_saved_model(const std::filesystem::path& folder, const ModelParts& parts);

}  // namespace tracescope::inline engine
