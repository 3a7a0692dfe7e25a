#include "engine/findings/retrace_causes.h"

#include "engine/ops.h"
#include "engine/tracing/function.h"
#include "engine/tracing/recording.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

template <typename Program>
TraceLog record(Program program) {
  const TemporaryFolder folder;
  {
    const Recording recording(folder / "run");
    program();
  }
  return read_trace_log(read_file(folder / "run"));
}

}  // namespace

TEST_CASE("a retrace is explained against the closest earlier trace") {
  const TraceLog log = record([] {
    auto f = function("f", {"x", "training"}, [](const Tensor& x, bool /*training*/) { return x; });
    f(ones(Dims{8, 2}), true);
    f(ones(Dims{4, 2}), false);
    f(ones(Dims{8, 2}, DType::kFloat64), true);
    f(ones(Dims{8, 2}), true);
  });
  const FunctionHistory history = explain_traces(log).at(0);
  REQUIRE(history.traces.size() == 3);
  CHECK(history.traces[0].calls == 2);
  CHECK(history.traces[1].causes.at(0).to_string() == "x: shape (8, 2) → (4, 2) (axis 0: 8 → 4)");
  CHECK(history.traces[1].causes.at(1).kind == CauseKind::kValue);
  CHECK(history.traces[2].closest == 0);
  CHECK(history.traces[2].causes.at(0).to_string() == "x: dtype float32 → float64");
}

}  // namespace tracescope::testing
