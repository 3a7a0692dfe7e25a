#include "formats/wire/records.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace tracescope::inline formats {
namespace {

static_assert(std::endian::native == std::endian::little, "records and tensors are stored little-endian");

constexpr size_t kLengthSize = sizeof(uint64_t);
constexpr size_t kChecksumSize = sizeof(uint32_t);
constexpr size_t kHeaderSize = kLengthSize + kChecksumSize;

// CRC-32C, eight bytes at a time. Table n gives the effect of a byte that is followed by n more.
constexpr auto kCrcTables = [] {
  constexpr uint32_t kPolynomial = 0x82f63b78;
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? kPolynomial : 0);
      table[byte] = crc;
    }
  }
  return tables;
}();

template <typename T>
T load(std::string_view bytes) {
  T value = 0;
  std::memcpy(&value, bytes.data(), sizeof(T));
  return value;
}

template <typename T>
void append(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

#if defined(__x86_64__)
/// Takes all whole words off the bytes.
[[gnu::target("sse4.2")]] uint32_t crc_by_instruction(uint64_t crc, std::string_view& bytes) {
  const std::string_view words = bytes.substr(0, bytes.size() / 8 * 8);
  for (size_t at = 0; at < words.size(); at += 8) crc = __builtin_ia32_crc32di(crc, load<uint64_t>({&words[at], 8}));
  bytes.remove_prefix(words.size());
  return static_cast<uint32_t>(crc);
}
#endif

}  // namespace

uint32_t masked_checksum(std::string_view bytes) {
  uint32_t crc = ~0U;
#if defined(__x86_64__)
  // Short texts take the other way, so that it stays tested.
  if (bytes.size() > 64 && __builtin_cpu_supports("sse4.2")) crc = crc_by_instruction(crc, bytes);
#endif
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const uint64_t word = load<uint64_t>(bytes) ^ crc;
    crc = 0;
#pragma GCC unroll 8
    for (int byte = 0; byte < 8; ++byte) crc ^= kCrcTables[7 - byte][(word >> (8 * byte)) & 0xff];
  }
  for (const char byte : bytes) crc = kCrcTables[0][(crc ^ static_cast<uint8_t>(byte)) & 0xff] ^ (crc >> 8);
  // The format stores the CRC rotated and offset.
  return std::rotr(~crc, 15) + 0xa282ead8;
}

std::string frame_record(std::string_view payload) {
  std::string record;
  record.reserve(kHeaderSize + payload.size() + kChecksumSize);
  append<uint64_t>(record, payload.size());
  append(record, masked_checksum(record));
  record += payload;
  append(record, masked_checksum(payload));
  return record;
}

bool RecordReader::starts_with_record(std::string_view stream) {
  return stream.size() >= kHeaderSize &&
         masked_checksum(stream.substr(0, kLengthSize)) == load<uint32_t>(stream.substr(kLengthSize));
}

std::optional<std::string_view> RecordReader::next() {
  const auto stop = [this](Ending ending) {
    ending_ = ending;
    return std::nullopt;
  };
  if (rest_.empty()) return stop(Ending::kClean);
  if (rest_.size() < kHeaderSize + kChecksumSize) return stop(Ending::kCutShort);
  if (!starts_with_record(rest_)) return stop(Ending::kDamaged);
  const auto length = load<uint64_t>(rest_);
  if (length > rest_.size() - kHeaderSize - kChecksumSize) return stop(Ending::kCutShort);
  const std::string_view payload = rest_.substr(kHeaderSize, length);
  if (masked_checksum(payload) != load<uint32_t>(rest_.substr(kHeaderSize + length))) return stop(Ending::kDamaged);
  rest_.remove_prefix(kHeaderSize + length + kChecksumSize);
  return payload;
}

}  // namespace tracescope::inline formats
