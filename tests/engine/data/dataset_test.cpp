#include "engine/core/runtime.h"
#include "engine/ops.h"
#include "tests/support.h"

namespace tracescope {
namespace {

TEST_CASE("restoring a snapshot rewinds an iterator, with its shuffle and its cache") {
  const Attrs of_numbers =
      Attrs().set("output_types", std::vector{DType::kInt64}).set("output_shapes", std::vector{Shape()});
  Tensor dataset = op("RangeDataset", {0, 6, 1}, of_numbers);
  dataset = op("CacheDatasetV2", {dataset, Array::scalar(std::string()), op("DummyMemoryCache", {})}, of_numbers);
  dataset = op("ShuffleDatasetV3", {dataset, 3, 1, 2, op("DummySeedGenerator", {})}, of_numbers);
  const Tensor iterator = op("AnonymousIteratorV3", {}, of_numbers);
  apply_op("MakeIterator", {op("RepeatDataset", {dataset, 3}, of_numbers), iterator});
  const auto take = [&](size_t count) {
    std::vector<int64_t> numbers;
    while (numbers.size() < count)
      numbers.push_back(op("IteratorGetNext", {iterator}, of_numbers).value().to_integers()[0]);
    return numbers;
  };

  take(2);
  const Runtime::Snapshot earlier = eager_runtime().snapshot();
  const std::vector<int64_t> rest = take(16);
  CHECK_THROWS_WITH(take(1), doctest::Contains("End of sequence"));
  eager_runtime().restore(earlier);
  CHECK(take(16) == rest);
  CHECK(!std::ranges::equal(std::span(rest).subspan(4, 6), std::span(rest).subspan(10, 6)));
}

}  // namespace
}  // namespace tracescope
