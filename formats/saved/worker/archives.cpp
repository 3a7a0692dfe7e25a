#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <clocale>
#include <fstream>
#include <memory>

#include "formats/saved/worker/jobs.h"
#include "formats/support/error.h"
#include "formats/support/file_io.h"

namespace tracescope {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostUnpackedBytes = int64_t{16} << 30;
// A lone compressed file does not state its size, so only unpacking it finds out. No protobuf is larger than this.
constexpr int64_t kMostBytesOfLoneFile = int64_t{2} << 30;
constexpr int64_t kMostMembers = 100'000;

class ArchiveReader {
 public:
  ArchiveReader(std::string_view content, bool checks_sums) : archive_(archive_read_new(), archive_read_free) {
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

  /// The next regular file, or null.
  archive_entry* next() {
    for (archive_entry* entry = nullptr; check(archive_read_next_header(archive_.get(), &entry));) {
      if (++count_ > kMostMembers) throw FormatError(fmt::format("it has more than {} members", kMostMembers));
      if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr &&
          archive_entry_pathname(entry) != nullptr)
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
    throw FormatError(cause != nullptr ? cause : "it is damaged");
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

}  // namespace

std::string list_members(std::string_view zip) {
  auto members = nlohmann::json::array();
  ArchiveReader reader(zip, false);
  while (archive_entry* entry = reader.next()) {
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
  ArchiveReader reader(content.view(), true);
  while (archive_entry* entry = reader.next()) {
    const fs::path name = reader.is_lone_file() ? archive.stem() : fs::path(archive_entry_pathname(entry));
    if (leads_out(name)) throw FormatError(fmt::format("its member '{}' would lie outside it", name.string()));
    const int64_t limit = reader.is_lone_file() ? std::min(room, kMostBytesOfLoneFile) : room;
    require_room(total + std::clamp<int64_t>(archive_entry_size(entry), 0, limit + 1), limit);
    fs::create_directories((folder / name).parent_path());
    std::ofstream output(folder / name, std::ios::binary);
    while (const auto block = reader.next_block()) {
      require_room(total += std::ssize(block->first), limit);
      output.seekp(block->second).write(block->first.data(), std::ssize(block->first));
    }
    if (!output.flush())
      throw FormatError(fmt::format("'{}' cannot be written to the temporary folder", name.string()));
  }
}

}  // namespace tracescope
