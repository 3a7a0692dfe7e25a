// The index is a table in LevelDB's format. LevelDB's own reader allocates whatever size a file claims for a block.

#include <snappy.h>

#include <cstring>

#include "formats/checkpoint/checkpoint.h"
#include "formats/system/error.h"
#include "formats/wire/records.h"
#include "formats/wire/wire.h"

namespace tracescope::inline formats {
namespace {

constexpr size_t kFooterSize = 48;
// Blocks may be compressed and keys share their starts, so a small file can spell a great deal.
constexpr size_t kMostExtraBytes = size_t{256} << 20;
enum BlockCompression : char { kUncompressed = 0, kSnappy = 1 };

uint32_t load_word(std::string_view bytes) {
  uint32_t word = 0;
  std::memcpy(&word, bytes.data(), sizeof(word));
  return word;
}

void spend(size_t& budget, size_t bytes) {
  if (bytes > budget) throw FormatError("it is damaged, or unpacks to over 256 MiB more than its own size");
  budget -= bytes;
}

/// The block whose offset and size `handle` reads next. It lies in the file, or else in `unpacked`.
std::string_view read_block(std::string_view file, WireReader& handle, size_t& budget, std::string& unpacked) {
  WireReader reader(file);
  const size_t offset = reader.take(handle.read_varint()).size();
  const std::string_view stored = reader.take(handle.read_varint());
  const char compression = reader.take(1)[0];
  spend(budget, stored.size());
  if (masked_checksum(file.substr(offset, stored.size() + 1)) != load_word(reader.take(4)))
    throw FormatError("it is damaged (wrong checksum)");
  if (compression == kUncompressed) return stored;
  if (compression != kSnappy) throw FormatError("it is compressed by a method other than snappy");
  size_t size = 0;
  if (snappy::GetUncompressedLength(stored.data(), stored.size(), &size)) spend(budget, size);
  if (!snappy::Uncompress(stored.data(), stored.size(), &unpacked))
    throw FormatError("it is damaged (a block cannot be unpacked)");
  return unpacked;
}

/// Calls `visit(key, value)` for each entry of a block.
template <typename Visit>
void for_each_entry(std::string_view file, WireReader& handle, size_t& budget, Visit visit) {
  std::string unpacked;
  const std::string_view block = read_block(file, handle, budget, unpacked);
  if (block.size() < 4) throw FormatError("it is damaged");
  const uint64_t restarts_size = 4 * (uint64_t{load_word(block.substr(block.size() - 4))} + 1);
  if (restarts_size > block.size()) throw FormatError("it is damaged");
  WireReader entries(block.substr(0, block.size() - restarts_size));
  for (std::string key; !entries.at_end();) {
    const uint64_t shared = entries.read_varint();
    const uint64_t own = entries.read_varint();
    const uint64_t value_size = entries.read_varint();
    if (shared > key.size()) throw FormatError("it is damaged");
    spend(budget, shared);
    key.resize(shared);
    key += entries.take(own);
    visit(key, entries.take(value_size));
  }
}

}  // namespace

std::map<std::string, std::string, std::less<>> read_checkpoint_index(std::string_view content) {
  if (content.size() < kFooterSize || !content.ends_with(kCheckpointIndexEnding))
    throw FormatError("it is not a checkpoint's index, or is cut short");
  WireReader footer(content.substr(content.size() - kFooterSize));
  footer.read_varint();
  footer.read_varint();
  std::map<std::string, std::string, std::less<>> entries;
  size_t budget = content.size() + kMostExtraBytes;
  for_each_entry(content, footer, budget, [&](const std::string& /*last_key*/, std::string_view place) {
    WireReader handle(place);
    for_each_entry(content, handle, budget,
                   [&](const std::string& key, std::string_view value) { entries.emplace(key, value); });
  });
  return entries;
}

}  // namespace tracescope::inline formats
