// The rules of Keras's recurrent layers, its attention, and the layers that hold others.

#include <algorithm>
#include <array>

#include "formats/graph/ops/keras_call.h"

namespace tracescope::inline formats {
namespace keras {
namespace {

/// A cell is run on all steps at once. Its outputs are the result and the states.
void run_cell(KerasCall& call) {
  const bool is_lstm = call.type.find("LSTM") != std::string::npos;
  const bool is_gru = call.type.find("GRU") != std::string::npos;
  const bool convolves = call.type.starts_with("Conv");
  const int64_t units = call.meaning.units = call.size("units filters");
  const int64_t width = size_product({units, is_lstm ? 4 : (is_gru ? 3 : 1)});
  const int64_t axis = convolves ? call.channel_axis() : -1;
  call.meaning.variant = convolves ? "ConvLSTM" : (is_lstm ? "LSTM" : (is_gru ? "GRU" : "SimpleRNN"));
  const Dims window = convolves ? spatial_sizes(call, "kernel_size") : Dims();
  const Shape places = convolves ? slide_window(call, call.shape, window) : call.shape;
  const auto add_kernel = [&](std::string_view name, int64_t from, WeightRole role) {
    Dims kernel = window;
    kernel.insert(kernel.end(), {from, width});
    call.apply_kernel(places, call.add_weight(name, kernel, role), axis);
  };
  add_kernel("kernel", call.shape.dim(axis), WeightRole::kKernel);
  add_kernel("recurrent_kernel", units, WeightRole::kRecurrentKernel);
  if (call.type.starts_with("CuDNN")) {
    call.add_bias({size_product({width, 2})});
  } else {
    call.add_bias(is_gru && call.is_on("reset_after") ? Dims{2, width} : Dims{width});
  }
  call.outputs.assign(is_lstm ? 3 : 2, {{DType::kFloat32, with_size(places, axis, units)}});
}

void run_stacked_cells(KerasCall& call) {
  call.outputs = {call.input};
  int index = 0;
  std::vector<std::string> groups;
  for (const KerasJson& cell : json_items(call.setting("cells"))) {
    OpContext::require(index < kLongestFollowedList, "it has too many cells");
    const std::string group = keras_group_name(keras_class(cell));
    const auto earlier = std::ranges::count(groups, group);
    groups.push_back(group);
    const TensorFacts made =
        call.run_inner(cell, "cell_" + std::to_string(index++) + "/",
                       "cells/" + group + (earlier > 0 ? "_" + std::to_string(earlier) : "") + "/", {call.outputs[0]});
    call.outputs[0] = made[0];
    call.outputs.insert(call.outputs.end(), made.begin() + 1, made.end());
  }
}

/// The first two axes as one.
TensorFact with_steps_folded(const TensorFact& fact) {
  const Shape& shape = fact.type.shape;
  if (shape.rank() < 2) return {{fact.type.dtype}};
  return {{fact.type.dtype, with_size(dims_between(shape, 1), 0, size_product({shape.dim(0), shape.dim(1)}))}};
}

/// The first axis as the first two of `like`.
TensorFact with_steps_unfolded(const TensorFact& fact, const Shape& like) {
  if (fact.type.shape.rank() < 1) return {{fact.type.dtype}};
  Dims dims = with_size(fact.type.shape, 0, like.dim(1)).dims();
  dims.insert(dims.begin(), like.dim(0));
  return {{fact.type.dtype, dims}};
}

void recur(KerasCall& call) {
  const TensorFact steps = with_steps_folded(call.input);
  KerasCall cell = call.part("", "cell/");
  if (call.setting("units filters").is_null()) {
    cell.outputs = call.run_inner(call.setting("cell"), "", "cell/", {steps});
  } else {
    cell.shape = steps.type.shape.has_rank() || call.type == "ConvLSTM" ? steps.type.shape : Shape::of_rank(2);
    run_cell(cell);
  }
  call.outputs = std::move(cell.outputs);
  const TensorFact sequence = with_steps_unfolded(call.outputs[0], call.shape);
  for (TensorFact& last : call.outputs)
    last.type.shape = with_size(last.type.shape, 0, call.shape.dim(call.is_on("time_major") ? 1 : 0));
  if (call.is_on("return_sequences")) call.give(sequence);
  if (!call.is_on("return_state")) call.outputs.resize(1);
}

void recur_both_ways(KerasCall& call) {
  call.outputs = call.run_inner(call.setting("layer"), "forward/", "forward_layer/", {call.input});
  const TensorFacts back =
      call.run_inner(call.setting("backward_layer layer"), "backward/", "backward_layer/", {call.input});
  call.outputs.insert(call.outputs.end(), back.begin() + 1, back.end());
  if (call.text("merge_mode") == "concat") call.give(concatenated(std::array{call.outputs[0], back[0]}, -1));
  if (call.text("merge_mode").empty()) call.outputs.insert(call.outputs.begin() + 1, back[0]);
}

/// Around a model it is two ops. One folds the steps into the batch, and the other takes its result and the sequence.
void distribute(KerasCall& call) {
  if (call.is_on("folds")) return call.give(with_steps_folded(call.input));
  if (call.is_on("unfolds")) return call.give(with_steps_unfolded(call.input, call.context.shape(1)));
  TensorFacts steps;
  for (const TensorFact& sequence : call.inputs) steps.push_back(with_steps_folded(sequence));
  call.outputs = call.run_inner(call.setting("layer"), "", "layer/", std::move(steps));
  for (TensorFact& output : call.outputs) output = with_steps_unfolded(output, call.shape);
}

/// Its power iteration runs only in training.
void normalize_spectrum(KerasCall& call) {
  const size_t first = call.weights.known.size();
  call.outputs = call.run_inner(call.setting("layer"), "", "layer/", call.inputs);
  const Shape kernel = first < call.weights.known.size() ? call.weights.known[first].shape : Shape::unknown();
  call.add_weight("", kernel, WeightRole::kKernel);
  call.add_weight("vector_u", {1, kernel.dim(-1)}, WeightRole::kOther, false);
}

void attend_with_heads(KerasCall& call) {
  const Shape query = call.tensor(call.argument(0, "query")).type.shape;
  const Shape value = call.tensor(call.argument(1, "value")).type.shape;
  const Shape key = call.argument(2, "key").is_null() ? value : call.tensor(call.argument(2, "key")).type.shape;
  const int64_t heads = call.meaning.heads = call.size("num_heads num_query_heads");
  const int64_t shared_heads = call.size("num_key_value_heads", 0, heads);
  const int64_t key_width = call.meaning.units = call.size("key_dim head_dim");
  const int64_t value_width = call.size("value_dim", 0, key_width);
  const auto project = [&](const std::string& name, const Shape& from, Dims kernel, const Dims& to) {
    KerasCall dense = call.part(name + "/", (name == "attention_output" ? "output" : name) + "_dense/");
    kernel.insert(kernel.end(), to.begin(), to.end());
    const Shape stored = dense.add_weight("kernel", kernel, WeightRole::kKernel);
    dense.apply_kernel(from, stored);
    dense.add_bias(to);
    return stored.dim(0);
  };
  const int64_t features = project("query", query, {query.dim(-1)}, {heads, key_width});
  project("key", key, {key.dim(-1)}, {shared_heads, key_width});
  if (call.is_on("use_gate")) project("gate", query, {features}, {heads, value_width});
  project("value", value, {value.dim(-1)}, {shared_heads, value_width});
  const Dims made = call.integers(call.setting("output_shape"), {features}).value_or(Dims{kNone});
  project("attention_output", query, {heads, value_width}, made);

  Dims inner_axes;
  for (int axis = 1; axis < query.rank() - 1; ++axis) inner_axes.push_back(axis);
  const Dims attended = call.integers(call.setting("attention_axes"), inner_axes).value_or(inner_axes);
  Dims scores;
  Dims pairs = {heads};
  for (int axis = 0; axis < query.rank() - 1; ++axis) {
    const auto is_this = [&](int64_t each) { return axis_among(each, query.rank()) == axis; };
    (std::ranges::any_of(attended, is_this) ? pairs : scores).push_back(query.dim(axis));
  }
  scores.insert(scores.end(), pairs.begin(), pairs.end());
  for (const int64_t axis : attended) scores.push_back(value.dim(axis));
  call.context.contract({query.has_rank() ? Shape(scores).element_count() : kNone, size_sum({key_width, value_width})});
  if (!query.has_rank()) return;
  Dims result = dims_between(query, 0, -1);
  result.insert(result.end(), made.begin(), made.end());
  call.give(result, DType::kFloat32);
  if (call.is_on("return_attention_scores")) call.outputs.push_back({{DType::kFloat32, scores}});
}

void attend(KerasCall& call) {
  const Shape& value = call.context.shape(1);
  const Shape scores = with_size(call.shape, -1, value.dim(-2));
  const bool is_additive = call.type == "AdditiveAttention";
  const bool is_concat = call.text("score_mode") == "concat";
  if (call.is_on("use_scale", is_additive))
    call.add_weight("scale", is_additive ? Shape{call.shape.dim(-1)} : Shape(), WeightRole::kScale);
  if (is_concat) call.add_weight("concat_score_weight", Shape(), WeightRole::kOther);
  call.context.contract(
      {scores.element_count(), size_sum({is_additive || is_concat ? 0 : call.shape.dim(-1), value.dim(-1)})});
  call.meaning.heads = 1;
  call.give(with_size(call.shape, -1, value.dim(-1)));
  if (call.is_on("return_attention_scores")) call.outputs.push_back({{DType::kFloat32, scores}});
}

/// The axes are those of the batch, the sequence, the heads and the features.
void attend_without_weights(KerasCall& call) {
  const Shape value = call.tensor(call.argument(2, "value")).type.shape;
  call.meaning.heads = call.shape.dim(2);
  call.context.contract(
      {with_size(call.shape, -1, size_sum({call.shape.dim(-1), value.dim(-1)})).element_count(), value.dim(1)});
  call.give(with_size(call.shape, -1, value.dim(-1)));
}

constexpr auto kSequenceRows = std::to_array<KerasRow>({
    {OpClass::kRecurrent, run_cell, "GRUCell LSTMCell SimpleRNNCell"},
    {OpClass::kRecurrent, run_stacked_cells, "StackedRNNCells"},
    {OpClass::kRecurrent, recur, "ConvLSTM#D CuDNNGRU CuDNNLSTM GRU LSTM RNN SimpleRNN"},
    {OpClass::kRecurrent, recur_both_ways, "Bidirectional"},
    {OpClass::kOther, distribute, "TimeDistributed"},
    {OpClass::kOther, normalize_spectrum, "SpectralNormalization"},
    {OpClass::kAttention, attend_with_heads, "GroupQueryAttention MultiHeadAttention"},
    {OpClass::kAttention, attend, "AdditiveAttention Attention"},
    {OpClass::kAttention, attend_without_weights, "", "DotProductAttention"},
});

}  // namespace
}  // namespace keras

std::span<const KerasRow> keras_sequence_rows() { return keras::kSequenceRows; }

}  // namespace tracescope::inline formats
