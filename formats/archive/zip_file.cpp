#include "formats/archive/zip_file.h"

#include <zip.h>

#include <memory>

namespace tracescope::inline formats {
namespace {

/// Null if the file is damaged.
std::unique_ptr<zip_t, decltype(&zip_discard)> open_zip(std::string_view zip) {
  zip_source_t* const source = zip_source_buffer_create(zip.data(), zip.size(), 0, nullptr);
  zip_t* const archive = zip_open_from_source(source, ZIP_RDONLY, nullptr);
  if (archive == nullptr) zip_source_free(source);
  return {archive, zip_discard};
}

}  // namespace

std::vector<std::string> zip_member_names(std::string_view zip) {
  const auto archive = open_zip(zip);
  std::vector<std::string> names;
  for (zip_int64_t index = 0; archive && index < zip_get_num_entries(archive.get(), 0); ++index) {
    if (const char* const name = zip_get_name(archive.get(), index, 0)) names.emplace_back(name);
  }
  return names;
}

bool is_zip_member_intact(std::string_view zip, const std::string& name) {
  const auto archive = open_zip(zip);
  if (!archive) return false;
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(zip_fopen(archive.get(), name.c_str(), 0),
                                                                  zip_fclose);
  if (!member) return false;
  std::string block(size_t{1} << 16, '\0');
  // The library compares the checksum when it reaches the member's end.
  for (zip_int64_t count = 0; (count = zip_fread(member.get(), block.data(), block.size())) != 0;) {
    if (count < 0) return false;
  }
  return true;
}

}  // namespace tracescope::inline formats
