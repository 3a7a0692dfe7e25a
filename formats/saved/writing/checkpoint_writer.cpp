#include "formats/saved/writing/checkpoint_writer.h"

#include <leveldb/env.h>
#include <leveldb/table_builder.h>

#include "formats/graph/proto_convert.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/support/file_io.h"
#include "formats/values/narrow_types.h"
#include "formats/wire/records.h"
#include "formats/wire/wire.h"

namespace tracescope {
namespace {

struct TableBytes final : leveldb::WritableFile {
  leveldb::Status Append(const leveldb::Slice& data) override {
    content.append(data.data(), data.size());
    return {};
  }
  leveldb::Status Close() override { return {}; }
  leveldb::Status Flush() override { return {}; }
  leveldb::Status Sync() override { return {}; }

  std::string content;
};

/// Returns their checksum. `read_strings` in checkpoint.cpp explains the layout.
uint32_t append_strings(const Array& texts, std::string& shard) {
  std::string summed;
  for (const std::string& text : texts.elements<std::string>()) {
    const uint64_t length = text.size();
    append_varint(shard, length);
    summed.append(reinterpret_cast<const char*>(&length), length <= UINT32_MAX ? 4 : 8);
  }
  const size_t lengths_size = summed.size();
  const uint32_t of_lengths = masked_checksum(summed);
  summed.append(reinterpret_cast<const char*>(&of_lengths), sizeof(of_lengths));
  for (const std::string& text : texts.elements<std::string>()) summed += text;
  shard.append(summed, lengths_size);
  return masked_checksum(summed);
}

proto::BundleEntry append_tensor(const Array& tensor, std::string& shard) {
  if (!is_storable(tensor.dtype())) throw_unsupported_dtype(tensor.dtype());
  proto::BundleEntry entry;
  entry.set_dtype(to_proto(tensor.dtype()));
  to_proto(tensor.shape(), *entry.mutable_shape());
  entry.set_offset(std::ssize(shard));
  if (tensor.dtype() == DType::kString) {
    entry.set_crc32c(append_strings(tensor, shard));
  } else {
    const std::string_view elements(static_cast<const char*>(tensor.data()), tensor.byte_size());
    shard += elements;
    entry.set_crc32c(masked_checksum(elements));
  }
  entry.set_size(std::ssize(shard) - entry.offset());
  return entry;
}

}  // namespace

void write_checkpoint(const std::filesystem::path& prefix, const std::map<std::string, Array>& tensors) {
  std::string shard;
  std::map<std::string, std::string> entries;
  for (const auto& [key, tensor] : tensors) entries[key] = serialize(append_tensor(tensor, shard));
  proto::BundleHeader header;
  header.set_num_shards(1);
  header.mutable_version()->set_producer(1);
  entries[""] = serialize(header);

  leveldb::Options options;
  options.compression = leveldb::kNoCompression;
  TableBytes index;
  leveldb::TableBuilder table(options, &index);
  for (const auto& [key, entry] : entries) table.Add(key, entry);
  // It can fail only in writing, and this writes to memory.
  table.Finish();
  write_file(prefix.string() + ".data-00000-of-00001", shard);
  write_file(prefix.string() + ".index", index.content);
}

}  // namespace tracescope
