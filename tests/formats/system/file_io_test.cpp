#include "formats/system/file_io.h"

#include "formats/system/error.h"
#include "formats/system/text.h"
#include "tests/support.h"

namespace tracescope::testing {

TEST_CASE("writing replaces a link's target and leaves no temporary behind") {
  const TemporaryFolder folder;
  const auto target = folder.add("größe.txt", "old");
  std::filesystem::create_symlink(target, folder / "link");
  write_file(folder / "link", "new");
  CHECK(read_file(target).view() == "new");
  CHECK(std::distance(std::filesystem::directory_iterator(folder / ""), {}) == 2);
}

TEST_CASE("file errors name the file and the cause") {
  const TemporaryFolder folder;
  check_contains(message_of<FileError>([&] { (void)read_file(folder / "absent"); }),
                 "absent: cannot open: No such file");
  check_contains(message_of<FileError>([&] { (void)read_file("/dev/zero"); }), "not a regular file");
  check_contains(message_of<FileError>([&] { write_file(folder / "no/folder", ""); }), "no/folder: cannot write");
}

TEST_CASE("any bytes can be made printable and short") {
  CHECK(printable("é\xff\x1b\n") == "é\\xff\\x1b\\x0a");
  CHECK(printable("a\r\nb", true) == "a\nb");
  CHECK(shortened("ééééééééééz", 6) == "éé…ééz");
  CHECK(with_commas(-1234567) == "-1,234,567");
}

}  // namespace tracescope::testing
