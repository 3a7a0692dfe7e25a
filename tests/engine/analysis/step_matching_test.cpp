#include "engine/analysis/step_matching.h"

#include "engine/analysis/real_weight.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

LayerStep input_step() { return {.name = "x", .meaning = {.op_class = OpClass::kInputOutput}}; }
LayerStep dense_step(const std::string& name, StepId source, int64_t size) {
  return {.name = name,
          .meaning = {.op_class = OpClass::kDense},
          .sources = {source},
          .weights = {{}},
          .kernel_size = size};
}
LayerStep plain_step(const std::string& name, OpClass op_class, std::vector<StepId> sources) {
  return {.name = name, .meaning = {.op_class = op_class}, .sources = std::move(sources)};
}

/// "a=b" for each match, and "a~b+c" for a rewritten one.
std::string matched_steps(
    std::vector<LayerStep> before, std::vector<LayerStep> after,
    const StepDistance& distance = [](StepId, StepId) { return 1.0; }) {
  const std::array models = {LayerSteps{std::move(before), {}, 0}, LayerSteps{std::move(after), {}, 2}};
  std::string text;
  for (const StepMatch& match : match_steps(models, distance)) {
    for (const size_t side : {0, 1}) {
      for (const StepId id : match.steps[side]) text += models[side].steps[id].name + "+";
      text.back() = side == 1 ? ' ' : (match.is_rewritten ? '~' : '=');
    }
  }
  return text;
}

TEST_CASE("steps without a name in common are matched by their places, around one that was added") {
  CHECK(matched_steps({input_step(), dense_step("a", 0, 6), dense_step("b", 1, 8)},
                      {input_step(), dense_step("p", 0, 6), dense_step("new", 1, 4), dense_step("q", 2, 8)}) ==
        "x=x a=p b=q ");
}

TEST_CASE("generated names that have shifted do not mislead") {
  CHECK(matched_steps({input_step(), dense_step("dense", 0, 4), dense_step("dense_1", 1, 4)},
                      {input_step(), dense_step("dense_1", 0, 4), dense_step("dense_2", 1, 4)}) ==
        "x=x dense=dense_1 dense_1=dense_2 ");
}

TEST_CASE("a name tells which of several equal layers was removed") {
  CHECK(matched_steps({input_step(), dense_step("a", 0, 4), dense_step("b", 1, 4), dense_step("c", 2, 4)},
                      {input_step(), dense_step("a", 0, 4), dense_step("c", 1, 4)}) == "x=x a=a c=c ");
}

TEST_CASE("weights tell parallel branches apart") {
  const auto crossed = [](StepId before, StepId after) { return before == after ? 1.0 : 0.0; };
  CHECK(matched_steps({input_step(), dense_step("a", 0, 4), dense_step("b", 0, 4)},
                      {input_step(), dense_step("p", 0, 4), dense_step("q", 0, 4)}, crossed) == "x=x b=p a=q ");
}

TEST_CASE("a layer is matched with all the ops that spell it out") {
  CHECK(matched_steps({input_step(), plain_step("norm", OpClass::kNormalization, {0}), dense_step("a", 1, 4)},
                      {input_step(), plain_step("mean", OpClass::kReduction, {0}),
                       plain_step("sub", OpClass::kArithmetic, {0, 1}), dense_step("p", 2, 4)}) ==
        "x=x norm~mean+sub a=p ");
}

TEST_CASE("a long chain of equal layers is matched without reading a weight") {
  std::array<LayerSteps, 2> models;
  for (const size_t side : {0, 1}) {
    models[side].steps = {input_step()};
    for (StepId id = 0; id < 5000; ++id)
      models[side].steps.push_back(dense_step(std::to_string(id + side * 5000), id, 4));
  }
  int readings = 0;
  const auto matches = match_steps(models, [&](StepId, StepId) { return ++readings; });
  CHECK(matches.size() == 5001);
  CHECK(std::ranges::all_of(matches, [](const StepMatch& match) { return match.steps[0] == match.steps[1]; }));
  CHECK(readings == 0);
}

TEST_CASE("a quantisation step grows with the factor that is folded into its weight") {
  const RealWeight folded =
      RealWeight{Array::of<float>({1, 1}), Array::of<float>({0.1F, 0.1F})} * RealWeight{Array::of<float>({1, 10})};
  const auto is_rounding = [&](const std::vector<float>& other) {
    return gap_between(folded, RealWeight{Array::of(other)}).value_or(ValueGap()).is_within_slack;
  };
  CHECK(is_rounding({1.05F, 10.5F}));
  CHECK_FALSE(is_rounding({1.5F, 10}));
}

}  // namespace
}  // namespace tracescope::testing
