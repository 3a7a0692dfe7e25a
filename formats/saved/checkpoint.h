#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "formats/support/bytes.h"
#include "formats/values/array.h"

namespace tracescope {

inline constexpr std::string_view kCheckpointIndexEnding = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";

/// The entries of a checkpoint's `.index` file, still encoded, by key. Throws FormatError.
std::map<std::string, std::string, std::less<>> read_checkpoint_index(std::string_view content);

/// The tensors in `PREFIX.index` and `PREFIX.data-*`. Not thread-safe. Every method throws FileError.
class Checkpoint {
 public:
  explicit Checkpoint(std::filesystem::path prefix);

  Array read(std::string_view key);

 private:
  std::filesystem::path prefix_;
  std::map<std::string, std::string, std::less<>> entries_;
  int32_t shard_count_ = 1;
  std::map<int32_t, Bytes> shards_;
};

/// The tensor that an index entry describes, out of its shard. Throws FormatError.
Array read_checkpoint_tensor(std::string_view entry, std::string_view shard);

}  // namespace tracescope
