#include "formats/checkpoint/checkpoint_writer.h"

#include <leveldb/env.h>
#include <leveldb/table_builder.h>

#include <list>
#include <random>

#include "formats/graph/proto_convert.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "formats/values/narrow_types.h"
#include "formats/wire/records.h"
#include "formats/wire/wire.h"

namespace tracescope::inline formats {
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

/// A file that waits beside the one that it will replace. It is removed unless it is put in place.
class StagedFile {
 public:
  explicit StagedFile(std::filesystem::path target)
      : target_(std::move(target)), staged_(target_.string() + "." + std::to_string(std::random_device()()) + ".tmp") {}
  ~StagedFile() {
    std::error_code ignored;
    std::filesystem::remove(staged_, ignored);
  }
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  void write(std::string_view content) const {
    std::error_code ignored;
    const std::filesystem::file_status earlier = std::filesystem::status(target_, ignored);
    if (exists(earlier) && !is_regular_file(earlier))
      throw FileError(target_.string(), "cannot write: not a regular file");
    write_file(staged_, content);
    if (exists(earlier)) std::filesystem::permissions(staged_, earlier.permissions(), ignored);
  }

  /// As in TensorFlow, this replaces a link and not its target, which another model may share.
  void put_in_place() const {
    std::error_code problem;
    std::filesystem::rename(staged_, target_, problem);
    if (problem) throw FileError(target_.string(), "cannot write: " + problem.message());
  }

 private:
  std::filesystem::path target_;
  std::filesystem::path staged_;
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

std::vector<FileContent> checkpoint_files(const std::filesystem::path& prefix,
                                          const std::map<std::string, Array>& tensors) {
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
  std::vector<FileContent> files;
  files.push_back({prefix.string() + ".data-00000-of-00001", std::move(shard)});
  files.push_back({prefix.string() + ".index", std::move(index.content)});
  return files;
}

void write_together(const std::vector<FileContent>& files) {
  std::list<StagedFile> staged;
  for (const FileContent& file : files) staged.emplace_back(file.path).write(file.content);
  for (const StagedFile& file : staged) file.put_in_place();
}

}  // namespace tracescope::inline formats
