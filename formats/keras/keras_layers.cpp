#include "formats/keras/keras_layers.h"

#include <map>

#include "formats/graph/dialect.h"
#include "formats/graph/ops/sizes.h"
#include "formats/system/text.h"

namespace tracescope {
namespace {

constexpr int kMostWrappers = 4;

/// One call of a layer. A rule starts with no weights, no multiply-adds and an unknown output.
class KerasRules {
 public:
  KerasRules(const KerasJson& layer, const std::vector<Shape>& inputs, int wrappers)
      : type_(keras_class(layer)),
        config_(json_member(layer, "config")),
        inputs_(inputs),
        input_(inputs.empty() ? Shape::unknown() : inputs[0]),
        wrappers_(wrappers) {
    // One rule serves Conv1D to Conv3D.
    const size_t digit = type_.find_first_of("123");
    if (digit == std::string::npos || type_.substr(digit + 1, 1) != "D") return;
    axis_count_ = type_[digit] - '0';
    type_.erase(digit, 2);
  }

  KerasCall run() {
    const auto found = rules().find(type_);
    if (found == rules().end() || wrappers_ > kMostWrappers) {
      call_.multiply_adds = kProductsWithoutRule;
      return call_;
    }
    call_.weights.emplace();
    (this->*found->second)();
    return call_;
  }

 private:
  using Rule = void (KerasRules::*)();

  static const std::map<std::string_view, Rule>& rules() {
    static const auto table = [] {
      const std::initializer_list<std::pair<Rule, std::string_view>> lists = {
          {&KerasRules::same,
           "Activation ActivityRegularization AlphaDropout Dropout ELU GaussianDropout GaussianNoise Identity "
           "LeakyReLU "
           "Masking RandomBrightness RandomContrast RandomFlip RandomRotation RandomTranslation RandomZoom ReLU "
           "Rescaling Softmax SpatialDropout ThresholdedReLU UnitNormalization"},
          {&KerasRules::same_with_weights, "GroupNormalization Normalization PReLU RMSNormalization"},
          {&KerasRules::normalise, "BatchNormalization LayerNormalization"},
          {&KerasRules::merge, "Add Average Maximum Minimum Multiply Subtract"},
          {&KerasRules::concatenate, "Concatenate"},
          {&KerasRules::dense, "Dense"},
          {&KerasRules::embed, "Embedding"},
          {&KerasRules::convolve, "Conv ConvTranspose DepthwiseConv SeparableConv"},
          {&KerasRules::pool, "AveragePooling MaxPooling"},
          {&KerasRules::pool_all, "GlobalAveragePooling GlobalMaxPooling"},
          {&KerasRules::resize, "Cropping UpSampling ZeroPadding Resizing"},
          {&KerasRules::rearrange, "Flatten Permute RepeatVector Reshape"},
          {&KerasRules::recur, "GRU LSTM SimpleRNN"},
          {&KerasRules::bidirectional, "Bidirectional"},
          {&KerasRules::each_step, "TimeDistributed"},
          {&KerasRules::attend, "MultiHeadAttention"}};
      std::map<std::string_view, Rule> by_class;
      for (const auto& [rule, classes] : lists) {
        for (const std::string_view name : split(classes, ' ')) by_class.emplace(name, rule);
      }
      return by_class;
    }();
    return table;
  }

  const KerasJson& setting(const char* key) const { return json_member(config_, key); }
  bool is_on(const char* key, bool absent) const {
    return setting(key).is_boolean() ? setting(key).get<bool>() : absent;
  }
  /// Of a setting that is one number for all axes, or one for each.
  static int64_t entry_of(const KerasJson& value, size_t axis, int64_t absent) {
    if (value.is_null()) return absent;
    return json_size(axis < json_items(value).size() ? json_items(value)[axis] : value);
  }
  int64_t size(const char* key, size_t axis = 0, int64_t absent = kNone) const {
    return entry_of(setting(key), axis, absent);
  }
  /// From 0 up, or kNone if the input has no such axis.
  int64_t axis_setting() const {
    const KerasJson& value = json_items(setting("axis")).size() == 1 ? json_items(setting("axis"))[0] : setting("axis");
    const int64_t axis = value.is_number_integer() ? value.get<int64_t>() : input_.rank();
    return axis < -input_.rank() || axis >= input_.rank() ? kNone : axis + (axis < 0 ? input_.rank() : 0);
  }

  void give(Shape shape) { call_.outputs[0] = std::move(shape); }
  /// Returns how many elements it has.
  int64_t add_weight(const char* name, const Dims& dims) {
    if (call_.weights) call_.weights->emplace_back(name, dims);
    call_.gives_floats = true;
    return Shape(dims).element_count();
  }
  void add_bias(const Dims& dims) {
    if (is_on("use_bias", true)) add_weight("bias", dims);
  }
  /// The elements at a batch of 1, with one axis left out.
  static int64_t positions(const Shape& shape, int64_t without_axis) {
    int64_t count = shape.has_rank() ? 1 : kNone;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (axis != without_axis && (axis > 0 || shape.dim(0) != kNone)) count = size_product({count, shape.dim(axis)});
    }
    return count;
  }

  bool has_channels_first() const { return json_string(setting("data_format")) == "channels_first"; }
  int64_t channel_axis() const { return has_channels_first() ? 1 : axis_count_ + 1; }
  template <typename NewSize>
  Dims with_spatial_sizes(NewSize new_size) const {
    Dims dims = input_.rank() == axis_count_ + 2 ? input_.dims() : Dims(axis_count_ + 2, kNone);
    for (int axis = 0; axis < axis_count_; ++axis) {
      int64_t& each = dims[axis + (has_channels_first() ? 2 : 1)];
      each = new_size(each, axis);
    }
    return dims;
  }
  int64_t slid(int64_t length, int64_t extent, int64_t stride) const {
    return json_string(setting("padding")) == "valid" ? window_count(length, extent, stride)
                                                      : size_quotient(length, stride, true);
  }

  void same() {
    give(input_);
    call_.gives_floats = type_ == "Rescaling" || type_ == "Normalization" || type_.starts_with("Random");
  }

  void same_with_weights() {
    same();
    call_.weights.reset();
  }

  void normalise() {
    same();
    const Dims dims = {axis_setting() < 0 ? kNone : input_.dim(axis_setting())};
    if (is_on("scale", true)) add_weight("gamma", dims);
    if (is_on("center", true)) add_weight("beta", dims);
    if (type_ != "BatchNormalization") return;
    add_weight("moving_mean", dims);
    add_weight("moving_variance", dims);
  }

  void merge() {
    same();
    for (const Shape& other : inputs_)
      give(other.rank() == input_.rank() ? broadcast_shape(call_.outputs[0], other) : Shape::unknown());
  }

  void concatenate() {
    const int64_t axis = axis_setting();
    if (axis < 0) return;
    Dims dims = input_.dims();
    for (size_t index = 1; index < inputs_.size(); ++index)
      dims[axis] = size_sum({dims[axis], inputs_[index].dim(axis)});
    give(dims);
  }

  void dense() {
    const int64_t elements = add_weight("kernel", {input_.dim(-1), size("units")});
    add_bias({size("units")});
    call_.multiply_adds = size_product({positions(input_, input_.rank() - 1), elements});
    if (input_.rank() < 1) return;
    Dims dims = input_.dims();
    dims.back() = size("units");
    give(dims);
  }

  void embed() {
    add_weight("embeddings", {size("input_dim"), size("output_dim")});
    Dims dims = input_.dims();
    dims.push_back(size("output_dim"));
    if (input_.has_rank()) give(dims);
  }

  void convolve() {
    const bool is_transposed = type_ == "ConvTranspose";
    Dims kernel;
    Dims dims = with_spatial_sizes([&](int64_t length, int axis) {
      kernel.push_back(size("kernel_size", axis));
      const int64_t extent = window_extent(kernel.back(), size("dilation_rate", axis, 1));
      const int64_t stride = size("strides", axis, 1);
      if (!is_transposed) return slid(length, extent, stride);
      if (!setting("output_padding").is_null()) return kNone;
      const bool grows = json_string(setting("padding")) == "valid" && extent > stride;
      return size_sum({size_product({length, stride}), grows ? size_difference(extent, stride) : 0});
    });
    const int64_t channels = dims[channel_axis()];
    const int64_t depth = size_product({channels, size("depth_multiplier", 0, 1)});
    const int64_t filters = type_ == "DepthwiseConv" ? depth : size("filters");
    Dims pointwise(axis_count_, 1);
    pointwise.insert(pointwise.end(), {depth, filters});
    if (is_transposed) {
      kernel.insert(kernel.end(), {filters, channels});
    } else if (type_ == "Conv") {
      kernel.insert(kernel.end(), {size_quotient(channels, size("groups", 0, 1)), filters});
    } else {
      kernel.insert(kernel.end(), {channels, size("depth_multiplier", 0, 1)});
    }
    int64_t elements = add_weight(type_ == "SeparableConv" ? "depthwise_kernel" : "kernel", kernel);
    if (type_ == "SeparableConv") elements = size_sum({elements, add_weight("pointwise_kernel", pointwise)});
    add_bias({filters});
    dims[channel_axis()] = filters;
    give(dims);
    call_.multiply_adds = size_product({positions(is_transposed ? input_ : Shape(dims), channel_axis()), elements});
  }

  void pool() {
    give(with_spatial_sizes([&](int64_t length, int axis) {
      return slid(length, size("pool_size", axis), size("strides", axis, size("pool_size", axis)));
    }));
  }

  void pool_all() {
    const Dims kept = with_spatial_sizes([](int64_t, int) { return 1; });
    give(is_on("keepdims", false) ? kept : Dims{kept[0], kept[channel_axis()]});
  }

  void resize() {
    if (type_ == "Resizing") axis_count_ = 2;
    give(with_spatial_sizes([&](int64_t length, size_t axis) {
      if (type_ == "Resizing") return size(axis == 0 ? "height" : "width");
      if (type_ == "UpSampling") return size_product({length, size("size", axis)});
      const KerasJson& all = setting(type_ == "Cropping" ? "cropping" : "padding");
      const KerasJson& ends = axis_count_ > 1 && axis < json_items(all).size() ? json_items(all)[axis] : all;
      const int64_t change = size_sum({entry_of(ends, 0, kNone), entry_of(ends, 1, kNone)});
      return type_ == "Cropping" ? size_difference(length, change) : size_sum({length, change});
    }));
  }

  void rearrange() {
    const int64_t count = positions(input_, 0);
    Dims dims = {input_.dim(0)};
    if (type_ == "Flatten") dims.push_back(count);
    if (type_ == "RepeatVector") dims.insert(dims.end(), {size("n"), input_.dim(1)});
    const Shape listed = json_shape(setting(type_ == "Permute" ? "dims" : "target_shape"));
    int64_t known = 1;
    for (const int64_t each : listed.dims()) known = size_product({known, each == kNone ? 1 : each});
    for (const int64_t each : listed.dims())
      dims.push_back(type_ == "Permute" ? input_.dim(each) : (each == kNone ? size_quotient(count, known) : each));
    if (dims.size() > 1) give(dims);
  }

  void recur() {
    const int64_t units = size("units");
    const int64_t width = size_product({units, type_ == "LSTM" ? 4 : (type_ == "GRU" ? 3 : 1)});
    const int64_t elements =
        size_sum({add_weight("kernel", {input_.dim(2), width}), add_weight("recurrent_kernel", {units, width})});
    add_bias(type_ == "GRU" && is_on("reset_after", false) ? Dims{2, width} : Dims{width});
    call_.multiply_adds = size_product({positions(input_, 2), elements});
    const Dims state = {input_.dim(0), units};
    give(is_on("return_sequences", false) ? Dims{input_.dim(0), input_.dim(1), units} : state);
    if (is_on("return_state", false)) call_.outputs.resize(type_ == "LSTM" ? 3 : 2, state);
  }

  void bidirectional() {
    const KerasCall one = KerasRules(setting("layer"), inputs_, wrappers_ + 1).run();
    call_ = one;
    if (one.multiply_adds > 0) call_.multiply_adds = size_product({one.multiply_adds, 2});
    if (one.weights) call_.weights.emplace();
    // The backward layer's group comes first in a file.
    for (const std::string way : {"backward/", "forward/"}) {
      for (size_t index = 0; one.weights && call_.weights && index < one.weights->size(); ++index)
        call_.weights->emplace_back(way + (*one.weights)[index].first, (*one.weights)[index].second);
    }
    call_.outputs.insert(call_.outputs.end(), one.outputs.begin() + (setting("merge_mode").is_null() ? 0 : 1),
                         one.outputs.end());
    Dims dims = one.outputs[0].dims();
    if (json_string(setting("merge_mode")) != "concat" || dims.empty()) return;
    dims.back() = size_product({dims.back(), 2});
    give(dims);
  }

  void each_step() {
    Dims dims = input_.dims();
    if (dims.size() >= 2) dims.erase(dims.begin() + 1);
    call_ = KerasRules(setting("layer"), {input_.rank() >= 2 ? Shape(dims) : Shape::unknown()}, wrappers_ + 1).run();
    if (call_.multiply_adds > 0) call_.multiply_adds = size_product({call_.multiply_adds, input_.dim(1)});
    dims = call_.outputs[0].dims();
    if (dims.empty()) return;
    dims.insert(dims.begin() + 1, input_.dim(1));
    give(dims);
  }

  void attend() {
    call_.weights.reset();
    call_.multiply_adds = kProductsWithoutRule;
    if (!setting("output_shape").is_null()) return;
    same();
    const Shape& value = inputs_.size() > 1 ? inputs_[1] : input_;
    if (input_.rank() != 3 || value.rank() != 3) return;
    const int64_t key_width = size_product({size("num_heads"), size("key_dim")});
    const int64_t value_width = size_product({size("num_heads"), size("value_dim", 0, size("key_dim"))});
    // Each query is projected in and out, each value to a key and a value, and each pair is scored and summed.
    const int64_t per_width = size_sum(
        {positions(input_, kNone), positions(value, kNone), size_product({positions(input_, 2), value.dim(1)})});
    call_.multiply_adds = size_product({per_width, size_sum({key_width, value_width})});
  }

  std::string type_;
  const KerasJson& config_;
  const std::vector<Shape>& inputs_;
  Shape input_;
  int wrappers_;
  int axis_count_ = 0;
  KerasCall call_;
};

}  // namespace

KerasCall infer_keras_call(const KerasJson& layer, const std::vector<Shape>& inputs) {
  return KerasRules(layer, inputs, 0).run();
}

}  // namespace tracescope
