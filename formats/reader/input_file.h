#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "formats/system/bytes.h"

namespace tracescope::inline formats {

/// A file as the table of readers sees it, while its format is found and read. Not thread-safe.
class InputFile {
 public:
  InputFile(std::filesystem::path path, Bytes content) : path_(std::move(path)), content_(std::move(content)) {}

  const std::filesystem::path& path() const { return path_; }
  std::string name() const { return path_.filename().string(); }
  const Bytes& content() const { return content_; }
  std::string_view bytes() const { return content_.view(); }
  bool has_mark(std::string_view mark, size_t offset = 0) const;

  bool is_text() const { return decoded().has_value(); }
  /// As UTF-8, or empty if it is not text. The first call of this or `is_text` copies a text file.
  std::string_view text() const;

 private:
  const std::optional<std::string>& decoded() const;

  std::filesystem::path path_;
  Bytes content_;
  mutable bool is_decoded_ = false;
  mutable std::optional<std::string> text_;
};

}  // namespace tracescope::inline formats
