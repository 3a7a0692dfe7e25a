#include "engine/kernels/matrix_product.h"

#include <random>

#include "tests/support.h"

namespace tracescope::testing {

TEST_CASE("a float product is exact at sizes around the edges of its tiles and blocks") {
  std::mt19937 random(1);
  // Small whole numbers add up exactly in any order.
  const auto numbers = [&](int64_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random() % 9) - 4;
    return values;
  };
  for (const int64_t columns : {1, 15, 16, 17, 32, 33, 63, 64, 65, 100, 128}) {
    for (const int64_t rows : {1, 2, 3, 4, 5, 6, 7, 205}) {
      const int64_t depth = rows > 7 ? 20 : 385;
      const std::vector<float> a = numbers(rows * depth);
      const std::vector<float> b = numbers(depth * columns);
      std::vector<float> result = numbers(rows * columns);
      std::vector<float> expected = result;
      for (int64_t index = 0; index < rows * columns; ++index) {
        for (int64_t inner = 0; inner < depth; ++inner)
          expected[index] += a[index / columns * depth + inner] * b[inner * columns + index % columns];
      }
      add_product(a.data(), b.data(), result.data(), {rows, depth, columns});
      CHECK_MESSAGE(result == expected, rows, " rows, ", columns, " columns");
    }
  }
}

}  // namespace tracescope::testing
