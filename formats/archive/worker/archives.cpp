#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <zlib.h>

#include <clocale>
#include <fstream>
#include <memory>
#include <thread>

#include "formats/archive/worker/jobs.h"
#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "formats/system/parent_channel.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostUnpackedBytes = int64_t{16} << 30;
// A lone compressed file does not state its size, so only unpacking it finds out. No protobuf is larger than this.
constexpr int64_t kMostBytesOfLoneFile = int64_t{2} << 30;
constexpr int64_t kMostMembers = 100'000;

constexpr const char* kCutShortArchive = "it is cut short, as by a download that did not finish";

/// A zip file ends with a record of 22 bytes, and a comment of at most 65,535.
bool lacks_zip_ending(std::string_view zip) {
  constexpr size_t kRecordSize = 22;
  const size_t start = zip.find("PK\x05\x06", zip.size() - std::min<size_t>(zip.size(), kRecordSize + 0xffff));
  return start == std::string_view::npos || zip.size() - start < kRecordSize;
}

bool is_link(archive_entry* entry) {
  return archive_entry_hardlink(entry) != nullptr || archive_entry_symlink(entry) != nullptr;
}

class ArchiveReader {
 public:
  ArchiveReader(std::string_view content, bool checks_sums) : archive_(archive_read_new(), archive_read_free) {
    if (content.starts_with("PK\x03\x04") && lacks_zip_ending(content)) throw FormatError(kCutShortArchive);
    // A zip file's names are converted for the locale.
    std::setlocale(LC_CTYPE, "C.UTF-8");
    // Naming them keeps libarchive from starting a program for a filter that it lacks.
    for (const auto support :
         {archive_read_support_filter_gzip, archive_read_support_filter_xz, archive_read_support_filter_bzip2,
          archive_read_support_format_zip_seekable, archive_read_support_format_tar})
      support(archive_.get());
    if (!content.starts_with("PK")) archive_read_support_format_raw(archive_.get());
    // A checksum reads every weight.
    if (!checks_sums) archive_read_set_option(archive_.get(), "zip", "ignorecrc32", "1");
    check(archive_read_open_memory(archive_.get(), content.data(), content.size()));
  }

  /// The next regular file or link, or null.
  archive_entry* next() {
    for (archive_entry* entry = nullptr; check(archive_read_next_header(archive_.get(), &entry));) {
      if (++count_ > kMostMembers) throw FormatError(fmt::format("it has more than {} members", kMostMembers));
      if ((archive_entry_filetype(entry) == AE_IFREG || is_link(entry)) && archive_entry_pathname(entry) != nullptr)
        return entry;
    }
    return nullptr;
  }

  /// Some more of the member, and where in it that belongs.
  std::optional<std::pair<std::string_view, int64_t>> next_block() {
    const void* start = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    if (!check(archive_read_data_block(archive_.get(), &start, &size, &offset), ARCHIVE_OK)) return std::nullopt;
    return std::pair(std::string_view(static_cast<const char*>(start), size), offset);
  }

  bool is_lone_file() const { return archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW; }

 private:
  /// False at the end.
  bool check(int status, int worst_allowed = ARCHIVE_WARN) const {
    if (status >= worst_allowed) return status != ARCHIVE_EOF;
    const char* const cause = archive_error_string(archive_.get());
    if (cause == nullptr) throw FormatError("it is damaged");
    // The library has no code for an early end, and its xz filter has words of its own for one.
    for (const char* words : {"truncated", "no progress is possible"}) {
      if (lowercased(cause).find(words) != std::string::npos) throw FormatError(kCutShortArchive);
    }
    throw FormatError(cause);
  }

  std::unique_ptr<archive, decltype(&archive_read_free)> archive_;
  int64_t count_ = 0;
};

bool leads_out(const fs::path& name) { return name.is_absolute() || std::ranges::count(name, fs::path("..")) > 0; }

void require_room(int64_t size, int64_t room) {
  if (size <= room) return;
  throw FormatError(fmt::format(
      "it unpacks to more than {} MiB, which is the limit or all the temporary folder has free", room >> 20));
}

/// What is wrong with a gzip file, or null. libarchive does not compare its checksum.
const char* gzip_fault(const fs::path& path, const std::stop_token& stop) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) return "it cannot be opened";
  std::string block(size_t{1} << 18, '\0');
  while (!stop.stop_requested() && gzread(file.get(), block.data(), block.size()) > 0) {
    if (gztell(file.get()) > 2 * kMostUnpackedBytes) return "it unpacks to more than the limit";
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_BUF_ERROR) return kCutShortArchive;
  return status == Z_OK ? nullptr : "it is damaged (wrong checksum)";
}

/// Where the member's link leads, from the archive's top.
fs::path link_target(archive_entry* entry, const fs::path& name) {
  const char* const hard = archive_entry_hardlink(entry);
  return (hard != nullptr ? fs::path(hard) : name.parent_path() / archive_entry_symlink(entry)).lexically_normal();
}

}  // namespace

std::string list_members(std::string_view zip) {
  auto members = nlohmann::json::array();
  ArchiveReader reader(zip, false);
  while (archive_entry* entry = reader.next()) {
    if (is_link(entry)) continue;
    auto& member = members.emplace_back(nlohmann::json{{"name", archive_entry_pathname(entry)}});
    // Of a member that is stored as it is, libarchive hands out the file's own bytes.
    const auto block = reader.next_block();
    if (!block || !std::less_equal()(zip.data(), block->first.data()) ||
        !std::less()(block->first.data(), zip.data() + zip.size()))
      continue;
    member.update({{"offset", block->first.data() - zip.data()}, {"size", archive_entry_size(entry)}});
  }
  std::string packed;
  nlohmann::json::to_msgpack(members, packed);
  return packed;
}

void unpack_members(const fs::path& archive, const fs::path& folder) {
  const Bytes content = read_file(archive);
  const int64_t room = static_cast<int64_t>(std::min<uintmax_t>(kMostUnpackedBytes, fs::space(folder).available));
  int64_t total = 0;
  // A zip file lists its sizes in one place, so one that is too large is refused before anything is written.
  if (content.view().starts_with("PK")) {
    for (ArchiveReader listing(content.view(), false); archive_entry* entry = listing.next();)
      require_room(total += std::clamp<int64_t>(archive_entry_size(entry), 0, room + 1), room);
  }
  total = 0;
  const char* fault = nullptr;
  std::jthread checker([&](const std::stop_token& stop) {
    if (content.view().starts_with("\x1f\x8b")) fault = gzip_fault(archive, stop);
  });
  std::vector<std::pair<fs::path, fs::path>> links;
  ArchiveReader reader(content.view(), true);
  while (archive_entry* entry = reader.next()) {
    const fs::path name = reader.is_lone_file() ? archive.stem() : fs::path(archive_entry_pathname(entry));
    if (leads_out(name)) throw FormatError(fmt::format("its member '{}' would lie outside it", name.string()));
    const int64_t limit = reader.is_lone_file() ? std::min(room, kMostBytesOfLoneFile) : room;
    require_room(total + std::clamp<int64_t>(archive_entry_size(entry), 0, limit + 1), limit);
    fs::create_directories((folder / name).parent_path());
    if (is_link(entry)) {
      links.emplace_back(name, link_target(entry, name));
      continue;
    }
    std::ofstream output(folder / name, std::ios::binary);
    while (const auto block = reader.next_block()) {
      if (is_parent_gone()) throw FormatError("nobody waits for it");
      require_room(total += std::ssize(block->first), limit);
      output.seekp(block->second).write(block->first.data(), std::ssize(block->first));
    }
    if (!output.flush())
      throw FormatError(fmt::format("'{}' cannot be written to the temporary folder", name.string()));
    // A sparse member may end in a hole.
    if (archive_entry_sparse_count(entry) > 0) fs::resize_file(folder / name, archive_entry_size(entry));
  }
  // Each link becomes another name of the file that it means, so nothing in the folder can lead out of it.
  for (const auto& [name, target] : links) {
    std::error_code left_out;
    if (!leads_out(target)) fs::create_hard_link(folder / target, folder / name, left_out);
  }
  checker.join();
  if (fault != nullptr) throw FormatError(fault);
}

}  // namespace tracescope::inline formats
