#include "formats/values/array_text.h"

#include "formats/values/array_statistics.h"
#include "tests/support.h"

namespace tracescope::testing {

TEST_CASE("the largest uint64 is shown and counted as what it is") {
  Array values(DType::kUInt64, {2});
  values.elements<uint64_t>()[1] = UINT64_MAX;
  CHECK(values.number_at(1) == 0x1p64);
  for (const DType dtype : {DType::kFloat64, DType::kFloat32, DType::kBFloat16})
    CHECK(values.converted(dtype).number_at(1) == 0x1p64);
  CHECK(array_text(values, 3) == "[0 18446744073709551615]");
  CHECK(array_preview(values, 72) == "[0 18446744073709551615]");
  check_contains(ArrayStatistics(values).to_string(), "min 0, max 1.845e+19");
}

}  // namespace tracescope::testing
