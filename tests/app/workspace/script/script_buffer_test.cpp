#include "app/workspace/script/script_buffer.h"

#include <array>
#include <random>

#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

std::string saved_bytes(ScriptBuffer& buffer) {
  buffer.save_as(buffer.path());
  return std::string(read_file(buffer.path()).view());
}

}  // namespace

TEST_CASE("a script buffer changes no byte outside its edits") {
  constexpr std::array kLines = {"a", "😀", "\tb", "\f", "c \x1a"};
  constexpr std::array kEnds = {"\n", "\r\n", "\r"};
  const TemporaryFolder folder;
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    std::string before = round % 2 == 0 ? "\xef\xbb\xbf" : "";
    std::string after;
    for (std::string* part : {&before, &after}) {
      for (size_t line = random() % 4; line > 0; --line)
        part->append(kLines[random() % kLines.size()]).append(kEnds[random() % kEnds.size()]);
    }
    const auto around = [&](std::string_view middle) {
      return std::string(before).append(middle).append(after) + "end";
    };
    ScriptBuffer buffer(folder.add("script.py", around("old\r\n")));
    std::string text = buffer.text;
    buffer.set_text(text.replace(text.find("old"), 3, "new\nlines"));
    CHECK(saved_bytes(buffer) == around("new\r\nlines\r\n"));
    buffer.set_text("");
    buffer.set_text(text);
    CHECK(saved_bytes(buffer) == around("new\r\nlines\r\n"));
  }
}

TEST_CASE("a script buffer keeps an empty line that comes to follow a lone CR") {
  const TemporaryFolder folder;
  ScriptBuffer buffer(folder.add("script.py", "a\rb\nc"));
  buffer.set_text("a\n\nc");
  saved_bytes(buffer);
  CHECK(ScriptBuffer(buffer.path()).text == "a\n\nc");
}

TEST_CASE("a script buffer copies a file in another encoding as it is, and saves no edit of it") {
  using namespace std::string_view_literals;
  const TemporaryFolder folder;
  for (const std::string_view bytes : {"# caf\xe9\r\n"sv, "\xff\xfex\0\n\0"sv}) {
    ScriptBuffer buffer(folder.add("script.py", bytes));
    CHECK(!buffer.is_editable());
    CHECK(saved_bytes(buffer) == bytes);
    buffer.set_text("y\n");
    CHECK_THROWS_AS(saved_bytes(buffer), UsageError);
  }
}

TEST_CASE("a script buffer knows of a newer save until it takes it up or overwrites it") {
  const TemporaryFolder folder;
  ScriptBuffer buffer(folder.add("script.py", "first"));
  folder.add("script.py", "second");
  CHECK(buffer.has_newer_save_at(buffer.path()));
  CHECK(buffer.follow_file());
  CHECK(!buffer.has_newer_save_at(buffer.path()));
  buffer.set_text("mine");
  folder.add("script.py", "third");
  CHECK(!buffer.follow_file());
  CHECK(buffer.has_newer_save_at(buffer.path()));
  CHECK(saved_bytes(buffer) == "mine");
  CHECK(!buffer.has_newer_save_at(buffer.path()));
}

}  // namespace tracescope::testing
