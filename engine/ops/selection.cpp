// Ops that keep, group or rank some of a tensor's elements.

#include <cmath>
#include <map>

#include "engine/autodiff/gradient_rule.h"
#include "engine/core/tensor_list.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

ValueInfos band_shape(const ShapeContext& context) {
  require(!context.shape(0).has_rank() || context.shape(0).rank() >= 2, "the input must have at least two axes");
  context.with_rank(1, 0);
  context.with_rank(2, 0);
  return {context.shape(0)};
}

Arrays band_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const int64_t columns = result.shape().dim(-1);
  const int64_t below = scalar_input(context, 1);
  const int64_t above = scalar_input(context, 2);
  const int64_t rows = result.shape().dim(-2);
  require(below <= rows && above <= columns, "the band is wider than the matrix");
  for (int64_t line = 0; line * columns < result.size(); ++line) {
    const int64_t row = line % rows;
    const int64_t first = below < 0 ? 0 : std::max<int64_t>(row - below, 0);
    const int64_t end = above < 0 || above >= columns ? columns : std::min(row + above + 1, columns);
    if (first < end) copy_run(result, line * columns + first, context.inputs[0], line * columns + first, end - first);
  }
  return {result};
}

Arrays reverse_sequence_kernel(const KernelContext& context) {
  const Array& input = context.inputs[0];
  const int64_t batch = checked_index(context.attrs.get<int64_t>("batch_dim"), input.rank());
  const int64_t time = checked_index(context.attrs.get<int64_t>("seq_dim"), input.rank());
  require(batch != time && context.inputs[1].size() == input.dims()[batch],
          "there must be one length for each sequence");
  Array result = copied(input);
  View to = dense_view(input.dims());
  Dims box = input.dims();
  box[batch] = 1;
  for (const int64_t length : context.inputs[1].to_integers()) {
    box[time] = checked_index(length, input.dims()[time] + 1);
    View from = to;
    from.offset += (length - 1) * to.strides[time];
    from.strides[time] = -to.strides[time];
    copy_box(result, to, input, from, box);
    to.offset += to.strides[batch];
  }
  return {result};
}

Arrays unique_kernel(const KernelContext& context) {
  Dims places;
  Array kept;
  visit_element_type(context.inputs[0].dtype(), [&]<typename T>() {
    std::vector<T> values;
    std::map<T, int64_t> known;
    for (const T& value : context.inputs[0].elements<T>()) {
      bool is_nan = false;
      if constexpr (std::is_floating_point_v<T>) is_nan = std::isnan(value);
      places.push_back(is_nan ? std::ssize(values) : known.emplace(value, values.size()).first->second);
      if (places.back() == std::ssize(values)) values.push_back(value);
    }
    kept = Array::of(values);
  });
  return {kept, Array::of(places).converted(context.outputs[1].type.dtype)};
}

ValueInfos partition_shape(const ShapeContext& context) {
  const Shape& data = context.shape(0);
  const Shape& choices = context.shape(1);
  ValueInfos outputs(checked_index(context.attrs.get<int64_t>("num_partitions"), 1 << 20));
  if (!data.has_rank() || !choices.has_rank()) return outputs;
  require(choices.rank() <= data.rank(), "the partitions have more axes than the data");
  merge_shapes(choices, dims_between(data.dims(), 0, choices.rank()));
  std::ranges::fill(outputs, Shape(joined({kNone}, dims_between(data.dims(), choices.rank(), data.rank()))));
  return outputs;
}

Arrays partition_kernel(const KernelContext& context) {
  const Dims choices = context.inputs[1].to_integers();
  Dims counts(context.outputs.size());
  for (const int64_t choice : choices) ++counts[checked_index(choice, std::ssize(counts))];
  const Dims row = dims_between(context.inputs[0].dims(), context.inputs[1].rank(), context.inputs[0].rank());
  const int64_t size = Shape(row).element_count();
  Arrays parts;
  for (int64_t& count : counts) parts.emplace_back(context.inputs[0].dtype(), joined({std::exchange(count, 0)}, row));
  for (int64_t index = 0; const int64_t choice : choices)
    copy_run(parts[choice], counts[choice]++ * size, context.inputs[0], index++ * size, size);
  return parts;
}

Arrays in_top_kernel(const KernelContext& context) {
  const int64_t count = context.inputs.size() > 2 ? scalar_input(context, 2) : context.attrs.get<int64_t>("k");
  const int64_t classes = context.inputs[0].dims()[1];
  Array result = context.allocate();
  for (int64_t row = 0; const int64_t target : context.inputs[1].to_integers()) {
    const auto scores = context.inputs[0].elements<float>().subspan(row * classes, classes);
    const bool is_known = target >= 0 && target < classes &&
                          std::ranges::all_of(scores, [](float score) { return std::isfinite(score); });
    result.elements<bool>()[row++] =
        is_known && std::ranges::count_if(scores, [&](float score) { return score > scores[target]; }) < count;
  }
  return {result};
}

}  // namespace

void register_selection_ops(OpRegistry& ops) {
  ops["MatrixBandPart"] = {
      band_shape, band_kernel, [](const GradientContext& context) {
        return Tensors{op("MatrixBandPart", {context.gradient(), context.inputs[1], context.inputs[2]})};
      }};
  ops["ReverseSequence"] = {same_as_first_input, reverse_sequence_kernel};
  ops["Unique"] = {[](const ShapeContext& context) {
                     return ValueInfos{Shape{kNone}, context.with_rank(0, 1)};
                   },
                   unique_kernel};
  ops["DynamicPartition"] = {partition_shape, partition_kernel};
  ops["InTopK"] =
      ops["InTopKV2"] = {[](const ShapeContext& context) {
                           return ValueInfos{merge_shapes({context.with_rank(0, 2).dim(0)}, context.shape(1))};
                         },
                         in_top_kernel};
}

}  // namespace tracescope::inline engine
