#include "formats/system/text.h"

#include <random>

#include "tests/support.h"

namespace tracescope::testing {

TEST_CASE("a UTF-8 character of each length is written and read back") {
  std::string text;
  for (const char32_t code_point : std::u32string_view(U"aé€😀\U0010ffff")) append_code_point(text, code_point);
  CHECK(text == "aé€😀\xf4\x8f\xbf\xbf");
  std::u32string read;
  for (std::string_view rest = text; !rest.empty();) read += take_code_point(rest);
  CHECK((read == U"aé€😀\U0010ffff"));
}

TEST_CASE("malformed UTF-8 is taken a byte at a time, and spoils no neighbour") {
  CHECK(printable("\xc0\xaf") == "\\xc0\\xaf");                    // Overlong.
  CHECK(printable("\xed\xa0\x80") == "\\xed\\xa0\\x80");           // A surrogate.
  CHECK(printable("\xf4\x90\x80\x80") == "\\xf4\\x90\\x80\\x80");  // Beyond Unicode.
  CHECK(printable("é\x80é\xe2\x82") == "é\\x80é\\xe2\\x82");       // Stray, and cut short.
}

TEST_CASE("the UTF-8 characters of any bytes add up to those bytes") {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string bytes(random() % 12, '\0');
    for (char& byte : bytes) byte = static_cast<char>(0x70 + random() % 0x90);
    std::string joined;
    for (std::string_view rest = bytes; !rest.empty();) joined += take_character(rest);
    CHECK(joined == bytes);
  }
}

TEST_CASE("UTF-16 is read in both orders, and damage costs only the damaged character") {
  using namespace std::string_view_literals;
  CHECK(from_utf16("\xe9\0\x3d\xd8\x00\xde"sv, std::endian::little) == "é😀");
  CHECK(from_utf16("\0\xe9\xd8\x3d\xde\x00"sv, std::endian::big) == "é😀");
  CHECK(from_utf16("\xd8\x3d\0\n\xde\x00\0z\xd8\x3d"sv, std::endian::big) == "\ufffd\n\ufffdz\ufffd");
  CHECK(from_utf16("z\0y"sv, std::endian::little) == "z");
  CHECK(from_utf16("", std::endian::little).empty());
}

}  // namespace tracescope::testing
