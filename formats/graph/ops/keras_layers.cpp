// The rules of Keras's layers, but for those on sequences and those that hold others.

#include <algorithm>
#include <array>

#include "formats/graph/ops/keras_call.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace keras {
namespace {

Shape with_last_axis(const Shape& shape, int64_t size) {
  Dims dims = shape.dims();
  dims.push_back(size);
  return shape.has_rank() ? dims : shape;
}

void keep_shape_as_floats(KerasCall& call) { call.give(call.shape, DType::kFloat32); }

void activate(KerasCall& call) {
  keep_shape(call);
  if (call.type == "Activation") return;
  const bool leaks = call.type == "LeakyReLU" || call.type == "LeakyRelu" || call.setting("negative_slope") > 0;
  const std::string name = lowercased(call.type.substr(call.type.find('.') + 1));
  call.meaning.activation = leaks ? "leaky_relu" : (call.setting("max_value") == 6 ? "relu6" : name);
  for (const std::string_view first : {"hard", "log"}) {
    if (name.starts_with(first) && name[first.size()] != '_') call.meaning.activation.insert(first.size(), "_");
  }
  if (call.type != "PReLU") return;
  Shape slopes = call.shape;
  for (const int64_t axis : call.integers(call.setting("shared_axes"), {}).value_or(Dims()))
    slopes = with_size(slopes, axis, 1);
  call.add_weight("alpha", slopes.has_rank() ? dims_between(slopes, 1) : slopes, WeightRole::kOther);
}

void normalize(KerasCall& call) {
  keep_shape_as_floats(call);
  const bool is_batch = call.type.find("Batch") != std::string::npos;
  const bool is_rms = call.type == "RMSNormalization" || call.is_on("rms_scaling");
  call.meaning.variant =
      is_rms ? "rms" : (is_batch ? "batch" : lowercased(call.type.substr(0, call.type.find("Norm"))));
  if (call.setting("epsilon").is_number()) call.meaning.epsilon = call.setting("epsilon").get<double>();
  call.meaning.groups = std::max<int64_t>(call.size("groups"), 0);
  if (call.is_marked("operation") || call.type == "UnitNormalization") return;
  Dims dims = call.integers(call.setting("axis"), call.type == "Normalization" ? Dims() : Dims{-1}).value_or(Dims());
  for (int64_t& axis : dims) axis = axis_among(axis, call.shape.rank());
  std::ranges::sort(dims);
  for (int64_t& axis : dims) axis = axis < 0 ? kNone : call.shape.dim(axis);
  if (call.type == "Normalization") {
    if (!call.setting("mean").is_null()) return;
    call.add_weight("mean", dims, WeightRole::kMean, false);
    call.add_weight("variance", dims, WeightRole::kVariance, false);
    call.add_weight("count", Shape(), WeightRole::kOther, false);
    return;
  }
  if (is_rms || call.is_on("scale", true))
    call.add_weight(call.type == "RMSNormalization" ? "scale" : "gamma", dims, WeightRole::kScale);
  if (!is_rms && call.is_on("center", true)) call.add_weight("beta", dims, WeightRole::kOffset);
  if (!is_batch) return;
  call.add_weight("moving_mean", dims, WeightRole::kMean, false);
  call.add_weight("moving_variance", dims, WeightRole::kVariance, false);
}

void apply_dense(KerasCall& call) {
  const int64_t units = call.meaning.units = call.size("units");
  call.apply_kernel(call.shape, call.add_weight("kernel", {call.shape.dim(-1), units}, WeightRole::kKernel));
  call.add_bias({units});
  call.give(with_size(call.shape, -1, units), DType::kFloat32);
}

void apply_einsum_dense(KerasCall& call) {
  const std::string equation = call.text("equation");
  const size_t comma = equation.find(',');
  const size_t arrow = equation.find("->");
  OpContext::require(comma < arrow && arrow != std::string::npos && std::ssize(equation) <= 3 * kLongestFollowedList,
                     "its equation is not one of two operands");
  std::string given = equation.substr(0, comma);
  std::string made = equation.substr(arrow + 2);
  const bool is_open_first = given.starts_with('.');
  const bool is_open_last = given.ends_with('.');
  std::erase(given, '.');
  std::erase(made, '.');
  const int64_t stated = std::max<int64_t>(std::ssize(json_items(call.setting("output_shape"))), 1);
  const auto size_of = [&](char label) {
    if (const size_t axis = given.find(label); axis != std::string::npos)
      return call.shape.dim(static_cast<int64_t>(axis) - (is_open_first ? std::ssize(given) : 0));
    const int64_t axis = static_cast<int64_t>(made.find(label)) - std::ssize(made) + stated;
    return axis < 0 ? kNone : call.size("output_shape", axis);
  };
  Dims kernel;
  call.meaning.units = 1;
  for (const char label : equation.substr(comma + 1, arrow - comma - 1)) {
    kernel.push_back(size_of(label));
    if (given.find(label) == std::string::npos) call.meaning.units = size_product({call.meaning.units, kernel.back()});
  }
  const TensorFacts operands = {call.input,
                                {{DType::kFloat32, call.add_weight("kernel", kernel, WeightRole::kKernel)}}};
  const std::string biased = call.text("bias_axes");
  if (const size_t first = made.find_first_of(biased); first != std::string::npos) {
    Dims bias;
    for (const char label : made.substr(first))
      bias.push_back(biased.find(label) == std::string::npos ? 1 : size_of(label));
    if (is_open_last) bias.resize(bias.size() + std::max<int64_t>(call.shape.rank() - std::ssize(given), 0), 1);
    call.add_bias(bias);
  }
  call.give(multiply_by_equation(call.context, equation, operands), DType::kFloat32);
}

void embed(KerasCall& call) {
  const int64_t words = call.size("input_dim");
  const int64_t width = call.meaning.units = call.size("output_dim");
  call.add_weight("embeddings", {words, width}, WeightRole::kEmbeddings);
  if (!call.is_on("tie_weights", true)) call.add_weight("reverse_embeddings", {width, words}, WeightRole::kKernel);
  const bool is_reversed = call.is_on("reverse") || call.argument(1) == true;
  call.give(is_reversed ? with_size(call.shape, -1, words) : with_last_axis(call.shape, width), DType::kFloat32);
  if (is_reversed) call.apply_kernel(call.shape, {width, words});
  call.meaning.op_class = is_reversed ? OpClass::kDense : OpClass::kEmbedding;
}

/// A layer makes its kernels, and an operation is given them.
void convolve(KerasCall& call) {
  const bool is_layer = !call.is_marked("operation");
  const bool is_transposed = call.type == "ConvTranspose";
  const bool is_separable = call.type == "SeparableConv" || call.type == "tf.separable_conv2d";
  const bool is_depthwise = is_separable || call.type == "DepthwiseConv" || call.type == "tf.depthwise_conv2d";
  const int64_t channels = call.shape.dim(call.channel_axis());
  const auto ending_in = [](Dims window, int64_t from, int64_t to) {
    window.insert(window.end(), {from, to});
    return window;
  };
  Shape kernel = call.tensor(call.argument(1, "filters filter depthwise_filter")).type.shape;
  if (is_layer) {
    const Dims window = spatial_sizes(call, "kernel_size");
    const int64_t filters = call.size("filters");
    kernel = ending_in(window, size_quotient(channels, call.size("groups", 0, 1)), filters);
    if (is_transposed) kernel = ending_in(window, filters, channels);
    if (is_depthwise) kernel = ending_in(window, channels, call.size("depth_multiplier", 0, 1));
    const bool says_depthwise = is_separable || (is_depthwise && call.is_marked("keras_2"));
    kernel = call.add_weight(says_depthwise ? "depthwise_kernel" : "kernel", kernel,
                             is_depthwise ? WeightRole::kDepthwiseKernel : WeightRole::kKernel);
  }
  const Shape result = slide_window(call, call.shape, dims_between(kernel, 0, -2), is_transposed);
  call.apply_kernel(is_transposed ? call.shape : result, kernel, call.channel_axis());
  int64_t filters = is_depthwise ? size_product({kernel.dim(-2), kernel.dim(-1)}) : kernel.dim(is_transposed ? -2 : -1);
  if (is_separable) {
    const Shape pointwise =
        is_layer ? call.add_weight("pointwise_kernel",
                                   ending_in(Dims(call.spatial_rank(), 1), filters, call.size("filters")),
                                   WeightRole::kKernel)
                 : call.tensor(call.argument(2, "pointwise_filter")).type.shape;
    call.apply_kernel(result, pointwise, call.channel_axis());
    filters = pointwise.dim(-1);
  }
  if (is_layer) call.add_bias({filters});
  call.meaning.units = filters;
  call.meaning.groups = is_depthwise ? kernel.dim(-2) : call.size("groups", 0, 1);
  call.give(with_size(result, call.channel_axis(), filters), DType::kFloat32);
}

/// It has a kernel for each place, and how that is stored depends on its `implementation`.
void connect_locally(KerasCall& call) {
  const Shape result = slide_window(call, call.shape, spatial_sizes(call, "kernel_size"));
  call.give(with_size(result, call.channel_axis(), call.meaning.units = call.size("filters")), DType::kFloat32);
  call.context.contract({call.outputs[0].type.shape.element_count(), Shape(call.meaning.window).element_count(),
                         call.shape.dim(call.channel_axis())});
  call.weights.is_complete = false;
}

template <typename NewSize>
Shape with_spatial_sizes(const KerasCall& call, NewSize new_size) {
  Shape result =
      call.shape.has_rank() || call.spatial_rank() == 0 ? call.shape : Shape::of_rank(call.spatial_rank() + 2);
  for (int axis = 0; axis < call.spatial_rank(); ++axis)
    result = with_size(result, call.spatial_axis(axis), new_size(result.dim(call.spatial_axis(axis)), axis));
  return result;
}

void pool(KerasCall& call) {
  call.meaning.variant = lowercased(call.type).find("max") != std::string::npos ? "max" : "average";
  if (call.type.starts_with("Adaptive"))
    return call.give(with_spatial_sizes(call, [&](int64_t, int axis) { return call.size("output_size", axis); }));
  if (!call.type.starts_with("Global"))
    return call.give(slide_window(call, call.shape, spatial_sizes(call, "pool_size ksize")));
  call.meaning.variant.insert(0, "global ");
  const Shape kept = with_spatial_sizes(call, [](int64_t, int) { return 1; });
  call.give(call.is_on("keepdims") ? kept : Shape{kept.dim(0), kept.dim(call.channel_axis())});
}

void pad_or_crop(KerasCall& call) {
  const int64_t sign = call.type == "Cropping" ? -1 : 1;
  const KerasJson& all = call.setting("cropping padding");
  call.give(with_spatial_sizes(call, [&](int64_t length, size_t axis) {
    const KerasJson& ends = call.spatial_rank() > 1 && axis < json_items(all).size() ? all[axis] : all;
    const int64_t change = json_items(ends).empty() ? size_product({json_size(ends), 2})
                                                    : size_sum({json_size(ends.front()), json_size(ends.back())});
    return change < 0 ? kNone : padded({length}, 0, sign * change, 0).dim(0);
  }));
}

void upsample(KerasCall& call) {
  call.meaning.strides = spatial_sizes(call, "size");
  call.give(with_spatial_sizes(call, [&](int64_t length, int axis) {
    return size_product({length, call.meaning.strides[axis]});
  }));
}

/// These take one image or a batch of them.
void resize(KerasCall& call) {
  const int64_t rows = call.channel_axis() == 1 ? -2 : -3;
  const Shape sizes = shape_from(call.tensor(call.setting("size")));
  call.give(with_size(with_size(call.shape, rows, call.size("height", 0, sizes.dim(0))), rows + 1,
                      call.size("width", 0, sizes.dim(1))),
            DType::kFloat32);
}

void flatten(KerasCall& call) {
  call.give(
      Shape{call.shape.dim(0), call.shape.has_rank() ? Shape(dims_between(call.shape, 1)).element_count() : kNone});
}

void reshape(KerasCall& call) {
  if (call.is_marked("operation"))
    return call.give(reshaped(call.input, call.tensor(call.argument(1, "newshape shape"))));
  TensorFacts sizes = call.tensors(call.setting("target_shape"));
  // A 0 copies the batch, so the rest is known even if that is open.
  sizes.insert(sizes.begin(), call.tensor(0));
  call.give(reshaped(call.input, stacked(sizes, 0), true).type.shape);
}

void permute(KerasCall& call) {
  std::optional<Dims> order = call.integers(call.setting("dims"), {});
  if (order) order->insert(order->begin(), 0);
  call.give(transposed(call.input, order));
}

void repeat_vector(KerasCall& call) { call.give(Shape{call.shape.dim(0), call.size("n"), call.shape.dim(1)}); }

void encode(KerasCall& call) {
  const std::string mode = call.text("output_mode");
  int64_t depth = call.size(call.is_on("pad_to_max_tokens") ? "max_tokens" : "vocabulary_size num_tokens num_bins");
  if (const Shape bounds = call.tensor(call.setting("bin_boundaries")).type.shape; bounds.has_rank())
    depth = size_sum({bounds.dim(0), 1});
  if (depth == 0) depth = kNone;
  if (call.type == "TextVectorization") {
    const Shape result = {call.shape.dim(0), mode == "int" ? call.size("output_sequence_length") : depth};
    return call.give(result, mode == "int" ? DType::kInt64 : DType::kFloat32);
  }
  if (mode == "int" || mode.empty())
    return call.give(call.shape, call.type == "StringLookup" && call.is_on("invert") ? DType::kString : DType::kInt64);
  const bool adds_axis = mode == "one_hot" && (call.shape.rank() < 2 || call.shape.dim(-1) != 1);
  call.give(adds_axis ? with_last_axis(call.shape, depth) : with_size(call.shape, -1, depth), DType::kFloat32);
}

void make_mel_spectrogram(KerasCall& call) {
  const int64_t frames = size_sum({size_quotient(call.shape.dim(-1), call.size("sequence_stride")), 1});
  const Shape result = with_last_axis(with_size(call.shape, -1, call.size("num_mel_bins")), frames);
  call.context.contract({result.element_count(), size_sum({size_quotient(call.size("fft_length"), 2), 1})});
  call.give(result, DType::kFloat32);
}

void make_spectrogram(KerasCall& call) {
  const bool is_first = call.channel_axis() == 1;
  const int64_t batch = call.shape.dim(0);
  const int64_t channels = call.shape.dim(call.channel_axis());
  const int64_t bins = size_sum({size_quotient(call.size("fft_length"), 2), 1});
  const int64_t frames =
      windowed_size(call.shape.dim(call.spatial_axis(0)),
                    {call.size("frame_length"), call.size("frame_step"), 1, call.text("padding") == "same"});
  for (const auto& [name, other] : {std::pair("real_kernel", "imag"), std::pair("imag_kernel", "real")}) {
    if (call.text("mode") == other) continue;
    const Shape kernel = call.add_weight(name, {call.size("frame_length"), 1, bins}, WeightRole::kKernel);
    call.context.contract({batch, channels, frames, kernel.element_count()});
  }
  const int64_t all_bins = size_product({channels, bins});
  Shape result = is_first ? Shape{batch, all_bins, frames} : Shape{batch, frames, all_bins};
  if (call.is_on("expand_dims"))
    result = is_first ? Shape{batch, channels, frames, bins} : Shape{batch, frames, bins, channels};
  call.give(result, DType::kFloat32);
}

constexpr auto kLayerRows = std::to_array<KerasRow>({
    {OpClass::kDense, apply_dense, "Dense"},
    {OpClass::kDense, apply_einsum_dense, "EinsumDense"},
    {OpClass::kEmbedding, embed, "Embedding"},
    // It multiplies when it is called in reverse.
    {OpClass::kOther, embed, "ReversibleEmbedding"},
    {OpClass::kConv, convolve, "Conv#D", "Conv tf.conv#d tf.convolution"},
    {OpClass::kConvTranspose, convolve, "Conv#DTranspose", "ConvTranspose"},
    {OpClass::kDepthwiseConv, convolve, "DepthwiseConv#D", "DepthwiseConv tf.depthwise_conv2d"},
    {OpClass::kSeparableConv, convolve, "SeparableConv#D", "SeparableConv tf.separable_conv2d"},
    {OpClass::kConv, connect_locally, "LocallyConnected#D"},
    {OpClass::kConv, make_spectrogram, "STFTSpectrogram"},
    {OpClass::kOther, make_mel_spectrogram, "MelSpectrogram"},
    {OpClass::kNormalization, normalize,
     "BatchNormalization BatchNormalizationV1 SyncBatchNormalization GroupNormalization LayerNormalization "
     "Normalization RMSNormalization UnitNormalization",
     "BatchNorm LayerNorm"},
    {OpClass::kNormalization, keep_shape, "", "Normalize RMSNorm tf.l2_normalize tf.batch_normalization"},
    {OpClass::kPooling, pool,
     "AveragePooling#D MaxPooling#D GlobalAveragePooling#D GlobalMaxPooling#D AdaptiveAveragePooling#D "
     "AdaptiveMaxPooling#D",
     "AveragePool MaxPool AdaptiveAveragePool AdaptiveMaxPool tf.avg_pool tf.max_pool tf.avg_pool#d tf.max_pool#d"},
    {OpClass::kActivation, activate, "Activation ELU LeakyReLU PReLU ReLU Softmax ThresholdedReLU",
     "Softmax Celu Elu Gelu HardShrink HardSigmoid HardSilu HardTanh LeakyRelu LogSigmoid LogSoftmax Relu Relu6 Selu "
     "Sigmoid Silu SoftShrink Softplus Softsign SparsePlus SparseSigmoid Sparsemax Squareplus Tanh TanhShrink "
     "Threshold tf.elu tf.gelu tf.leaky_relu tf.log_softmax tf.relu tf.relu6 tf.selu tf.sigmoid tf.silu tf.softmax "
     "tf.softplus tf.softsign tf.swish tf.tanh"},
    {OpClass::kDropout, keep_shape, "AlphaDropout Dropout GaussianDropout GaussianNoise SpatialDropout#D",
     "tf.dropout"},
    {OpClass::kReshape, keep_shape, "ActivityRegularization AddLoss AddMetric Identity Masking"},
    {OpClass::kReshape, flatten, "Flatten"},
    {OpClass::kReshape, reshape, "Reshape", "Reshape tf.reshape"},
    {OpClass::kReshape, permute, "Permute"},
    {OpClass::kIndexing, repeat_vector, "RepeatVector"},
    {OpClass::kPad, pad_or_crop, "ZeroPadding#D"},
    {OpClass::kIndexing, pad_or_crop, "Cropping#D"},
    {OpClass::kResize, upsample, "UpSampling#D"},
    {OpClass::kResize, resize, "Resizing", "Resize tf.resize tf.resize_bilinear tf.resize_nearest_neighbor"},
    {OpClass::kIndexing, resize, "CenterCrop RandomCrop"},
    {OpClass::kArithmetic, keep_shape_as_floats,
     "AutoContrast ContrastLimitedAdaptiveHistogramEqualization Equalization Rescaling Solarization"},
    {OpClass::kRandom, keep_shape_as_floats,
     "AugMix CutMix MixUp RandAugment RandomBrightness RandomColorDegeneration RandomColorJitter RandomContrast "
     "RandomElasticTransform RandomErasing RandomFlip RandomGaussianBlur RandomGrayscale RandomHue RandomInvert "
     "RandomPerspective RandomPosterization RandomRotation RandomSaturation RandomSharpness RandomShear "
     "RandomTranslation RandomZoom"},
    {OpClass::kResize, give_recorded, "RandomHeight RandomWidth"},
    {OpClass::kPad, give_recorded, "MaxNumBoundingBoxes"},
    {OpClass::kLookup, encode,
     "CategoryEncoding Discretization HashedCrossing Hashing IntegerLookup StringLookup TextVectorization"},
    {OpClass::kOther, doubt_layer,
     "ClassMethod DenseFeatures FlaxLayer InstanceMethod InstanceProperty JaxLayer Layer Pipeline TFSMLayer "
     "TorchModuleWrapper Wrapper"},
});

}  // namespace
}  // namespace keras

std::span<const KerasRow> keras_layer_rows() { return keras::kLayerRows; }

}  // namespace tracescope::inline formats
