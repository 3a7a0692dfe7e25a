#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "formats/reader/foreign_tensor.h"
#include "formats/system/bytes.h"
#include "formats/trace/trace_log.h"

namespace tracescope::inline formats {

class ScratchFolder;

/// The name of a row in the table of readers. Only a kind that other code treats specially needs a constant.
struct FileKind {
  std::string_view name;  ///< A literal.

  bool operator==(const FileKind&) const = default;

  static const FileKind kGraphDef, kMetaGraph, kSavedModel, kEvents, kTrace, kKeras;
};
inline constexpr FileKind FileKind::kGraphDef{"graphdef"};
inline constexpr FileKind FileKind::kMetaGraph{"metagraph"};
inline constexpr FileKind FileKind::kSavedModel{"savedmodel"};
inline constexpr FileKind FileKind::kEvents{"events"};
inline constexpr FileKind FileKind::kTrace{"trace"};
inline constexpr FileKind FileKind::kKeras{"keras"};

/// As in the JSON of `info`.
inline std::string_view kind_name(FileKind kind) { return kind.name; }

/// A named way to call a saved graph.
struct ServingSignature {
  struct Tensor {
    std::string key;
    std::string tensor_name;
    TensorType type;
    std::vector<float> scales{};  ///< Of a quantised tensor: one, or one for each channel. Empty for any other.
    std::vector<int64_t> zero_points{};
  };

  std::string name;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
};

/// One GraphDef in a file.
struct StoredGraph {
  Bytes graph_def;   ///< Binary, whatever the file was.
  std::string name;  ///< A meta graph's tags, or the tag in a log; may be empty.
  std::string run;   ///< In a log folder, the subfolder that it came from.
  bool is_for_serving = false;
  std::vector<ServingSignature> signatures;  ///< Sorted by name.
  std::string restore_op;                    ///< What loads the variables from a checkpoint; may be empty.
  std::string restore_filename;              ///< The tensor that tells it the checkpoint's path.
  std::vector<std::string> init_ops;         ///< What runs after the variables are restored.
  /// Each tensor that is fed an asset's path, with that asset's name.
  std::vector<std::pair<std::string, std::string>> assets;
  bool is_eager_op = false;                 ///< In a log: TensorFlow made it to run one op outside any function.
  std::shared_ptr<const ModelNotes> notes;  ///< May be null.
  bool is_translated = false;  ///< From another format. It then has one signature, which stands for all of it.
  Bytes optimized;             ///< What TensorFlow's optimiser made of it; may be empty.
};

/// When the ops of a file's graphs ran.
struct StoredProfile {
  Bytes content;
  bool is_step_stats = false;  ///< Of a RunMetadata. Otherwise it is an XSpace.
  std::string name;            ///< Where it was found.
  std::string run;             ///< It is of the graphs of this run only, unless this is empty.
};

/// A file taken apart, with its graphs not yet indexed.
struct GraphFile {
  FileKind kind = FileKind::kGraphDef;
  std::vector<StoredGraph> graphs;  ///< In stored order. Empty for a trace, whose graphs are in its log.
  /// For a saved model, the traces of its functions, without calls.
  std::optional<TraceLog> log;
  std::vector<std::string> warnings;
  /// What the file says of itself, as names and values: "format version", "producer", "opset". Any bytes.
  std::vector<std::pair<std::string, std::string>> properties;
  std::vector<std::pair<std::string, std::string>> metadata;  ///< What its author added to that. Any bytes.
  std::vector<StoredProfile> profiles;                        ///< The oldest first.
  std::vector<ForeignTensor> tensors;                         ///< The weights of its translated graphs.
  /// The file or folder that was read in the end, beside which its checkpoint and assets lie. Empty for a script's
  /// trace.
  std::filesystem::path location;
  std::vector<std::shared_ptr<const ScratchFolder>> scratch_folders;  ///< Where an archive was unpacked.
};

/// Recognises a file, an archive, or a folder of a model, its versions or its logs, by its content. Throws FileError,
/// which for a kind of file that holds no graph says what it is and what to do. Nothing in the file is executed, and no
/// file that it names is opened.
[[nodiscard]] GraphFile read_graph_file(const std::filesystem::path& path);

}  // namespace tracescope::inline formats
