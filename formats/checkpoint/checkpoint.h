#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/checkpoint/tensor_region.h"
#include "formats/system/bytes.h"
#include "formats/values/array.h"

namespace tracescope::inline formats {

inline constexpr std::string_view kCheckpointIndexEnding = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";

/// The entries of a checkpoint's `.index` file, still encoded, by key. A checkpoint of the first format is such a table
/// too. Throws FormatError.
std::map<std::string, std::string, std::less<>> read_checkpoint_index(std::string_view content);

/// The tensors in `PREFIX.index` and `PREFIX.data-*`, or in the files of the first format, which TensorFlow wrote
/// before 0.12. Opening reads only the index, so a tensor that is damaged, or of a dtype that an Array cannot hold,
/// costs only itself. Not thread-safe. Every method throws FileError.
class Checkpoint {
 public:
  explicit Checkpoint(std::filesystem::path prefix);

  const std::filesystem::path& prefix() const { return prefix_; }
  /// Sorted. A tensor that was saved in slices is listed once.
  std::vector<std::string> keys() const;
  bool contains(std::string_view key) const;
  /// Without reading the tensor.
  TensorType type_of(std::string_view key) const;
  /// The whole tensor, or the part that `shape_and_slice` names in a RestoreV2's notation.
  Array read(std::string_view key, std::string_view shape_and_slice = "");

 private:
  /// A stored run of elements: a whole tensor, or one slice of it.
  struct Piece {
    TensorRegion region;
    const std::string* entry = nullptr;  ///< In `entries_`.
  };
  struct Layout {
    TensorType type;
    std::vector<Piece> pieces;
  };

  void open_first_format();
  /// These three throw FormatError.
  Layout layout_of(std::string_view key) const;
  Array read_piece(const Piece& piece, DType dtype);
  Array assemble(const Layout& layout, const TensorRegion& wanted);

  std::filesystem::path prefix_;
  std::filesystem::path index_path_;
  std::filesystem::path path_in_use_;  ///< The file to blame for a failure.
  bool is_first_format_ = false;
  std::map<std::string, std::string, std::less<>> entries_;
  int32_t shard_count_ = 1;
  std::map<int32_t, Bytes> shards_;
  /// The parts of a variable are asked for one after another, and may all lie in one piece.
  std::pair<const std::string*, Array> last_piece_;
};

/// The tensor that an index entry describes, out of its shard. Throws FormatError.
Array read_checkpoint_tensor(std::string_view entry, std::string_view shard);

}  // namespace tracescope::inline formats
