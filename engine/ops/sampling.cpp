// Drawing classes, shuffling, and the ops that make and advance a generator's state.

#include <cmath>
#include <numeric>

#include "engine/core/runtime.h"
#include "engine/kernels/philox.h"
#include "engine/kernels/rules.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

// A generator's variable starts with the two words of the counter, and then the key.
constexpr int64_t kGeneratorWords = 3;

ValueInfos multinomial_shape(const ShapeContext& context) {
  context.with_rank(1, 0);
  if (context.size() > 2) merge_shapes(context.shape(2), {2});
  const auto samples = context.integer(1);
  require(samples.value_or(0) >= 0, "num_samples must not be negative");
  return {Shape{context.with_rank(0, 2).dim(0), samples.value_or(kNone)}};
}

/// A logit that is not finite has no chance. A row of only those gives the number of classes, as in TensorFlow.
/// All rows draw from one stream in turn, which is what TensorFlow does unless it shares a large batch among threads.
Arrays multinomial_kernel(const KernelContext& context) {
  const Array logits = context.inputs[0].converted(DType::kFloat64);
  const int64_t classes = logits.dims()[1];
  require(classes > 0, "there must be at least one class");
  Array result(DType::kInt64, context.output_dims());
  if (result.size() == 0) return {context.allocate()};
  const int64_t rows = result.dims()[0];
  const int64_t samples = result.dims()[1];
  // TensorFlow reserves whole blocks for each row, and two words for each sample.
  const uint64_t words = rows * ((samples + 3) / 4 * 4) * 2;
  Philox stream = context.inputs.size() > 2
                      ? Philox::from_seeds(context.inputs[2])
                      : reserve_stream(context, RandomOp::kMultinomial, words * kPhiloxBlocksPerElement);
  std::vector<double> running_totals(classes);
  for (int64_t row = 0; row < rows; ++row) {
    const auto own = logits.elements<double>().subspan(row * classes, classes);
    double largest = std::numeric_limits<double>::lowest();
    for (const double logit : own) largest = std::isfinite(logit) ? std::max(largest, logit) : largest;
    double total = 0;
    for (int64_t index = 0; index < classes; ++index) {
      if (std::isfinite(own[index])) total += std::exp(own[index] - largest);
      running_totals[index] = total;
    }
    for (int64_t& sample : result.elements<int64_t>().subspan(row * samples, samples))
      sample = std::ranges::upper_bound(running_totals, stream.next_double() * total) - running_totals.begin();
  }
  return {result.converted(context.outputs[0].type.dtype)};
}

ValueInfos shuffle_shape(const ShapeContext& context) {
  if (context.size() > 1) check_key_and_counter(context);
  return {context.shape(0)};
}

/// Along the first axis, by the method of Fisher and Yates.
Arrays shuffle_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  if (input.size() <= 1 || input.dims()[0] <= 1) return {input};
  const int64_t rows = input.dims()[0];
  const int64_t width = input.size() / rows;
  const int64_t draws = rows - 1;
  Philox stream =
      context.inputs.size() > 1 ? keyed_stream(context) : reserve_stream(context, RandomOp::kShuffle, (draws + 3) / 4);
  Dims order(rows);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t row = 0; row < draws; ++row) std::swap(order[row], order[row + stream.next() % (rows - row)]);
  Array result = context.allocate();
  for (int64_t row = 0; row < rows; ++row) copy_run(result, row * width, input, order[row] * width, width);
  return {result};
}

template <bool kWithAlgorithm>
ValueInfos key_and_counter_shape(const ShapeContext& context) {
  merge_shapes(context.shape(0), {2});
  ValueInfos outputs = {Shape{1}, Shape{2}};
  if (kWithAlgorithm) outputs.emplace_back(Shape());
  return outputs;
}

Arrays key_and_counter_kernel(const KernelContext& context) {
  const Philox stream = Philox::from_seeds(context.inputs[0]);
  const DType dtype = context.outputs[0].type.dtype;
  Arrays results = {Array::of(Dims{static_cast<int64_t>(stream.key())}).converted(dtype),
                    Array::of(stream.counter()).converted(dtype), Array::scalar(kPhiloxAlgorithm)};
  results.resize(context.outputs.size());
  return results;
}

ValueInfos read_and_skip_shape(const ShapeContext& context) {
  context.with_rank(1, 0);
  context.with_rank(2, 0);
  return {Shape{kGeneratorWords}};
}

/// Gives a generator's state, and moves it past `delta` elements.
Arrays read_and_skip_kernel(const KernelContext& context) {
  require_philox(scalar_input(context, 1));
  const Array before = variable_value(context.inputs[0], DType::kInt64);
  require(before.rank() == 1 && before.size() >= kGeneratorWords, "a generator's state must be a vector of at least {}",
          kGeneratorWords);
  Dims words = before.to_integers();
  const Array read = Array::of(dims_between(words, 0, kGeneratorWords));
  const auto delta = static_cast<uint64_t>(scalar_input(context, 2));
  std::ranges::copy(Philox(words[2], words[1], words[0]).skipped(delta * kPhiloxBlocksPerElement).counter(),
                    words.begin());
  state_of(context.inputs[0]).value = Array::of(words);
  return {read};
}

}  // namespace

void register_sampling_ops(OpRegistry& ops) {
  ops["Multinomial"] = ops["StatelessMultinomial"] = {multinomial_shape, multinomial_kernel};
  ops["RandomShuffle"] = ops["StatelessShuffle"] = {shuffle_shape, shuffle_kernel};
  ops["StatelessRandomGetKeyCounter"] = {key_and_counter_shape<false>, key_and_counter_kernel};
  ops["StatelessRandomGetKeyCounterAlg"] = {key_and_counter_shape<true>, key_and_counter_kernel};
  ops["RngReadAndSkip"] = {read_and_skip_shape, read_and_skip_kernel};
}

}  // namespace tracescope::inline engine
