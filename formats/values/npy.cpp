#include "formats/values/npy.h"

#include <fmt/format.h>
#include <zip.h>

#include <array>
#include <charconv>
#include <cstring>

#include "formats/system/error.h"
#include "formats/system/free_memory.h"
#include "formats/system/text.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline formats {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kMostAxes = 64;
constexpr auto kTypeCodes = std::to_array<std::pair<std::string_view, DType>>({
    {"f2", DType::kFloat16},
    {"f4", DType::kFloat32},
    {"f8", DType::kFloat64},
    {"i1", DType::kInt8},
    {"i2", DType::kInt16},
    {"i4", DType::kInt32},
    {"i8", DType::kInt64},
    {"u1", DType::kUInt8},
    {"u2", DType::kUInt16},
    {"u4", DType::kUInt32},
    {"u8", DType::kUInt64},
    {"b1", DType::kBool},
});

/// What lies between `open` and `close` after a key of the header, which is a Python dict.
std::string_view header_value(std::string_view header, std::string_view key, char open, char close) {
  const size_t start = header.find(open, header.find(':', header.find(key)));
  const size_t end = start == std::string_view::npos ? start : header.find(close, start + 1);
  if (end == std::string_view::npos) throw FormatError(fmt::format("its header does not give the {}", key));
  return header.substr(start + 1, end - start - 1);
}

int64_t parse_count(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  int64_t count = -1;
  std::from_chars(text.data(), text.data() + text.size(), count);
  if (count < 0) throw FormatError("its header is damaged");
  return count;
}

struct Header {
  Header(std::string_view text) : is_by_column(text.find("True") != std::string_view::npos) {
    const std::string_view type = header_value(text, "descr", '\'', '\'');
    if (type.find('O') != std::string_view::npos)
      throw FormatError("it holds pickled Python objects, which are never loaded");
    const std::string_view code = type.substr(std::min<size_t>(type.size(), 1));
    const auto* known = std::ranges::find(kTypeCodes, code, &std::pair<std::string_view, DType>::first);
    const bool is_text = code.starts_with('S') || code.starts_with('U');
    if ((known == kTypeCodes.end() && !is_text) || type.find_first_of("<>|=") != 0)
      throw FormatError(fmt::format("its dtype '{}' is not supported", printable(shortened(type, 20))));
    dtype = is_text ? DType::kString : known->second;
    unit = is_text ? (code[0] == 'U' ? 4 : 1) : parse_count(code.substr(1));
    item_size = is_text ? unit * std::clamp<int64_t>(parse_count(code.substr(1)), 1, 1 << 28) : unit;
    is_big_endian = type[0] == '>';
    for (const std::string_view size : split(header_value(text, "shape", '(', ')'), ',')) {
      if (size.find_first_not_of(' ') != std::string_view::npos) dims.push_back(parse_count(size));
    }
    if (dims.size() > kMostAxes) throw FormatError("it has too many axes");
  }

  DType dtype;
  int64_t unit;  ///< Bytes per number or character.
  int64_t item_size;
  bool is_big_endian;
  bool is_by_column;
  Dims dims;
};

/// The elements in row-major order, little-endian.
std::string plain_bytes(const Header& header, std::string_view stored, int64_t count) {
  std::string bytes(stored.substr(0, count * header.item_size));
  for (int64_t source = 0; header.is_by_column && source < count; ++source) {
    int64_t target = 0;
    for (int64_t rest = source; const int64_t size : header.dims) {
      target = target * size + rest % size;
      rest /= size;
    }
    std::memcpy(&bytes[target * header.item_size], &stored[source * header.item_size], header.item_size);
  }
  for (auto unit = bytes.begin(); header.is_big_endian && unit != bytes.end(); unit += header.unit)
    std::reverse(unit, unit + header.unit);
  return bytes;
}

std::string decode_text(std::string_view item, int64_t unit) {
  std::string text(unit == 1 ? item : "");
  for (size_t offset = 0; unit == 4 && offset < item.size(); offset += 4) {
    char32_t code_point = 0;
    std::memcpy(&code_point, &item[offset], 4);
    append_code_point(text, code_point <= 0x10ffff ? code_point : 0xfffd);
  }
  return text.substr(0, text.find_last_not_of('\0') + 1);
}

std::string read_member(zip_t* archive, int64_t index) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(zip_fopen_index(archive, index, 0), zip_fclose);
  if (!member) throw FormatError(zip_strerror(archive));
  // The size that the archive claims is not trusted.
  const auto most = static_cast<size_t>(std::min(kMaxArrayBytes, free_memory() / 4));
  std::string content;
  std::array<char, 1 << 16> block;
  for (zip_int64_t count = 0; (count = zip_fread(member.get(), block.data(), block.size())) != 0;) {
    if (count < 0) throw FormatError(zip_file_strerror(member.get()));
    if (content.append(block.data(), count).size() > most) throw FormatError("it is too large for memory");
  }
  return content;
}

class NpzArchive {
 public:
  /// The content must outlive it.
  explicit NpzArchive(std::string_view content) {
    zip_source_t* const source = zip_source_buffer_create(content.data(), content.size(), 0, nullptr);
    archive_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (!archive_) {
      zip_source_free(source);
      throw FormatError("it is a damaged .npz file");
    }
    for (int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
      const char* const stored_name = zip_get_name(archive_.get(), index, 0);
      std::string_view name = stored_name != nullptr ? stored_name : "";
      if (name.ends_with(".npy")) name.remove_suffix(4);
      names_.emplace_back(name);
    }
  }

  const std::vector<std::string>& names() const { return names_; }

  Array read(int64_t index) const {
    try {
      return read_npy(read_member(archive_.get(), index));
    } catch (const FormatError& error) {
      throw FormatError(fmt::format("its array '{}' cannot be read: {}", printable(names_[index]), error.what()));
    }
  }

 private:
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
  std::vector<std::string> names_;
};

}  // namespace

Array read_npy(std::string_view content) {
  if (!content.starts_with(kMagic) || content.size() < 12) throw FormatError("it is not a .npy or .npz file");
  const size_t length_size = content[kMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &content[8], length_size);
  content.remove_prefix(8 + length_size);
  if (length > content.size()) throw FormatError("it is cut short");
  const Header header(content.substr(0, length));
  content.remove_prefix(length);
  const int64_t count = Shape(header.dims).element_count();
  if (count > std::ssize(content) / header.item_size) throw FormatError("it is cut short");

  const std::string bytes = plain_bytes(header, content, count);
  if (header.dtype != DType::kString) return Array::from_bytes(header.dtype, header.dims, bytes);
  Array texts(DType::kString, header.dims);
  for (int64_t index = 0; index < count; ++index)
    texts.elements<std::string>()[index] =
        decode_text(std::string_view(bytes).substr(index * header.item_size, header.item_size), header.unit);
  return texts;
}

std::string write_npy(const Array& array) {
  const Array stored = array.dtype() == DType::kBFloat16 ? widened(array) : array;
  std::string type;
  std::string data;
  if (stored.dtype() == DType::kString) {
    size_t width = 1;
    for (const std::string& text : stored.elements<std::string>()) width = std::max(width, text.size());
    for (const std::string& text : stored.elements<std::string>()) data.append(text).append(width - text.size(), '\0');
    type = fmt::format("|S{}", width);
  } else {
    const auto* known = std::ranges::find(kTypeCodes, stored.dtype(), &std::pair<std::string_view, DType>::second);
    if (known == kTypeCodes.end()) throw_unsupported_dtype(stored.dtype());
    type = fmt::format("{}{}", dtype_size(stored.dtype()) == 1 ? '|' : '<', known->first);
    data.assign(static_cast<const char*>(stored.data()), stored.byte_size());
  }
  std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", type, stored.shape().to_string());
  // The data starts at a multiple of 64 bytes.
  header.append(63 - (header.size() + 10) % 64, ' ').push_back('\n');
  const std::array<char, 4> version_and_length = {1, 0, static_cast<char>(header.size()),
                                                  static_cast<char>(header.size() >> 8)};
  return std::string(kMagic).append(version_and_length.data(), 4).append(header).append(data);
}

bool is_npz(std::string_view content) { return content.starts_with("PK"); }

std::map<std::string, Array> read_npz(std::string_view content) {
  const NpzArchive archive(content);
  std::map<std::string, Array> arrays;
  for (int64_t index = 0; const std::string& name : archive.names()) arrays.emplace(name, archive.read(index++));
  return arrays;
}

std::vector<std::string> npz_names(std::string_view content) { return NpzArchive(content).names(); }

Array read_npz_member(std::string_view content, std::string_view name) {
  const NpzArchive archive(content);
  const auto found = std::ranges::find(archive.names(), name);
  if (found != archive.names().end()) return archive.read(found - archive.names().begin());
  throw FormatError(fmt::format("it has no array '{}'; did you mean {}? Name one as FILE.npz:KEY", printable(name),
                                nearest_names(name, archive.names())));
}

}  // namespace tracescope::inline formats
