// The index is a table in LevelDB's format. LevelDB's own reader allocates whatever size a file claims for a block.

#include "formats/saved/checkpoint.h"

#include <fmt/format.h>

#include <cstring>

#include "formats/graph/proto_convert.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/support/error.h"
#include "formats/support/file_io.h"
#include "formats/support/text.h"
#include "formats/wire/records.h"
#include "formats/wire/wire.h"

namespace tracescope {
namespace {

constexpr size_t kFooterSize = 48;
// Keys share their starts, so a small file can spell a great many long ones.
constexpr size_t kMostKeyBytes = size_t{256} << 20;

uint32_t load_word(std::string_view bytes) {
  uint32_t word = 0;
  std::memcpy(&word, bytes.data(), sizeof(word));
  return word;
}

std::string_view part_of(std::string_view whole, uint64_t offset, uint64_t size) {
  if (offset > whole.size() || size > whole.size() - offset) throw FormatError("it is cut short or damaged");
  return whole.substr(offset, size);
}

/// Calls `visit(key, value)` for each entry of the block whose offset and size `handle` reads next.
template <typename Visit>
void for_each_entry(std::string_view file, WireReader& handle, size_t& budget, Visit visit) {
  const uint64_t offset = handle.read_varint();
  const std::string_view block = part_of(file, offset, handle.read_varint());
  const std::string_view trailer = part_of(file, offset + block.size(), 5);
  if (block.size() < 4 || block.size() > budget ||
      masked_checksum(file.substr(offset, block.size() + 1)) != load_word(trailer.substr(1)))
    throw FormatError("it is damaged (wrong checksum)");
  if (trailer[0] != 0) throw FormatError("it is compressed, which TensorFlow's checkpoints are not");
  budget -= block.size();
  const uint64_t restarts_size = 4 * (uint64_t{load_word(block.substr(block.size() - 4))} + 1);
  WireReader entries(part_of(block, 0, block.size() - restarts_size));
  for (std::string key; !entries.at_end();) {
    const uint64_t shared = entries.read_varint();
    const uint64_t own = entries.read_varint();
    const uint64_t value_size = entries.read_varint();
    if (shared > key.size() || shared > budget) throw FormatError("it is damaged");
    budget -= shared;
    key.resize(shared);
    key += entries.take(own);
    visit(key, entries.take(value_size));
  }
}

/// All the lengths come first, then their checksum, then the texts.
Array read_strings(const Shape& shape, std::string_view stored) {
  if (shape.element_count() > std::ssize(stored)) throw FormatError("it is cut short or damaged");
  Array texts(DType::kString, shape);
  WireReader reader(stored);
  std::vector<uint64_t> lengths(texts.size());
  for (uint64_t& length : lengths) length = reader.read_varint();
  reader.take(4);
  std::ranges::transform(lengths, texts.elements<std::string>().begin(),
                         [&](uint64_t length) { return reader.take(length); });
  return texts;
}

}  // namespace

std::map<std::string, std::string, std::less<>> read_checkpoint_index(std::string_view content) {
  if (content.size() < kFooterSize || !content.ends_with(kCheckpointIndexEnding))
    throw FormatError("it is not a checkpoint's index, or is cut short");
  WireReader footer(content.substr(content.size() - kFooterSize));
  footer.read_varint();
  footer.read_varint();
  std::map<std::string, std::string, std::less<>> entries;
  size_t budget = content.size() + kMostKeyBytes;
  for_each_entry(content, footer, budget, [&](const std::string& /*last_key*/, std::string_view place) {
    WireReader handle(place);
    for_each_entry(content, handle, budget,
                   [&](const std::string& key, std::string_view value) { entries.emplace(key, value); });
  });
  return entries;
}

Array read_checkpoint_tensor(std::string_view entry, std::string_view shard) {
  const auto facts = parse_message<proto::BundleEntry>(entry);
  if (facts.slices_size() > 0) throw FormatError("it is a partitioned variable, which is not supported");
  const DType dtype = dtype_from_number(facts.dtype());
  const std::string_view stored = part_of(shard, facts.offset(), facts.size());
  if (dtype == DType::kString) return read_strings(from_proto(facts.shape()), stored);
  if (masked_checksum(stored) != facts.crc32c()) throw FormatError("it is damaged (wrong checksum)");
  return Array::from_bytes(dtype, from_proto(facts.shape()), stored);
}

Checkpoint::Checkpoint(std::filesystem::path prefix) : prefix_(std::move(prefix)) {
  const std::string path = prefix_.string() + ".index";
  try {
    entries_ = read_checkpoint_index(read_file(path).view());
    const auto header = parse_message<proto::BundleHeader>(entries_[""]);
    if (header.is_big_endian()) throw FormatError("it was written on a big-endian machine");
    shard_count_ = header.num_shards();
  } catch (const FormatError& error) {
    throw FileError(path, error.what());
  }
}

Array Checkpoint::read(std::string_view key) {
  std::string path = prefix_.string() + ".index";
  try {
    const auto entry = entries_.find(key);
    if (entry == entries_.end()) throw FormatError("it is not in the checkpoint");
    const int32_t shard = parse_message<proto::BundleEntry>(entry->second).shard_id();
    path = fmt::format("{}.data-{:05}-of-{:05}", prefix_.string(), shard, shard_count_);
    if (!shards_.contains(shard)) shards_[shard] = read_file(path);
    return read_checkpoint_tensor(entry->second, shards_[shard].view());
  } catch (const FormatError& error) {
    throw FileError(path, fmt::format("'{}' cannot be read: {}", printable(key), error.what()));
  }
}

}  // namespace tracescope
