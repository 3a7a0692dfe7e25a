// Both formats keep each slice of a tensor under a key of its own, which starts with a zero byte. The entry under the
// tensor's name lists the slices. The first format has that entry only in its header, and has no whole tensors.

#include "formats/checkpoint/checkpoint.h"

#include <fmt/format.h>

#include "formats/checkpoint/model_files.h"
#include "formats/graph/proto_convert.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/system/error.h"
#include "formats/system/text.h"
#include "formats/wire/records.h"
#include "formats/wire/wire.h"

namespace tracescope::inline formats {
namespace {

bool is_tensor_key(std::string_view key) { return !key.empty() && key[0] != '\0'; }

/// Big-endian, in as few bytes as hold it. The first bits are ones, as many as there are bytes.
void append_sortable(std::string& key, int64_t number) {
  int size = 1;
  while (size < 8 && number >= int64_t{1} << (7 * size - 1)) ++size;
  const uint64_t bits = static_cast<uint64_t>(number) ^ (((uint64_t{1} << size) - 1) << (7 * size));
  while (size-- > 0) key.push_back(static_cast<char>(bits >> (8 * size)));
}

/// `region` has kNone for the size of an axis that the slice spans without saying how long it is.
std::string slice_key(std::string_view name, const TensorRegion& region) {
  std::string key(1, '\0');
  for (const char byte : name) {
    key.push_back(byte);
    if (byte == '\0' || byte == '\xff') key.push_back(static_cast<char>(~byte));
  }
  key.append("\0\1", 2);
  key.push_back(region.sizes.empty() ? '\0' : '\1');
  if (!region.sizes.empty()) key.push_back(static_cast<char>(region.sizes.size()));
  for (size_t axis = 0; axis < region.sizes.size(); ++axis) {
    append_sortable(key, region.starts[axis]);
    append_sortable(key, region.sizes[axis]);
  }
  return key;
}

void verify_checksum(std::string_view bytes, uint32_t expected) {
  if (masked_checksum(bytes) != expected) throw FormatError("it is damaged (wrong checksum)");
}

/// All the lengths come first, then their checksum, then the texts. Checksums take a length as four bytes, though it is
/// stored as a varint.
Array read_strings(const Shape& shape, std::string_view stored, uint32_t checksum) {
  if (shape.element_count() > std::ssize(stored)) throw FormatError("it is cut short or damaged");
  Array texts(DType::kString, shape);
  WireReader reader(stored);
  std::vector<uint64_t> lengths(texts.size());
  std::string summed;
  for (uint64_t& length : lengths) {
    length = reader.read_varint();
    summed.append(reinterpret_cast<const char*>(&length), length <= UINT32_MAX ? 4 : 8);
  }
  summed += reader.take(4);
  for (size_t index = 0; index < lengths.size(); ++index)
    summed += texts.elements<std::string>()[index] = reader.take(lengths[index]);
  verify_checksum(summed, checksum);
  return texts;
}

Array read_first_format_piece(std::string_view entry, DType dtype, const Shape& shape) {
  auto record = parse_message<proto::FirstFormatRecord>(entry);
  proto::TensorProto& tensor = *record.mutable_data()->mutable_data();
  const int64_t listed = tensor.float_val_size() + tensor.double_val_size() + tensor.int_val_size() +
                         tensor.string_val_size() + tensor.int64_val_size() + tensor.bool_val_size() +
                         tensor.half_val_size() + tensor.uint32_val_size() + tensor.uint64_val_size();
  if (listed != shape.element_count())
    throw FormatError(fmt::format("it does not hold the elements of {}", TensorType{dtype, shape}.to_string()));
  tensor.set_dtype(to_proto(dtype));
  tensor.clear_tensor_shape();
  to_proto(shape, *tensor.mutable_tensor_shape());
  return from_proto(tensor);
}

[[noreturn]] void throw_unreadable(const std::filesystem::path& path, std::string_view key, const FormatError& error) {
  throw FileError(path.string(), fmt::format("'{}' cannot be read: {}", printable(key), error.what()));
}

}  // namespace

Array read_checkpoint_tensor(std::string_view entry, std::string_view shard) {
  const auto facts = parse_message<proto::BundleEntry>(entry);
  const DType dtype = dtype_from_number(facts.dtype());
  if (dtype != DType::kString && dtype_size(dtype) == 0) throw_unsupported_dtype(dtype);
  WireReader reader(shard);
  reader.take(facts.offset());
  const std::string_view stored = reader.take(facts.size());
  if (dtype == DType::kString) return read_strings(from_proto(facts.shape()), stored, facts.crc32c());
  verify_checksum(stored, facts.crc32c());
  return Array::from_bytes(dtype, from_proto(facts.shape()), stored);
}

Checkpoint::Checkpoint(std::filesystem::path prefix)
    : prefix_(std::move(prefix)), index_path_(prefix_.string() + ".index") {
  try {
    std::error_code absent;
    if (!std::filesystem::exists(index_path_, absent)) open_first_format();
    if (is_first_format_) return;
    entries_ = read_checkpoint_index(read_model_file(index_path_).view());
    const auto header = parse_message<proto::BundleHeader>(entries_[""]);
    if (header.is_big_endian()) throw FormatError("it was written on a big-endian machine");
    shard_count_ = header.num_shards();
  } catch (const FormatError& error) {
    throw FileError(index_path_.string(), error.what());
  }
}

void Checkpoint::open_first_format() {
  for (const std::filesystem::path& path : first_format_files(prefix_)) {
    is_first_format_ = true;
    index_path_ = path;
    auto table = read_checkpoint_index(read_model_file(path).view());
    const auto header = parse_message<proto::FirstFormatRecord>(table[""]);
    for (const auto& tensor : header.meta().tensor()) {
      if (!is_tensor_key(tensor.name())) continue;
      proto::BundleEntry entry;
      entry.set_dtype(tensor.type());
      *entry.mutable_slices() = tensor.slice();
      std::string& encoded = entries_[tensor.name()];
      if (encoded.empty()) *entry.mutable_shape() = tensor.shape();
      // Appending merges messages, so the slices of all the files add up.
      encoded += serialize(entry);
    }
    entries_.merge(table);
  }
}

std::vector<std::string> Checkpoint::keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, entry] : entries_) {
    if (is_tensor_key(key)) keys.push_back(key);
  }
  return keys;
}

bool Checkpoint::contains(std::string_view key) const { return is_tensor_key(key) && entries_.contains(key); }

TensorType Checkpoint::type_of(std::string_view key) const {
  try {
    return layout_of(key).type;
  } catch (const FormatError& error) {
    throw_unreadable(index_path_, key, error);
  }
}

Checkpoint::Layout Checkpoint::layout_of(std::string_view key) const {
  if (!contains(key)) throw FormatError("it is not in the checkpoint");
  const std::string& entry = entries_.find(key)->second;
  const auto facts = parse_message<proto::BundleEntry>(entry);
  Layout layout{{dtype_from_number(facts.dtype()), from_proto(facts.shape())}, {}};
  if (!layout.type.shape.is_fully_defined()) throw FormatError("its shape is damaged");
  if (facts.slices().empty()) layout.pieces.push_back({TensorRegion::whole(layout.type.shape), &entry});
  for (const proto::TensorSlice& slice : facts.slices()) {
    TensorRegion stored;
    for (const auto& extent : slice.extent()) {
      stored.starts.push_back(extent.start());
      stored.sizes.push_back(extent.has_length() ? extent.length() : kNone);
    }
    const auto found = entries_.find(slice_key(key, stored));
    if (found == entries_.end()) continue;
    layout.pieces.push_back({TensorRegion::within(layout.type.shape, stored.starts, stored.sizes), &found->second});
  }
  return layout;
}

Array Checkpoint::read_piece(const Piece& piece, DType dtype) {
  if (last_piece_.first == piece.entry) return last_piece_.second;
  const TensorType type{dtype, piece.region.sizes};
  Array value;
  if (is_first_format_) {
    value = read_first_format_piece(*piece.entry, dtype, type.shape);
  } else {
    const int32_t shard = parse_message<proto::BundleEntry>(*piece.entry).shard_id();
    path_in_use_ = fmt::format("{}.data-{:05}-of-{:05}", prefix_.string(), shard, shard_count_);
    if (!shards_.contains(shard)) shards_[shard] = read_model_file(path_in_use_);
    value = read_checkpoint_tensor(*piece.entry, shards_[shard].view());
  }
  if (value.type() != type) throw FormatError("a slice of it is not of the dtype and shape that the index gives");
  last_piece_ = {piece.entry, value};
  return value;
}

Array Checkpoint::assemble(const Layout& layout, const TensorRegion& wanted) {
  constexpr const char* kUncovered = "the slices that were saved do not cover it exactly";
  std::vector<const Piece*> used;
  int64_t missing = wanted.element_count();
  for (const Piece& piece : layout.pieces) {
    if (piece.region == wanted) return read_piece(piece, layout.type.dtype);
    const std::optional<TensorRegion> shared = piece.region.overlap(wanted);
    if (!shared || missing < 0) continue;
    used.push_back(&piece);
    missing -= shared->element_count();
  }
  if (missing != 0) throw FormatError(kUncovered);
  Array value(layout.type.dtype, wanted.sizes);
  std::vector<bool> is_filled(value.size());
  for (const Piece* piece : used)
    copy_overlap(read_piece(*piece, layout.type.dtype), piece->region, value, wanted, is_filled);
  if (std::find(is_filled.begin(), is_filled.end(), false) != is_filled.end()) throw FormatError(kUncovered);
  return value;
}

Array Checkpoint::read(std::string_view key, std::string_view shape_and_slice) {
  path_in_use_ = index_path_;
  try {
    const Layout layout = layout_of(key);
    return assemble(layout, TensorRegion::parse(shape_and_slice, layout.type.shape));
  } catch (const FormatError& error) {
    throw_unreadable(path_in_use_, key, error);
  }
}

}  // namespace tracescope::inline formats
