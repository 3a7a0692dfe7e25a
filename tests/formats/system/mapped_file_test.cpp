#include "formats/system/mapped_file.h"

#include <fcntl.h>

#include <fstream>

#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

struct MappedWeights {
  static constexpr size_t kSize = 1 << 20;

  // An hour old, since the clock of a file system is too coarse to tell two writes of one test apart.
  MappedWeights() { last_write_time(path, last_write_time(path) - std::chrono::hours(1)); }

  Bytes map() const {
    const Descriptor file(::open(path.c_str(), O_RDONLY));
    return map_file(path, file.get(), kSize).value_or(Bytes());
  }

  /// What comes of work that maps the file and gives it to `use`.
  template <typename Use>
  std::string outcome_of(Use use) const {
    return message_of<FileError>([&] {
      with_intact_files([&] {
        use(map());
        return 0;
      });
    });
  }

  TemporaryFolder folder;
  std::filesystem::path path = folder.add("weights", std::string(kSize, 'x'));
};

}  // namespace

TEST_CASE_FIXTURE(MappedWeights, "a mapped file that is cut short fails the work, and nothing is written") {
  for (const size_t size : {size_t{10}, kSize - 1}) {
    folder.add("weights", std::string(kSize, 'x'));
    check_contains(outcome_of([&](const Bytes& mapped) {
                     std::filesystem::resize_file(path, size);
                     write_file(folder / "copy", std::string(mapped.view()));
                   }),
                   "weights: it was cut short");
    CHECK(!std::filesystem::exists(folder / "copy"));
  }
}

TEST_CASE_FIXTURE(MappedWeights, "a mapped file's change is reported in place of the error that it causes") {
  check_contains(outcome_of([&](const Bytes& mapped) {
                   std::filesystem::resize_file(path, 0);
                   if (mapped.view()[0] != 'x') throw FormatError("nonsense");
                 }),
                 "weights: it was cut short");
}

TEST_CASE_FIXTURE(MappedWeights, "a mapped file that is rewritten in place fails the work, even if it may grow") {
  size_t size = kSize;
  SUBCASE("to the same size") {}
  SUBCASE("to a larger size") { size *= 2; }
  check_contains(outcome_of([&](const Bytes&) {
                   MappingScope::files().allow_growth();
                   std::ofstream(path) << std::string(size, 'y');
                 }),
                 "weights: it was rewritten");
}

TEST_CASE_FIXTURE(MappedWeights, "a mapped log may grow") {
  CHECK(outcome_of([&](const Bytes&) {
          MappingScope::files().allow_growth();
          std::ofstream(path, std::ios::app) << "more";
        }) == "(nothing was thrown)");
}

TEST_CASE_FIXTURE(MappedWeights, "a mapped file may be renamed over") {
  CHECK(outcome_of([&](const Bytes& mapped) {
          write_file(path, "new");
          CHECK(mapped.view()[kSize - 1] == 'x');
        }) == "(nothing was thrown)");
}

TEST_CASE_FIXTURE(MappedWeights, "a mapped file may change once it is unmapped") {
  CHECK(outcome_of([&](Bytes mapped) {
          mapped = Bytes();
          std::filesystem::resize_file(path, 0);
        }) == "(nothing was thrown)");
}

}  // namespace tracescope::testing
