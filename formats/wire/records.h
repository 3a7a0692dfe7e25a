#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tracescope::inline formats {

/// The CRC-32C, scrambled as in all of TensorFlow's files.
uint32_t masked_checksum(std::string_view bytes);

/// Frames one record as TensorFlow's event logs do: length, checksum of the length, payload, checksum of the payload.
std::string frame_record(std::string_view payload);

/// Reads framed records from a stream that the caller keeps alive.
class RecordReader {
 public:
  enum class Ending {
    kClean,
    kCutShort,  ///< The writer stopped in the middle of a record, or is still writing it.
    kDamaged,   ///< A checksum is wrong.
  };

  explicit RecordReader(std::string_view stream) : size_(stream.size()), rest_(stream) {}

  /// Whether the stream begins with a record header, judged by its checksum.
  static bool starts_with_record(std::string_view stream);

  /// The next whole, intact payload. After the first nothing, `ending` says why.
  std::optional<std::string_view> next();
  Ending ending() const { return ending_; }
  /// Bytes taken by the records returned so far.
  size_t offset() const { return size_ - rest_.size(); }

 private:
  size_t size_;
  std::string_view rest_;
  Ending ending_ = Ending::kClean;
};

}  // namespace tracescope::inline formats
