#include "engine/data/dataset.h"

#include "engine/run/executor.h"

namespace tracescope::inline engine {
namespace {

// Cursors call one another, so these two bound the stack.
constexpr int kLongestPipeline = 200;
constexpr int kMostNestedPipelines = 16;
constexpr int64_t kMostUninterruptedSteps = 5'000'000;

thread_local int pipeline_nesting = 0;
thread_local int64_t pipeline_steps = 0;

void count_pipeline_step(Runtime& runtime) {
  constexpr int64_t kStepsBetweenChecks = 1024;
  if (++pipeline_steps % kStepsBetweenChecks != 0) return;
  if (runtime.check_interrupt) return runtime.check_interrupt();
  require(pipeline_steps < kMostUninterruptedSteps, "its input pipeline took more than {} steps",
          kMostUninterruptedSteps);
}

}  // namespace

PipelineWork::PipelineWork() {
  require(pipeline_nesting < kMostNestedPipelines, "input pipelines nest more than {} deep", kMostNestedPipelines);
  if (pipeline_nesting++ == 0) pipeline_steps = 0;
}

PipelineWork::~PipelineWork() { --pipeline_nesting; }

Array make_dataset(std::span<const Array> inputs, int64_t cardinality, std::function<Cursor(Runtime&)> open,
                   int64_t batch_size) {
  Dataset dataset{std::move(open), cardinality, batch_size};
  for (const Array& input : inputs) {
    if (const Dataset* source = find_state<Dataset>(input)) dataset.depth = std::max(dataset.depth, source->depth + 1);
  }
  require(dataset.depth <= kLongestPipeline, "the input pipeline has more than {} stages", kLongestPipeline);
  return make_handle(std::move(dataset), DType::kVariant);
}

int64_t declared_batch_size(const KernelContext& context) {
  for (const Shape& shape : context.attrs.list<Shape>("output_shapes")) {
    if (shape.rank() > 0 && shape.dim(0) != kNone) return shape.dim(0);
  }
  return kNone;
}

Cursor open_dataset(const Array& dataset, Runtime& runtime) {
  count_pipeline_step(runtime);
  return [cursor = state_as<Dataset>(dataset).open(runtime)](Runtime& now) mutable {
    count_pipeline_step(now);
    Element element = cursor ? cursor(now) : std::nullopt;
    if (!element) cursor = nullptr;
    return element;
  };
}

ElementFunction::ElementFunction(const KernelContext& context, std::string_view attr, std::span<const Array> captured)
    : captured_(captured.begin(), captured.end()) {
  require(context.graph != nullptr, "its function is not known");
  body_ = context.graph->function(context.attrs.get<FunctionName>(attr).name);
}

Arrays ElementFunction::operator()(Arrays arguments, Runtime& runtime) const {
  arguments.insert(arguments.end(), captured_.begin(), captured_.end());
  Executor executor(plan_of(*body_), std::move(arguments), runtime);
  for (; !executor.finished(); count_pipeline_step(runtime)) executor.step();
  return executor.finish();
}

bool ElementFunction::holds_for(const Arrays& arguments, Runtime& runtime) const {
  const Arrays results = (*this)(arguments, runtime);
  require(results.size() == 1 && results[0].type() == TensorType{DType::kBool, {}}, "its predicate must give one bool");
  return results[0].elements<bool>()[0];
}

}  // namespace tracescope::inline engine
