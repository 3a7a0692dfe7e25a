// The rules of what lies between layers: keras.ops in Keras 3, and TensorFlow's functions in Keras 2. The layers that
// merge tensors share their names and their rules.

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "formats/graph/ops/keras_call.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace keras {
namespace {

DType dtype_setting(const KerasCall& call, DType absent = DType::kInvalid) {
  return dtype_from_name(call.text("dtype output_type out_type")).value_or(absent);
}

TensorFact second_operand(const KerasCall& call) { return call.tensor(call.argument(1, "x2 y b")); }

/// A layer takes a list, and widens its shorter members after the batch.
void merge(KerasCall& call) {
  TensorFact result = call.input;
  for (TensorFact other : call.inputs) {
    while (result.type.shape.rank() > 0 && other.type.shape.rank() > 0 &&
           result.type.shape.rank() != other.type.shape.rank()) {
      TensorFact& shorter = result.type.shape.rank() < other.type.shape.rank() ? result : other;
      shorter = unsqueezed(shorter, Dims{1});
    }
    result = combined(Arithmetic::kOther, result, other);
  }
  call.give(result.type.shape);
}

template <Arithmetic how>
void combine(KerasCall& call) {
  if (!call.is_marked("operation")) return merge(call);
  call.give(combined(how, call.input, second_operand(call)));
}

void compare(KerasCall& call) {
  call.give(combined(Arithmetic::kOther, call.input, second_operand(call)).type.shape, DType::kBool);
}

void divide(KerasCall& call) {
  const TensorType type = combined(Arithmetic::kOther, call.input, second_operand(call)).type;
  call.give(type.shape, is_integer(type.dtype) ? DType::kFloat32 : type.dtype);
}

void test_elements(KerasCall& call) { call.give(call.shape, DType::kBool); }

void convert(KerasCall& call) { call.give(converted(call.input, dtype_setting(call, call.input.type.dtype))); }

void keep_shape_in_dtype(KerasCall& call) { call.give(call.shape, dtype_setting(call)); }

void choose(KerasCall& call) {
  if (call.argument(1, "x1 x").is_null()) return;
  call.give(selected(call.input, call.tensor(call.argument(1, "x1 x")), call.tensor(call.argument(2, "x2 y"))));
}

std::optional<Dims> reduced_axes(const KerasCall& call) {
  Dims all(std::max(call.shape.rank(), 0));
  std::iota(all.begin(), all.end(), 0);
  return call.integers(call.setting("axis axes"), all);
}

template <Arithmetic how = Arithmetic::kOther, DType dtype = DType::kInvalid>
void reduce(KerasCall& call) {
  if (!call.is_marked("operation")) return merge(call);
  call.give(reduced(call.input, reduced_axes(call), call.is_on("keepdims keep_dims"), how));
  if (dtype != DType::kInvalid) call.outputs[0].type.dtype = dtype;
  if (call.type == "Moments" || call.type == "tf.moments") call.outputs.push_back(call.outputs[0]);
}

void find_extreme(KerasCall& call) {
  const auto axes = call.integers(call.setting("axis"), {0});
  call.give(reduced(call.input, axes, false).type.shape, dtype_setting(call, DType::kInt64));
}

/// Without an axis, NumPy flattens the tensor first.
TensorFact flat_unless_axis(const KerasCall& call) {
  return call.setting("axis").is_null() ? reshaped(call.input, integer_list({-1})) : call.input;
}

void accumulate(KerasCall& call) { call.give(flat_unless_axis(call).type.shape); }

void join(KerasCall& call) {
  const bool is_layer = !call.is_marked("operation");
  const TensorFacts parts = is_layer ? call.inputs : call.tensors(call.argument(0));
  const bool stacks = call.type == "Stack" || call.type == "tf.stack";
  const int64_t axis = call.integer(call.setting("axis"), is_layer ? -1 : 0);
  if (axis != kOpenInteger) call.give(stacks ? stacked(parts, axis) : concatenated(parts, axis));
}

void split_up(KerasCall& call) {
  const int64_t axis = call.integer(call.setting("axis"), 0);
  const int64_t length = call.shape.dim(axis);
  const bool unstacks = call.type == "Unstack" || call.type == "tf.unstack";
  const KerasJson& how = call.setting("indices_or_sections num_or_size_splits num");
  Dims sizes = call.tensor(how).integers.value_or(Dims());
  if (!how.is_array()) {
    constexpr int64_t kMostParts = 1024;
    const int64_t count = call.integer(how, length);
    if (count < 1 || count > kMostParts) return;
    sizes.assign(count, length < 0 ? kOpenInteger : length / count);
  } else if (call.type == "Split") {
    sizes.push_back(kFarBound);
    for (int64_t start = 0; int64_t & size : sizes) {
      const int64_t end = size;
      size = sliced({call.input.type}, axis, std::exchange(start, end), end).type.shape.dim(axis);
      if (size < 0) size = kOpenInteger;
    }
  }
  if (sizes.empty() || axis == kOpenInteger) return;
  call.outputs = split_into(call.input, axis, sizes);
  if (!unstacks) return;
  for (TensorFact& part : call.outputs) part = squeezed(part, Dims{axis});
}

void subscript(KerasCall& call) {
  const KerasJson& key = call.argument(1, "key slice_spec");
  const KerasJson::array_t items = key.is_array() ? json_items(key) : KerasJson::array_t{key};
  if (!call.shape.has_rank() || std::ssize(items) > kLongestFollowedList) return;
  TensorFact result = call.input;
  const auto taken =
      std::ranges::count_if(items, [](const KerasJson& item) { return !item.is_null() && item != "..."; });
  for (int64_t axis = 0; const KerasJson& item : items) {
    if (item == "...") {
      axis += call.shape.rank() - taken;
    } else if (item.is_null()) {
      result = unsqueezed(result, Dims{axis++});
    } else if (item.is_object() && !item.contains("input") && !item.contains("sizes")) {
      const int64_t step = call.integer(json_member(item, "step"), 1);
      const int64_t far = step < 0 ? -kFarBound : kFarBound;
      result = sliced(result, axis++, call.integer(json_member(item, "start"), -far),
                      call.integer(json_member(item, "stop"), far), step);
    } else if (const TensorFact index = call.tensor(item); index.type.shape.rank() == 0) {
      result = gathered(result, index, axis);
    } else {
      return call.give_recorded();
    }
  }
  call.give(result);
}

void expand(KerasCall& call) { call.give(unsqueezed(call.input, call.integers(call.argument(1, "axis"), {}))); }

void squeeze(KerasCall& call) { call.give(squeezed(call.input, call.integers(call.setting("axis"), {}))); }

void ravel(KerasCall& call) { call.give(reshaped(call.input, integer_list({-1}))); }

void transpose(KerasCall& call) { call.give(transposed(call.input, call.integers(call.argument(1, "axes perm"), {}))); }

void move_axis(KerasCall& call) {
  const int64_t from = axis_among(call.integer(call.setting("axis1 source"), 0), call.shape.rank());
  const int64_t to = axis_among(call.integer(call.setting("axis2 destination"), 0), call.shape.rank());
  if (from < 0 || to < 0) return call.give_recorded();
  Dims dims = call.shape.dims();
  if (call.type == "Swapaxes") {
    std::swap(dims[from], dims[to]);
  } else {
    dims.erase(dims.begin() + from);
    dims.insert(dims.begin() + to, call.shape.dim(from));
  }
  call.give(dims);
}

void broadcast(KerasCall& call) {
  call.give(broadcast_with(call.input, shape_from(call.tensor(call.setting("shape")))));
}

void tile(KerasCall& call) {
  Dims repeats = call.tensor(call.argument(1, "repeats multiples")).integers.value_or(Dims());
  if (repeats.empty() || !call.shape.has_rank()) return;
  Dims dims = call.shape.dims();
  const size_t rank = std::max(dims.size(), repeats.size());
  for (Dims* list : {&dims, &repeats}) list->insert(list->begin(), rank - list->size(), 1);
  call.give(tiled({{call.input.type.dtype, dims}}, integer_list(repeats)));
}

void repeat(KerasCall& call) {
  const Shape shape = flat_unless_axis(call).type.shape;
  const int64_t axis = call.integer(call.setting("axis"), 0);
  const Dims counts = call.integers(call.setting("repeats"), {}).value_or(Dims{kNone});
  int64_t total = 0;
  for (const int64_t count : counts) total = size_sum({total, count});
  call.give(with_size(shape, axis, counts.size() == 1 ? size_product({total, shape.dim(axis)}) : total));
}

void pad(KerasCall& call) {
  const Dims amounts = call.tensor(call.argument(1, "pad_width paddings")).integers.value_or(Dims{kOpenInteger});
  Shape result = call.shape;
  for (int axis = 0; axis < result.rank() && !amounts.empty(); ++axis) {
    const size_t first = size_t{2} * axis;
    result = padded(result, axis, amounts[first % amounts.size()], amounts[(first + 1) % amounts.size()]);
  }
  call.give(result);
}

void take(KerasCall& call) {
  const int64_t batch_axes = call.size("batch_dims", 0, 0);
  call.give(gathered(call.type == "Take" ? flat_unless_axis(call) : call.input,
                     call.tensor(call.argument(1, "indices")), call.integer(call.setting("axis"), batch_axes),
                     batch_axes));
}

void encode_one_hot(KerasCall& call) {
  const int64_t axis = call.integer(call.setting("axis"), -1);
  call.give(with_size(unsqueezed(call.input, Dims{axis}).type.shape, axis, call.size("num_classes depth")),
            dtype_setting(call, DType::kFloat32));
}

void take_largest(KerasCall& call) {
  call.give(with_size(call.shape, -1, call.size("k", 0, 1)));
  call.outputs.push_back({{DType::kInt32, call.outputs[0].type.shape}});
}

void move_blocks(KerasCall& call) {
  const int64_t block = call.size("block_size");
  const bool grows = call.type == "DepthToSpace" || call.type == "tf.depth_to_space";
  Shape result = call.shape;
  for (const int64_t axis : {call.spatial_axis(0), call.spatial_axis(1), call.channel_axis(), call.channel_axis()}) {
    const int64_t size = result.dim(axis);
    result =
        with_size(result, axis,
                  grows != (axis == call.channel_axis()) ? size_product({size, block}) : size_quotient(size, block));
  }
  call.give(result);
}

void give_sizes(KerasCall& call) { call.give(sizes_of(call.shape, dtype_setting(call, DType::kInt32))); }

void fill(KerasCall& call) { call.give(shape_from(call.input), dtype_setting(call, DType::kFloat32)); }

void count_up(KerasCall& call) {
  const KerasJson& limit = call.argument(1, "stop limit");
  const KerasJson& step = call.argument(2, "step delta");
  call.give(range_of(limit.is_null() ? call.tensor(0) : call.input, limit.is_null() ? call.input : call.tensor(limit),
                     step.is_null() ? call.tensor(1) : call.tensor(step)));
  call.outputs[0].type.dtype = dtype_setting(call, DType::kInt32);
}

void multiply(KerasCall& call) {
  call.give(multiply_matrices(call.context, call.shape, second_operand(call).type.shape,
                              call.is_on("transpose_a") || call.is_on("adjoint_a"),
                              call.is_on("transpose_b") || call.is_on("adjoint_b")));
}

void multiply_by_subscripts(KerasCall& call) {
  TensorFacts operands;
  for (size_t index = 0; !call.argument(index).is_null(); ++index)
    operands.push_back(call.tensor(call.argument(index)));
  call.give(multiply_by_equation(call.context, call.text("subscripts"), operands));
}

/// Sums over pairs of axes. The layer Dot keeps the batch as one axis, and gives at least two.
void contract_axes(KerasCall& call) {
  const bool is_layer = !call.is_marked("operation");
  const Shape left = call.shape;
  const Shape right = is_layer ? call.context.shape(1) : second_operand(call).type.shape;
  const KerasJson& axes = call.setting("axes");
  std::array<Dims, 2> summed = {Dims{-1}, Dims{call.type == "Dot" && right.rank() > 1 ? -2 : -1}};
  if (call.type == "Outer") summed = {};
  if (json_items(axes).size() == 2) {
    for (const size_t side : {0, 1}) summed[side] = call.integers(axes[side], {}).value_or(Dims{kOpenInteger});
  } else if (is_layer) {
    summed.fill({call.integer(axes, -1)});
  } else if (!axes.is_null()) {
    summed.fill(Dims(std::clamp<int64_t>(json_size(axes), 0, kLongestFollowedList)));
    std::iota(summed[0].begin(), summed[0].end(), -std::ssize(summed[0]));
    std::iota(summed[1].begin(), summed[1].end(), 0);
  }
  if (!left.has_rank() || !right.has_rank()) return call.context.contract({kNone});
  if (left.rank() == 0 || right.rank() == 0) return call.give(broadcast_shape(left, right));
  if (is_layer) summed[1].push_back(0);
  Dims dims = reduced({{DType::kInvalid, left}}, summed[0], false).type.shape.dims();
  const Shape rest = reduced({{DType::kInvalid, right}}, summed[1], false).type.shape;
  dims.insert(dims.end(), rest.dims().begin(), rest.dims().end());
  if (is_layer && dims.size() == 1) dims.push_back(1);
  if (call.type == "Outer") dims = {left.element_count(), right.element_count()};
  call.context.contract({left.element_count(), rest.element_count()});
  call.give(dims);
}

void doubt_products(KerasCall& call) { call.context.doubt_products(); }

void call_function(KerasCall& call) {
  const std::string function = lowercased(call.text("function"));
  const std::string name = "tf." + function.substr(function.rfind('.') + 1);
  const auto has = [&](std::string_view word) { return function.find(word) != std::string::npos; };
  const bool is_dense = !has("strings.") && !has("sparse.") && !has("ragged.");
  if (is_dense && find_keras_row(name, true) != nullptr) return call.run(name);
  // TensorFlow has thousands of functions, and those that multiply matrices say so in their names.
  if (std::ranges::any_of(split("matmul matvec dot einsum conv linalg xw_plus loss lstm rnn func", ' '), has))
    call.context.doubt_products();
}

using enum Arithmetic;

constexpr auto kOperationRows = std::to_array<KerasRow>({
    {OpClass::kOther, call_function, "", "SlicingOpLambda TensorFlowOpLayer TFOpLambda"},
    {OpClass::kArithmetic, combine<kAdd>, "Add", "Add tf.add tf.addv2"},
    {OpClass::kArithmetic, combine<kSubtract>, "Subtract", "Subtract tf.sub tf.subtract"},
    {OpClass::kArithmetic, combine<kMultiply>, "Multiply", "Multiply tf.mul tf.multiply"},
    {OpClass::kArithmetic, combine<kFloorDivide>, "", "FloorDivide tf.floor_div tf.floordiv"},
    {OpClass::kArithmetic, combine<kFloorModulo>, "", "Mod tf.floormod tf.mod"},
    {OpClass::kArithmetic, combine<kMinimum>, "Minimum", "Fmin Minimum tf.minimum"},
    {OpClass::kArithmetic, combine<kMaximum>, "Maximum", "Fmax Maximum tf.maximum"},
    {OpClass::kArithmetic, combine<kOther>, "",
     "Arctan2 BinaryCrossentropy BitwiseAnd BitwiseLeftShift BitwiseOr BitwiseRightShift BitwiseXor Fmod Gcd Heaviside "
     "Hypot Lcm Ldexp LeftShift Logaddexp Logaddexp2 Nextafter Power RightShift tf.atan2 tf.pow tf.squared_difference "
     "tf.squareddifference"},
    {OpClass::kArithmetic, divide, "",
     "Divide DivideNoNan TrueDivide tf.divide tf.divide_no_nan tf.realdiv tf.truediv"},
    {OpClass::kArithmetic, compare, "",
     "Equal Greater GreaterEqual Isclose Less LessEqual LogicalAnd LogicalOr LogicalXor NotEqual tf.eq tf.equal "
     "tf.greater tf.greater_equal tf.less tf.less_equal tf.logical_and tf.logical_or tf.ne tf.not_equal"},
    {OpClass::kArithmetic, test_elements, "",
     "IsIn Isfinite Isinf Isnan Isneginf Isposinf Isreal LogicalNot Signbit tf.is_finite tf.is_inf tf.is_nan "
     "tf.logical_not"},
    {OpClass::kArithmetic, keep_shape, "",
     "Abs Absolute AffineTransform Arccos Arccosh Arcsin Arcsinh Arctan Arctanh BitwiseInvert BitwiseNot Cbrt Ceil "
     "Clip Conj Conjugate Cos Cosh Deg2rad ElasticTransform Erf Erfc Erfinv Exp Exp2 Expm1 Fabs Floor HSVToRGB I0 Log "
     "Log10 Log1p Log2 NanToNum Negative PerspectiveTransform RGBToHSV Rad2deg Reciprocal Round Rsqrt Sign Sin Sinc "
     "Sinh Sqrt Square Tan Trunc tf.abs tf.bias_add tf.biasadd tf.ceil tf.clip_by_value tf.cos tf.cumprod tf.cumsum "
     "tf.erf tf.exp tf.floor tf.log tf.log1p tf.neg tf.negative tf.reciprocal tf.round tf.rsqrt tf.sign tf.sin tf.sqrt "
     "tf.square"},
    {OpClass::kArithmetic, accumulate, "", "Cumprod Cumsum Nancumprod Nancumsum"},
    {OpClass::kReshape, convert, "",
     "Array Cast ConvertToTensor Copy SaturateCast StopGradient tf.cast tf.convert_to_tensor tf.identity "
     "tf.stop_gradient"},
    {OpClass::kConstant, keep_shape_in_dtype, "", "EmptyLike FullLike OnesLike ZerosLike tf.ones_like tf.zeros_like"},
    {OpClass::kConstant, fill, "", "tf.fill tf.ones tf.zeros"},
    {OpClass::kRandom, fill, "", "tf.normal tf.truncated_normal tf.uniform"},
    {OpClass::kConstant, count_up, "", "Arange tf.range"},
    {OpClass::kShape, give_sizes, "", "tf.shape"},
    {OpClass::kReduction, reduce<kAdd>, "", "Nansum Sum tf.reduce_sum"},
    {OpClass::kReduction, reduce<kMultiply>, "", "Nanprod Prod tf.reduce_prod"},
    {OpClass::kReduction, reduce<>, "",
     "Amax Amin Logsumexp Max Mean Median Min Moments Nanmax Nanmean Nanmedian Nanmin Nanstd Nanvar Norm Ptp Std Var "
     "tf.moments tf.norm tf.reduce_logsumexp tf.reduce_max tf.reduce_mean tf.reduce_min tf.reduce_std "
     "tf.reduce_variance"},
    {OpClass::kArithmetic, reduce<>, "Average", "Average"},
    {OpClass::kReduction, reduce<kOther, DType::kBool>, "", "All Any tf.reduce_all tf.reduce_any"},
    {OpClass::kReduction, reduce<kOther, DType::kInt32>, "", "Argmax Argmin CountNonzero Nanargmax Nanargmin"},
    {OpClass::kReduction, find_extreme, "", "tf.argmax tf.argmin"},
    {OpClass::kReduction, take_largest, "", "TopK tf.top_k"},
    {OpClass::kConcat, join, "Concatenate", "Concatenate Stack tf.concat tf.stack"},
    {OpClass::kIndexing, split_up, "", "Split Unstack tf.split tf.unstack"},
    {OpClass::kIndexing, subscript, "", "GetItem tf.getitem"},
    {OpClass::kIndexing, choose, "", "Where tf.where"},
    {OpClass::kIndexing, broadcast, "", "BroadcastTo tf.broadcast_to"},
    {OpClass::kIndexing, tile, "", "Tile tf.tile"},
    {OpClass::kIndexing, repeat, "", "Repeat tf.repeat"},
    {OpClass::kIndexing, take, "", "Take tf.gather"},
    {OpClass::kIndexing, encode_one_hot, "", "OneHot tf.one_hot"},
    {OpClass::kIndexing, keep_shape, "",
     "Flip Fliplr Flipud Roll ScatterUpdate SliceUpdate Tril Triu tf.band_part tf.reverse tf.roll"},
    {OpClass::kPad, pad, "", "Pad tf.pad"},
    {OpClass::kReshape, expand, "", "ExpandDims tf.expand_dims tf.expanddims"},
    {OpClass::kReshape, squeeze, "", "Squeeze tf.squeeze"},
    {OpClass::kReshape, ravel, "", "Ravel"},
    {OpClass::kReshape, transpose, "", "Transpose tf.transpose"},
    {OpClass::kReshape, move_axis, "", "Moveaxis Swapaxes"},
    {OpClass::kReshape, move_blocks, "", "DepthToSpace SpaceToDepth tf.depth_to_space tf.space_to_depth"},
    {OpClass::kMatMul, multiply, "", "Matmul tf.matmul"},
    {OpClass::kMatMul, multiply_by_subscripts, "", "Einsum"},
    {OpClass::kMatMul, contract_axes, "Dot", "Dot Inner Outer Tensordot tf.tensordot"},

    // The shapes of the rarer ones are those that Keras recorded.
    {OpClass::kActivation, give_recorded, "", "Glu"},
    {OpClass::kConcat, give_recorded, "", "Append Dstack Hstack Vstack"},
    {OpClass::kPad, give_recorded, "", "PadImages"},
    {OpClass::kResize, give_recorded, "", "MapCoordinates ScaleAndTranslate"},
    {OpClass::kConstant, give_recorded, "", "Full Geomspace Linspace Logspace Meshgrid"},
    {OpClass::kShape, give_recorded, "", "Ndim Size"},
    {OpClass::kReshape, give_recorded, "", "Rearrange Rot90 View ViewAsComplex ViewAsReal"},
    {OpClass::kIndexing, give_recorded, "",
     "Argpartition Argsort ArraySplit CropImages Diag Diagflat Diagonal Digitize Dsplit ExtractPatches "
     "ExtractSequences Fold Hsplit MultiHot Scatter SearchSorted Select Slice Sort TakeAlongAxis Unfold UnravelIndex "
     "Vsplit"},
    {OpClass::kReduction, give_recorded, "",
     "AllClose Bincount CTCDecode CTCLoss CategoricalCrossentropy Histogram InTopK Nanpercentile Nanquantile PSNR "
     "Percentile Quantile SparseCategoricalCrossentropy Trace Trapezoid"},
    {OpClass::kArithmetic, give_recorded, "",
     "Angle Cross Diff FFT FFT2 IFFT2 IRFFT ISTFT Imag Kron Polar RFFT RGBToGrayscale Real STFT Vander"},
    // An open first axis of these is no batch.
    {OpClass::kIndexing, [](KerasCall&) {}, "", "Nonzero SegmentMax SegmentMin SegmentProd SegmentSum Unique"},
    {OpClass::kOther, doubt_products, "Lambda",
     "AssociativeScan CDist Cholesky CholeskyInverse Cond Corrcoef Correlate Det Eig Eigh ForiLoop GaussianBlur Inv "
     "JVP Logdet Lstsq LuFactor Map MatrixRank Pinv Qr SSIM SVD Scan Slogdet SobelEdges Solve SolveTriangular Switch "
     "Vdot VectorizedMap WhileLoop"},
});

}  // namespace
}  // namespace keras

std::span<const KerasRow> keras_operation_rows() { return keras::kOperationRows; }

}  // namespace tracescope::inline formats
