#include "formats/system/file_io.h"
#include "tests/fuzz/targets.h"
#include "tests/support.h"

namespace tracescope::testing {

TEST_CASE("each input with which a fuzzer once found a fault is accepted or refused") {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(data_file("fuzz"))) {
    if (!entry.is_regular_file()) continue;
    INFO(entry.path().string());
    const FuzzTarget target = fuzz_targets().at(entry.path().parent_path().filename().string());
    CHECK_NOTHROW(target(read_file(entry.path()).view()));
    ++count;
  }
  CHECK(count > 0);
}

}  // namespace tracescope::testing
