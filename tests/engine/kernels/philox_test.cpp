#include "engine/kernels/philox.h"

#include "engine/core/runtime.h"
#include "engine/ops.h"
#include "tests/support.h"

namespace tracescope::testing {

TEST_CASE("restoring a snapshot rewinds samplers and a generator's state") {
  const Array words = Array::of(Dims{1, 2, 3});
  const Tensor state(eager_runtime().add_variable({"state", words.type(), words}));
  const auto draw = [&] {
    const Attrs seeds = Attrs().set("seed", int64_t{5});
    const Array one = Array::scalar(1).converted(DType::kUInt64);
    return std::vector{op("Multinomial", {Array(DType::kFloat32, {1, 99}), 8}, seeds).value().to_integers(),
                       op("RandomShuffle", {Dims{1, 2, 3, 4, 5, 6, 7, 8}}, seeds).value().to_integers(),
                       op("RngReadAndSkip", {state, kPhiloxAlgorithm, Tensor(one)}).value().to_integers()};
  };
  draw();
  const Runtime::Snapshot snapshot = eager_runtime().snapshot();
  const std::vector<Dims> first = draw();
  const std::vector<Dims> second = draw();
  for (size_t index = 0; index < first.size(); ++index) CHECK(first[index] != second[index]);
  eager_runtime().restore(snapshot);
  CHECK(draw() == first);
}

}  // namespace tracescope::testing
