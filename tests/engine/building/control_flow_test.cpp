#include "engine/building/control_flow.h"

#include "engine/autodiff/tape.h"
#include "engine/ops.h"
#include "engine/tracing/function.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

double number(const Tensor& tensor) { return tensor.value().number_at(0); }

/// Squares `x` until it reaches 100.
Tensor square_up(const Tensor& x) {
  return while_loop([](const Tensors& values) { return values[0] < 100.0; },
                    [](const Tensors& values) { return Results{values[0] * values[0]}; }, {x})[0];
}

}  // namespace

TEST_CASE("one trace of a branch serves both of its sides") {
  int bodies_run = 0;
  auto choose = function("choose", {"x"}, [&](const Tensor& x) {
    ++bodies_run;
    return cond(
        x < 0.0, [&] { return Results{x * -1.0}; }, [&] { return Results{x * 10.0}; })[0];
  });
  CHECK(number(choose(constant(-2.0))) == 2);
  CHECK(number(choose(constant(2.0))) == 20);
  CHECK(bodies_run == 1);
}

TEST_CASE("branches that disagree on a dtype are refused") {
  auto mixed = function("mixed", {"x"}, [](const Tensor& x) {
    return cond(
        x < 0.0, [&] { return Results{x}; }, [] { return Results{constant(1)}; })[0];
  });
  CHECK_THROWS_AS(mixed(constant(1.0)), EngineError);
}

TEST_CASE("a loop's gradient follows the number of iterations, eagerly and traced") {
  const auto slope = [](const Tensor& x) {
    Tape tape;
    tape.start();
    tape.watch(x);
    const Tensor y = square_up(x);
    tape.stop();
    return tape.gradient({y}, {x})[0];
  };
  auto traced = function("slope", {"x"}, slope);
  for (const auto& [x, expected] : {std::pair(20.0, 40.0), {4.0, 4 * 64.0}, {2.0, 8 * 128.0}}) {
    const double eager = number(slope(constant(x)));
    const double in_graph = number(traced(constant(x)));
    CHECK((eager == expected && in_graph == expected) == true);
  }
  CHECK(traced.tracing_count() == 1);
}

}  // namespace tracescope::testing
