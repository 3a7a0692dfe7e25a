#include "engine/kernels/text/lookup_table.h"

#include <doctest/doctest.h>

#include "engine/core/runtime.h"

namespace tracescope {

TEST_CASE("restoring a snapshot rewinds a lookup table, as often as it is restored") {
  Runtime runtime;
  const Array handle = runtime.add_resource(LookupTable(DType::kInt64, {DType::kInt64, Shape()}, true));
  auto& table = state_as<LookupTable>(handle);
  const auto found = [&] { return table.find(Array::of(Dims{1, 2, 3}), Array::scalar<int64_t>(0)).to_integers(); };
  table.insert(Array::of(Dims{1, 2}), Array::of(Dims{10, 20}));
  const Runtime::Snapshot before = runtime.snapshot();
  for (int round = 0; round < 2; ++round) {
    table.insert(Array::of(Dims{2, 3}), Array::of(Dims{21, 31}));
    table.remove(Array::of(Dims{1}));
    CHECK(found() == Dims{0, 21, 31});
    runtime.restore(before);
    CHECK(found() == Dims{10, 20, 0});
  }
}

}  // namespace tracescope
