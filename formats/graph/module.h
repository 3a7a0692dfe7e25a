#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/graph/dialect.h"
#include "formats/graph/graph.h"

namespace tracescope::inline formats {

/// No GraphDef may hold more nodes than this, functions included.
inline constexpr int64_t kMaxNodes = 5'000'000;
/// A few bytes can claim any number of outputs, as Unpack's `num` does. These bound one op's, and one GraphDef's.
inline constexpr int64_t kMaxOutputsPerNode = 65'536;
inline constexpr int64_t kMaxListedOutputs = 2'000'000;

/// One GraphDef, indexed: its top-level graph and the functions of its library. Immutable, so any thread may read it.
class Module {
 public:
  /// Throws FormatError if the bytes are not a binary GraphDef. Dangling inputs and repeated names are only warnings.
  explicit Module(Bytes graph_def);
  /// The same library, with a part of the top-level graph in place of the whole.
  Module(const Module& whole, Graph part)
      : bytes_(whole.bytes_), main_(std::move(part)), library_(whole.library_), dialect_(whole.dialect_) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  /// The whole GraphDef.
  const Bytes& bytes() const { return bytes_; }
  Dialect dialect() const { return dialect_; }
  bool is_translated() const { return dialect_ != Dialect::kTensorFlow; }
  const Graph& main() const { return main_; }
  std::span<const Graph> functions() const { return library_->functions; }
  /// Null if the library has no such function.
  const Graph* find_function(std::string_view name) const;
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Library {
    std::vector<Graph> functions;
    std::unordered_map<std::string_view, size_t> indices;
  };

  Bytes bytes_;
  Graph main_;
  std::shared_ptr<Library> library_ = std::make_shared<Library>();
  Dialect dialect_ = Dialect::kTensorFlow;
  std::vector<std::string> warnings_;
};

/// The number of top-level nodes in a binary GraphDef, without indexing it. Throws FormatError.
int64_t count_nodes(std::string_view graph_def);
/// TensorFlow runs an eager op as a function of that op alone, and logs it like any other. Throws FormatError.
bool wraps_one_op(std::string_view graph_def);

}  // namespace tracescope::inline formats
