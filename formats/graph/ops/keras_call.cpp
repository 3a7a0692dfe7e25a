#include "formats/graph/ops/keras_call.h"

#include <algorithm>

#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

constexpr int kMostWrappers = 8;
constexpr size_t kMostImpliedWeights = 1024;

}  // namespace

KerasCall::KerasCall(OpContext& op_context, const KerasJson& description, KerasWeightList& weight_list)
    : context(op_context),
      meaning(op_context.meaning),
      weights(weight_list),
      description_(&description),
      config_(&json_member(description, "config")) {
  const int64_t count =
      std::clamp<int64_t>(json_size(json_member(description, "tensors")), 0, std::ssize(context.inputs));
  take_inputs({context.inputs.begin(), context.inputs.begin() + count});
  place_.is_trainable = is_on("trainable", true);
}

void KerasCall::take_inputs(TensorFacts given) {
  inputs = std::move(given);
  // A list of sizes is one tensor, and a list of larger tensors is not.
  const bool is_list = argument(0).is_array() && !inputs.empty() && inputs[0].type.shape.rank() != 0;
  const bool is_argument = depth_ == 0 && is_marked("operation") && !is_list;
  input = is_argument ? tensor(argument(0)) : (inputs.empty() ? TensorFact() : inputs[0]);
  shape = input.type.shape;
}

void KerasCall::run(std::string_view class_name) {
  const KerasRow* row = depth_ > kMostWrappers ? nullptr : find_keras_row(class_name, is_marked("operation"));
  type = class_name;
  const size_t digit = type.find_first_of("123");
  if (digit != std::string::npos && type.substr(digit + 1, 1) == "D") {
    named_rank_ = type[digit] - '0';
    type.erase(digit, 2);
  }
  if (row != nullptr && meaning.op_class == OpClass::kOther) meaning.op_class = row->op_class;
  if (const std::string own = text("activation"); !own.empty() && own != "linear") meaning.activation = own;
  if (size("lora_rank") > 0 || is_on("renorm")) weights.is_complete = false;
  (row != nullptr ? row->rule : doubt_layer)(*this);
  if (context.multiply_adds.gap == Gap::kNoRule && !outputs[0].type.shape.has_rank()) give_recorded();
}

KerasCall KerasCall::part(std::string_view name, std::string_view stored_as) const {
  KerasCall inner = *this;
  inner.place_.name += name;
  inner.place_.stored_as += stored_as;
  if (!name.empty()) inner.place_.holders.emplace_back(name.substr(0, name.size() - 1));
  inner.own_weight_count_ = 0;
  inner.outputs = TensorFacts(1);
  return inner;
}

TensorFacts KerasCall::run_inner(const KerasJson& layer, std::string_view name, std::string_view stored_as,
                                 TensorFacts given) {
  KerasCall inner = part(name, stored_as);
  ++inner.depth_;
  inner.config_ = &json_member(layer, "config");
  inner.place_.holders.push_back(inner.text("name"));
  inner.place_.is_trainable &= inner.is_on("trainable", true);
  inner.take_inputs(std::move(given));
  inner.run(json_member(layer, "custom") == true ? "" : keras_class(layer));
  return std::move(inner.outputs);
}

const KerasJson& KerasCall::setting(std::string_view keys) const {
  const size_t space = keys.find(' ');
  const KerasJson& value = json_member(*config_, keys.substr(0, space));
  return value.is_null() && space != std::string_view::npos ? setting(keys.substr(space + 1)) : value;
}

const KerasJson& KerasCall::argument(size_t position, std::string_view keys) const {
  const KerasJson& named = setting(keys);
  const KerasJson::array_t& listed = json_items(json_member(*description_, "args"));
  return named.is_null() && position < listed.size() ? listed[position] : named;
}

bool KerasCall::is_on(std::string_view keys, bool absent) const {
  const KerasJson& value = setting(keys);
  return value.is_boolean() ? value.get<bool>() : (value.is_number() ? value != 0 : absent);
}

int64_t KerasCall::size(std::string_view keys, size_t axis, int64_t absent) const {
  const KerasJson& value = setting(keys);
  const KerasJson::array_t& items = json_items(value);
  if (value.is_null()) return absent;
  return std::max(integer(items.empty() ? value : items[std::min(axis, items.size() - 1)], kNone), kNone);
}

int64_t KerasCall::integer(const KerasJson& value, int64_t absent) const {
  if (value.is_number_integer()) return value.get<int64_t>();
  return value.is_null() ? absent : known_integer(tensor(value));
}

std::optional<Dims> KerasCall::integers(const KerasJson& value, const Dims& absent) const {
  return value.is_null() ? absent : known_integers(tensor(value));
}

TensorFact KerasCall::tensor(const KerasJson& value) const {
  if (value.is_number_integer()) return {{DType::kInvalid, Shape()}, Dims{value.get<int64_t>()}};
  if (value.is_number() || value.is_boolean()) return {{DType::kInvalid, Shape()}};
  if (value.is_array()) return value.empty() ? integer_list({}) : stacked(tensors(value), 0);
  const int64_t index = json_size(json_member(value, "input"));
  if (index >= 0 && index < std::ssize(inputs)) return inputs[index];
  return {{DType::kInvalid, json_shape(json_member(value, "sizes"))}};
}

TensorFacts KerasCall::tensors(const KerasJson& value) const {
  TensorFacts facts;
  for (const KerasJson& item : json_items(value)) facts.push_back(tensor(item));
  return facts;
}

int KerasCall::spatial_rank() const { return named_rank_ > 0 ? named_rank_ : std::max(shape.rank() - 2, 0); }

int64_t KerasCall::channel_axis() const {
  const std::string format = text("data_format");
  return format == "channels_first" || format.starts_with("NC") ? 1 : -1;
}

void KerasCall::give(Shape result, DType dtype) {
  outputs[0] = {{dtype != DType::kInvalid ? dtype : input.type.dtype, std::move(result)}};
}

void KerasCall::give_recorded() {
  const KerasJson::array_t& built_for = json_items(json_member(*description_, "built_for"));
  if (depth_ > 0 || built_for.size() != inputs.size()) return;
  int64_t batch = kNone;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Shape then = json_shape(built_for[index]);
    if (!then.accepts(inputs[index].type.shape)) return;
    if (batch == kNone && then.dim(0) == kNone) batch = inputs[index].type.shape.dim(0);
  }
  const KerasJson::array_t& recorded = json_items(json_member(*description_, "recorded"));
  outputs.resize(std::max<size_t>(recorded.size(), 1));
  for (size_t port = 0; port < recorded.size(); ++port) {
    const Shape then = json_shape(recorded[port]);
    outputs[port].type.shape = then.dim(0) == kNone ? with_size(then, 0, batch) : then;
  }
}

Shape KerasCall::add_weight(std::string_view name, Shape weight_shape, WeightRole role, bool is_trainable) {
  OpContext::require(weights.known.size() < kMostImpliedWeights, "it has too many weights");
  const auto earlier = std::ranges::count_if(weights.known, [](const auto& each) { return !each.name.empty(); });
  if (is_marked("weighted") && !name.empty()) {
    const size_t index = json_size(json_member(*description_, "tensors")) + earlier;
    const std::optional<Shape> merged = weight_shape.merged_with(context.shape(index));
    if (!merged) {
      OpContext::require(false, "its " + std::string(name) + " has the shape " + context.shape(index).to_string() +
                                    ", and this input needs " + weight_shape.to_string());
    }
    weight_shape = merged.value_or(weight_shape);
    meaning.operands.push_back({index, role});
  }
  weights.known.push_back({name.empty() ? "" : place_.name + std::string(name),
                           place_.stored_as + std::to_string(own_weight_count_++), place_.holders, weight_shape,
                           is_trainable && place_.is_trainable});
  return weight_shape;
}

void KerasCall::add_bias(const Shape& bias_shape) {
  if (is_on("use_bias", true)) add_weight("bias", bias_shape, WeightRole::kBias);
}

void KerasCall::apply_kernel(const Shape& tensor, const Shape& kernel, int64_t axis) {
  contract_convolution(context, tensor, axis, kernel);
}

void keep_shape(KerasCall& call) { call.give(call.shape); }

void give_recorded(KerasCall& call) { call.give_recorded(); }

void doubt_layer(KerasCall& call) {
  call.context.doubt_products();
  call.weights.is_complete = false;
}

Dims spatial_sizes(const KerasCall& call, std::string_view keys, int64_t absent) {
  // TensorFlow's functions may give a size for the batch and the channels too.
  const bool has_all_axes = std::ssize(json_items(call.setting(keys))) == call.spatial_rank() + 2;
  Dims sizes(call.spatial_rank());
  for (int axis = 0; axis < call.spatial_rank(); ++axis)
    sizes[axis] = call.size(keys, has_all_axes ? call.spatial_axis(axis) : axis, absent);
  return sizes;
}

Shape slide_window(KerasCall& call, const Shape& image, const Dims& window, bool is_transposed) {
  OpMeaning& meaning = call.meaning;
  const bool steps_by_window = meaning.op_class == OpClass::kPooling && call.setting("strides").is_null();
  meaning.window = window;
  meaning.strides = steps_by_window ? window : spatial_sizes(call, "strides stride", 1);
  meaning.dilations = spatial_sizes(call, "dilation_rate dilations", 1);
  const std::string padding = lowercased(call.text("padding"));
  if (call.spatial_rank() == 0 || std::ssize(window) != call.spatial_rank()) return Shape::unknown();
  OpContext::require(!image.has_rank() || image.rank() == call.spatial_rank() + 2, "its input has another rank");
  Shape result = image.has_rank() ? image : Shape::of_rank(call.spatial_rank() + 2);
  for (int axis = 0; axis < call.spatial_rank(); ++axis) {
    const WindowAxis along{window[axis], meaning.strides[axis], meaning.dilations[axis],
                           padding == "same" || padding == "causal"};
    const int64_t extent = window_extent(along.window, along.dilation);
    const int64_t before = result.dim(call.spatial_axis(axis));
    int64_t after = call.setting("padding").is_array() ? kNone : windowed_size(before, along);
    if (is_transposed) {
      const int64_t extra = call.size("output_padding", axis);
      after =
          unwindowed_size(before, along, extra >= 0 ? extra : size_difference(std::max(along.stride, extent), extent));
      if (along.is_same && extra >= 0)
        after = size_sum({size_product({size_difference(before, 1), along.stride}), extent % 2, extra});
    }
    result = with_size(result, call.spatial_axis(axis), after);
  }
  return result;
}

}  // namespace tracescope::inline formats
