#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "app/workspace/document/document.h"
#include "engine/loading/model_source.h"

namespace tracescope::inline app {

/// The document must outlive the result. Throws FileError.
ModelSource source_of_entry(const Document& document, const GraphEntry& entry);

/// A variable or constant that has not been read yet. Its names may hold any bytes.
struct ListedWeight {
  struct Value {
    Array array;
    std::string origin;  ///< As WeightReader words it; empty for a constant.
  };

  std::string name;
  std::string key;  ///< What tells it from another of the same name: its op's path, or its key in a checkpoint.
  TensorType type;
  WeightKind kind = WeightKind::kVariable;
  bool is_unused = false;  ///< It is saved with the model, but the signature does without it.
  /// Throws UsageError, FileError or FormatError. All those of one list are for one thread.
  std::function<Value()> read;
  /// Set for a quantised weight: the numbers that it stands for. Throws as `read` does.
  std::function<Array()> read_real;
  std::optional<bool> is_trainable{};  ///< Nothing if the file does not tell.
};

struct WeightList {
  std::vector<ListedWeight> weights;
  int64_t copies_left_out = 0;  ///< Keras's export saves each weight a second time.

  /// By its name or key, or by an ending of only one name. Throws UsageError.
  const ListedWeight& find(const std::string& name) const;
};

/// The weights and large constants of the named graph. Without a name, those of the file's main graph, and for a
/// SavedModel its other variables too. The document must outlive the list. Throws UsageError or FileError.
WeightList list_weights(const Document& document, const std::string& graph);
/// `path` is anything that `find_checkpoint` takes. Throws FileError.
WeightList list_checkpoint_weights(const std::filesystem::path& path);

}  // namespace tracescope::inline app
