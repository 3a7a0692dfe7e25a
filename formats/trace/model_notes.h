#pragma once

// What a running program, or a file beside the graph, knew about a model that its GraphDef does not say.
// Every text may hold any bytes.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "formats/trace/trace_log.h"

namespace tracescope::inline formats {

struct LayerNote {
  /// The name scope of one call of the layer, as its ops have it: "reader_1/dense_1". If it is empty, the note is for
  /// every scope that is called `name`.
  std::string scope;
  std::string name;  ///< Its author's: "dense".
  std::string type;  ///< Its class.
  /// Those that its author chose, as Python would write them: {"units", "8"}, {"activation", "relu"}.
  std::vector<std::pair<std::string, std::string>> settings;
  SourceLine made_at;
  bool is_model = false;  ///< It is there to hold other layers.
};

struct ModelNotes {
  std::vector<LayerNote> layers;
  /// Variables' paths, such as "embed/embeddings", by the name of the top-level node that stands for each.
  std::map<std::string, std::string, std::less<>> variable_paths;
  /// By a saved function's name: for each of its last parameters, which it captured, whether training changes it.
  std::map<std::string, std::vector<std::optional<bool>>, std::less<>> trainable_captures;
  /// The nodes of the variables that a TensorFlow 1 graph lists as trainable.
  std::set<std::string, std::less<>> trainable_nodes;
  /// The ops that restore and initialise a saved graph. Empty if it has no saver.
  std::vector<std::string> loading_ops;
};

}  // namespace tracescope::inline formats
