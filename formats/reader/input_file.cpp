#include "formats/reader/input_file.h"

#include "formats/graph/proto_text.h"

namespace tracescope::inline formats {

bool InputFile::has_mark(std::string_view mark, size_t offset) const {
  return bytes().size() > offset && bytes().substr(offset).starts_with(mark);
}

std::string_view InputFile::text() const {
  const std::optional<std::string>& text = decoded();
  return text ? std::string_view(*text) : std::string_view();
}

const std::optional<std::string>& InputFile::decoded() const {
  if (!std::exchange(is_decoded_, true)) text_ = decode_text(bytes());
  return text_;
}

}  // namespace tracescope::inline formats
