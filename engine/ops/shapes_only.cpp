// Shape rules for ops that have no kernel here, so that what follows them in a saved graph still gets its shapes.
// They are not in the registry, which lists what can be traced and run.

#include <bit>

#include "engine/analysis/shape_flow.h"
#include "engine/kernels/rules.h"
#include "engine/kernels/windows.h"
#include "engine/ops/families.h"
#include "formats/graph/op_signature.h"

namespace tracescope::inline engine {
namespace {

using ShapeRule = decltype(OpDef::shapes);

void add_rule(OpRegistry& ops, std::initializer_list<const char*> types, ShapeRule rule) {
  for (const char* type : types) ops[type] = {rule};
}

template <size_t... kInputs>
ValueInfos like_inputs(const ShapeContext& context) {
  return {ValueInfo(context.shape(kInputs))...};
}

template <size_t kInput>
ValueInfos shape_in_input(const ShapeContext& context) {
  return {context.as_shape(kInput)};
}

template <size_t kCount>
ValueInfos only_scalars(const ShapeContext& /*context*/) {
  return ValueInfos(kCount, Shape());
}

ValueInfos shape_in_attr(const ShapeContext& context) { return {context.attrs.get<Shape>("shape")}; }

/// Sizes that are not positive stand for unknown ones.
int64_t size_in_attr(const ShapeContext& context, std::string_view name) {
  const int64_t size = context.attrs.get<int64_t>(name);
  return size > 0 ? size : kNone;
}

int64_t size_in_input(const ShapeContext& context, size_t input) {
  return std::max(context.integer(input).value_or(kNone), kNone);
}

/// A negative axis counts from the end.
Shape with_size_at(const Shape& shape, int64_t axis, int64_t size) {
  if (!shape.has_rank()) return shape;
  Dims dims = shape.dims();
  dims[resolve_axis(axis, shape.rank())] = size;
  return dims;
}

Shape shapes_in_a_row(const Shape& first, const Shape& second) {
  return first.has_rank() && second.has_rank() ? Shape(joined(first.dims(), second.dims())) : Shape::unknown();
}

ValueInfos declared_element_shapes(const ShapeContext& context) {
  const auto shapes = context.attrs.list<Shape>("output_shapes");
  ValueInfos outputs(shapes.begin(), shapes.end());
  outputs.resize(context.attrs.list<DType>("output_types").size());
  return outputs;
}

/// A handle holds one shape, so a queue's holds those of all its components in a row: each rank, then that many sizes.
ValueInfos queue_shape(const ShapeContext& context) {
  Dims row;
  for (const Shape& shape : context.attrs.list<Shape>("shapes")) {
    row.push_back(shape.rank());
    row.insert(row.end(), shape.dims().begin(), shape.dims().end());
  }
  ValueInfo handle = Shape();
  handle.held.shape = row;
  return {handle};
}

ValueInfos dequeued_shapes(const ShapeContext& context, const Shape& batch) {
  const Dims row = context.held(0).shape.dims();
  ValueInfos outputs;
  for (int64_t start = 0; start < std::ssize(row) && row[start] < std::ssize(row) - start;) {
    const int64_t end = start + 1 + std::max<int64_t>(row[start], 0);
    outputs.emplace_back(row[start] < 0 ? Shape::unknown() : shapes_in_a_row(batch, dims_between(row, start + 1, end)));
    start = end;
  }
  const size_t count = context.attrs.list<DType>("component_types").size();
  return outputs.size() == count ? outputs : ValueInfos(count);
}

void add_pipeline_rules(OpRegistry& ops) {
  add_rule(ops,
           {"IteratorGetNext", "IteratorGetNextSync", "MultiDeviceIteratorGetNextFromShard", "DatasetToSingleElement",
            "ReduceDataset"},
           declared_element_shapes);
  add_rule(ops,
           {"Iterator",
            "IteratorV2",
            "OneShotIterator",
            "AnonymousIterator",
            "AnonymousIteratorV3",
            "IteratorFromStringHandle",
            "IteratorFromStringHandleV2",
            "IteratorToStringHandle",
            "IteratorGetNextAsOptional",
            "MultiDeviceIterator",
            "MultiDeviceIteratorInit",
            "MultiDeviceIteratorToStringHandle",
            "MultiDeviceIteratorFromStringHandle",
            "QueueSize",
            "QueueSizeV2",
            "QueueIsClosed",
            "QueueIsClosedV2",
            "TFRecordReaderV2",
            "TextLineReaderV2",
            "WholeFileReaderV2",
            "FixedLengthRecordReaderV2",
            "ReadFile",
            "ShardedFilename",
            "SerializeTensor",
            "ScalarSummary",
            "HistogramSummary",
            "ImageSummary",
            "AudioSummary",
            "AudioSummaryV2",
            "TensorSummaryV2",
            "MergeSummary",
            "SummaryWriter",
            "Timestamp",
            "ToBool",
            "CountUpTo",
            "ResourceCountUpTo"},
           only_scalars<1>);
  add_rule(ops, {"ReaderRead", "ReaderReadV2", "AnonymousIteratorV2"}, only_scalars<2>);
  add_rule(ops, {"ReaderReadUpTo", "ReaderReadUpToV2"},
           [](const ShapeContext&) { return ValueInfos(2, Shape{kNone}); });
  add_rule(ops, {"MatchingFiles"}, [](const ShapeContext&) { return ValueInfos(1, Shape{kNone}); });
  add_rule(ops, {"FIFOQueueV2", "PaddingFIFOQueueV2", "RandomShuffleQueueV2"}, queue_shape);
  add_rule(ops, {"FIFOQueue", "PaddingFIFOQueue", "RandomShuffleQueue"}, [](const ShapeContext& context) {
    // The older handle is two strings.
    ValueInfos outputs = queue_shape(context);
    outputs[0].type.shape = Shape{2};
    return outputs;
  });
  add_rule(ops, {"QueueDequeue", "QueueDequeueV2"},
           [](const ShapeContext& context) { return dequeued_shapes(context, Shape()); });
  add_rule(ops, {"QueueDequeueMany", "QueueDequeueManyV2"},
           [](const ShapeContext& context) { return dequeued_shapes(context, Shape{size_in_input(context, 1)}); });
  add_rule(ops, {"QueueDequeueUpTo", "QueueDequeueUpToV2"},
           [](const ShapeContext& context) { return dequeued_shapes(context, Shape{kNone}); });
  add_rule(ops, {"DecodeCSV"},
           [](const ShapeContext& context) { return ValueInfos(context.size() - 1, context.shape(0)); });
  add_rule(ops, {"DecodeBase64", "EncodeBase64", "DecodeCompressed", "DecodeJSONExample"}, like_inputs<0>);
}

/// A batch of images like the first input, with the height and width that another input holds.
template <size_t kSizeInput>
ValueInfos resampled_images_shape(const ShapeContext& context) {
  const Shape size = context.as_shape(kSizeInput);
  return {Shape{context.shape(0).dim(0), size.dim(0), size.dim(1), context.shape(0).dim(3)}};
}

ValueInfos spectrogram_shape(const ShapeContext& context) {
  constexpr int64_t kLargestWindow = int64_t{1} << 40;
  const int64_t window = size_in_attr(context, "window_size");
  const int64_t stride = size_in_attr(context, "stride");
  require(window > 0 && window <= kLargestWindow && stride > 0, "its window and stride must be positive");
  const int64_t samples = context.shape(0).dim(0);
  const int64_t frames = samples < window ? 0 : 1 + (samples - window) / stride;
  const auto bins = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(window)) / 2 + 1);
  return {Shape{context.shape(0).dim(1), samples == kNone ? kNone : frames, bins}};
}

/// The transform of a real signal keeps one of each pair of mirrored frequencies.
template <bool kIsForward>
ValueInfos real_transform_shape(const ShapeContext& context) {
  const Shape lengths = context.as_shape(1);
  if (lengths.rank() < 1) return ValueInfos(1);
  Shape shape = context.shape(0);
  for (int64_t axis = -lengths.rank(); axis < 0; ++axis) shape = with_size_at(shape, axis, lengths.dim(axis));
  return {kIsForward && lengths.dim(-1) > 0 ? with_size_at(shape, -1, lengths.dim(-1) / 2 + 1) : shape};
}

void add_image_and_sound_rules(OpRegistry& ops) {
  add_rule(ops, {"DecodeJpeg", "DecodePng", "DecodeBmp", "DecodeAndCropJpeg"},
           [](const ShapeContext& context) -> ValueInfos {
             return {Shape{kNone, kNone, size_in_attr(context, "channels")}};
           });
  add_rule(ops, {"DecodeGif"}, [](const ShapeContext&) -> ValueInfos { return {Shape{kNone, kNone, kNone, 3}}; });
  add_rule(ops, {"EncodeJpeg", "EncodeJpegVariableQuality", "EncodeWav"}, only_scalars<1>);
  add_rule(ops,
           {"AdjustContrast", "AdjustContrastv2", "AdjustHue", "AdjustSaturation", "RGBToHSV", "HSVToRGB",
            "DrawBoundingBoxes", "DrawBoundingBoxesV2", "FFT", "FFT2D", "FFT3D", "IFFT", "IFFT2D", "IFFT3D"},
           like_inputs<0>);
  add_rule(ops, {"ImageProjectiveTransformV2", "ImageProjectiveTransformV3"}, resampled_images_shape<2>);
  add_rule(ops, {"ExtractGlimpse", "ExtractGlimpseV2"}, resampled_images_shape<1>);
  add_rule(ops, {"SampleDistortedBoundingBox", "SampleDistortedBoundingBoxV2", "StatelessSampleDistortedBoundingBox"},
           [](const ShapeContext&) -> ValueInfos {
             return {Shape{3}, Shape{3}, Shape{1, 1, 4}};
           });
  add_rule(ops, {"Dilation2D"}, [](const ShapeContext& context) -> ValueInfos {
    const Attrs attrs = Attrs(context.attrs).set("dilations", context.attrs.list<int64_t>("rates"));
    const Windows windows(attrs, context.shape(0), {context.shape(1).dim(0), context.shape(1).dim(1)});
    return {windows.output_shape(windows.channels)};
  });
  add_rule(ops, {"DecodeWav"}, [](const ShapeContext& context) -> ValueInfos {
    return {Shape{size_in_attr(context, "desired_samples"), size_in_attr(context, "desired_channels")}, Shape()};
  });
  add_rule(ops, {"AudioSpectrogram"}, spectrogram_shape);
  add_rule(ops, {"Mfcc"}, [](const ShapeContext& context) -> ValueInfos {
    return {with_size_at(context.with_rank(0, 3), 2, size_in_attr(context, "dct_coefficient_count"))};
  });
  add_rule(ops, {"RFFT", "RFFT2D", "RFFT3D"}, real_transform_shape<true>);
  add_rule(ops, {"IRFFT", "IRFFT2D", "IRFFT3D"}, real_transform_shape<false>);
}

void add_gradient_rules(OpRegistry& ops) {
  add_rule(ops,
           {"LRNGrad", "InvGrad", "CholeskyGrad", "MaxPoolGradWithArgmax", "Dilation2DBackpropInput",
            "Conv2DBackpropInputV2", "Conv3DBackpropInput", "FractionalMaxPoolGrad", "FakeQuantWithMinMaxArgsGradient"},
           like_inputs<0>);
  add_rule(ops,
           {"ResizeBicubicGrad", "ScaleAndTranslateGrad", "Dilation2DBackpropFilter", "Conv2DBackpropFilterV2",
            "Conv3DBackpropFilter"},
           like_inputs<1>);
  add_rule(ops, {"CropAndResizeGradBoxes"}, like_inputs<2>);
  add_rule(ops, {"CropAndResizeGradImage"}, shape_in_input<3>);
  add_rule(ops, {"FractionalAvgPoolGrad"}, shape_in_input<0>);
  add_rule(
      ops,
      {"FakeQuantWithMinMaxVarsGradient", "FakeQuantWithMinMaxVarsPerChannelGradient", "QuantizeAndDequantizeV4Grad"},
      like_inputs<1, 2, 3>);
  add_rule(ops, {"BatchNormWithGlobalNormalizationGrad"}, like_inputs<0, 1, 1, 1, 1>);
  add_rule(ops, {"SparseSegmentSumGrad", "SparseSegmentMeanGrad", "SparseSegmentSqrtNGrad"},
           [](const ShapeContext& context) -> ValueInfos {
             return {with_size_at(context.shape(0), 0, size_in_input(context, 3))};
           });
  add_rule(ops, {"SparseAddGrad"}, [](const ShapeContext& context) -> ValueInfos {
    return {Shape{context.shape(1).dim(0)}, Shape{context.shape(2).dim(0)}};
  });
  add_rule(ops, {"SparseSliceGrad"},
           [](const ShapeContext& context) -> ValueInfos { return {Shape{context.shape(1).dim(0)}}; });
  add_rule(ops, {"SparseFillEmptyRowsGrad"}, [](const ShapeContext& context) -> ValueInfos {
    return {context.shape(0), Shape()};
  });
}

/// The indices of `count` sparse tensors, then their values, then their shapes.
ValueInfos sparse_tensor_shapes(int64_t count, int64_t rank) {
  constexpr int64_t kMostSparseTensors = 10'000;
  require(count > 0 && count <= kMostSparseTensors, "it cannot give {} sparse tensors", count);
  ValueInfos outputs(count, Shape{kNone, rank});
  outputs.resize(2 * count, Shape{kNone});
  outputs.resize(3 * count, Shape{rank});
  return outputs;
}

ValueInfos decoded_paths_shapes(const ShapeContext& context) {
  const int64_t paths = context.attrs.find("top_paths") != nullptr ? size_in_attr(context, "top_paths") : 1;
  ValueInfos outputs = sparse_tensor_shapes(paths, 2);
  outputs.emplace_back(Shape{context.shape(0).dim(1), paths});
  return outputs;
}

void add_sparse_rules(OpRegistry& ops) {
  add_rule(ops, {"SparseSplit"}, [](const ShapeContext& context) {
    return sparse_tensor_shapes(size_in_attr(context, "num_split"), context.shape(1).dim(1));
  });
  add_rule(ops, {"SparseCrossV2", "SparseCrossHashed"}, [](const ShapeContext&) { return sparse_tensor_shapes(1, 2); });
  add_rule(ops, {"DenseToDenseSetOperation", "DenseToSparseSetOperation"},
           [](const ShapeContext& context) { return sparse_tensor_shapes(1, context.shape(0).rank()); });
  add_rule(ops, {"SparseToSparseSetOperation"},
           [](const ShapeContext& context) { return sparse_tensor_shapes(1, context.shape(0).dim(1)); });
  add_rule(ops,
           {"DeserializeSparse", "DeserializeManySparse", "TakeManySparseFromTensorsMap", "SparseReduceSumSparse",
            "SparseReduceMaxSparse"},
           [](const ShapeContext&) { return sparse_tensor_shapes(1, kNone); });
  add_rule(ops, {"SparseSparseMaximum", "SparseSparseMinimum"}, [](const ShapeContext& context) -> ValueInfos {
    return {Shape{kNone, context.shape(0).dim(1)}, Shape{kNone}};
  });
  add_rule(ops,
           {"SparseSegmentSumWithNumSegments", "SparseSegmentMeanWithNumSegments", "SparseSegmentSqrtNWithNumSegments"},
           [](const ShapeContext& context) -> ValueInfos {
             return {with_size_at(context.shape(0), 0, size_in_input(context, 3))};
           });
  add_rule(ops, {"CTCGreedyDecoder", "CTCBeamSearchDecoder"}, decoded_paths_shapes);
  add_rule(ops, {"CTCLoss", "CTCLossV2"}, [](const ShapeContext& context) -> ValueInfos {
    return {Shape{context.shape(0).dim(1)}, context.shape(0)};
  });
  add_rule(ops,
           {"LogUniformCandidateSampler", "UniformCandidateSampler", "FixedUnigramCandidateSampler",
            "LearnedUnigramCandidateSampler", "AllCandidateSampler"},
           [](const ShapeContext& context) -> ValueInfos {
             const Shape sampled{size_in_attr(context, "num_sampled")};
             return {sampled, Shape{context.shape(0).dim(0), size_in_attr(context, "num_true")}, sampled};
           });
  add_rule(ops, {"ComputeAccidentalHits"}, [](const ShapeContext&) { return ValueInfos(3, Shape{kNone}); });
}

void add_collective_rules(OpRegistry& ops) {
  add_rule(ops,
           {"CollectiveReduce", "CollectiveReduceV2", "CollectiveReduceV3", "CollectiveBcastSend",
            "CollectiveBcastSendV2", "CollectivePermute", "CollectiveAllToAllV2", "CollectiveAllToAllV3",
            "CrossReplicaSum", "NcclAllReduce", "NcclBroadcast", "NcclReduce"},
           like_inputs<0>);
  add_rule(ops, {"CollectiveBcastRecv"}, shape_in_attr);
  add_rule(ops, {"CollectiveBcastRecvV2"}, shape_in_input<3>);
  add_rule(ops, {"CollectiveGather", "CollectiveGatherV2"}, [](const ShapeContext& context) -> ValueInfos {
    const int64_t members = context.size() > 1 ? size_in_input(context, 1) : size_in_attr(context, "group_size");
    if (context.shape(0).rank() < 1) return ValueInfos(1);
    return {with_size_at(context.shape(0), 0, multiply_dims(context.shape(0).dim(0), members))};
  });
}

void add_arithmetic_rules(OpRegistry& ops) {
  add_rule(ops,
           {"Angle",
            "BesselI0",
            "BesselI0e",
            "BesselI1",
            "BesselI1e",
            "ComplexAbs",
            "Conj",
            "Digamma",
            "Erfinv",
            "Imag",
            "Ndtri",
            "Real",
            "Roll",
            "Reverse",
            "Cross",
            "CumulativeLogsumexp",
            "CheckNumericsV2",
            "DeepCopy",
            "GuaranteeConst",
            "DebugIdentityV2",
            "InplaceAdd",
            "InplaceSub",
            "InplaceUpdate",
            "TensorStridedSliceUpdate",
            "BatchNormWithGlobalNormalization",
            "Dequantize",
            "QuantizeAndDequantize",
            "QuantizeAndDequantizeV2",
            "QuantizeAndDequantizeV3",
            "QuantizeAndDequantizeV4",
            "FakeQuantWithMinMaxVarsPerChannel",
            "DestroyTemporaryVariable"},
           like_inputs<0>);
  add_rule(ops, {"Complex", "Igamma", "Igammac", "Polygamma", "Zeta", "NextAfter", "ApproximateEqual"},
           broadcast_of_inputs);
  add_rule(ops, {"LowerBound", "UpperBound"}, like_inputs<1>);
  add_rule(ops, {"QuantizeV2"}, like_inputs<0, 1, 2>);
  add_rule(ops, {"LSTMBlockCell"}, like_inputs<1, 1, 1, 1, 1, 1, 1>);
  add_rule(ops, {"GRUBlockCell"}, like_inputs<1, 1, 1, 1>);
  add_rule(ops, {"BlockLSTM", "BlockLSTMV2"}, [](const ShapeContext& context) {
    return ValueInfos(7, with_size_at(context.with_rank(1, 3), 2, context.shape(2).dim(1)));
  });
  add_rule(ops, {"FakeParam", "TemporaryVariable", "ImmutableConst", "InfeedDequeue", "ParallelConcat"}, shape_in_attr);
  add_rule(ops,
           {"Empty", "ParameterizedTruncatedNormal", "StatelessRandomGammaV2", "StatelessRandomGammaV3",
            "StatelessRandomPoisson", "StatelessRandomBinomial"},
           shape_in_input<0>);
  add_rule(ops, {"RandomGamma", "RandomPoisson", "RandomPoissonV2"}, [](const ShapeContext& context) -> ValueInfos {
    return {shapes_in_a_row(context.as_shape(0), context.shape(1))};
  });
  add_rule(ops, {"TopK"}, [](const ShapeContext& context) {
    return ValueInfos(2, with_size_at(context.shape(0), -1, size_in_attr(context, "k")));
  });
  add_rule(ops, {"UniqueWithCounts"}, [](const ShapeContext& context) -> ValueInfos {
    return {Shape{kNone}, context.shape(0), Shape{kNone}};
  });
  // These have the shapes of an op that does have a kernel.
  for (const auto& [type, like] : {std::pair("_FusedMatMul", "MatMul"),
                                   {"SparseMatMul", "MatMul"},
                                   {"_FusedConv2D", "Conv2D"},
                                   {"_FusedConv3D", "Conv3D"},
                                   {"_FusedDepthwiseConv2dNative", "DepthwiseConv2dNative"},
                                   {"_MklNativeConv2DWithBias", "Conv2D"},
                                   {"EuclideanNorm", "Sum"},
                                   {"ConjugateTranspose", "Transpose"}}) {
    ops[type] = {op_registry().at(like).shapes};
  }
  // So do oneDNN's forms of ops, which TensorFlow's optimiser puts in.
  for (const std::string like : {"MatMul", "Conv2D", "Conv3D", "DepthwiseConv2dNative"})
    ops["_MklNative" + like] = ops["_MklNativeFused" + like] = {op_registry().at(like).shapes};
  for (const std::string like : {"AvgPool", "AvgPoolGrad", "Conv2DBackpropFilter", "Conv2DBackpropInput"})
    ops["_MklNative" + like] = {op_registry().at(like).shapes};
  for (const std::string like : {"MatMul", "BatchMatMul", "BatchMatMulV2", "Einsum", "Softmax", "Transpose"})
    ops["_Mkl" + like] = {op_registry().at(like).shapes};
  add_rule(ops, {"_MklLayerNorm", "_MklSwish", "_MklFusedMish", "_MklFusedInstanceNorm", "_UnaryOpsComposition"},
           like_inputs<0>);
  add_rule(ops, {"_MklNativeMaxPool"}, [](const ShapeContext& context) {
    ValueInfos outputs = op_registry().at("MaxPool").shapes(context);
    outputs.emplace_back();
    return outputs;
  });
}

}  // namespace

const OpDef* find_shape_rule(std::string_view type) {
  static const OpRegistry rules = [] {
    OpRegistry ops;
    for (const auto add_group : {add_pipeline_rules, add_image_and_sound_rules, add_gradient_rules, add_sparse_rules,
                                 add_collective_rules, add_arithmetic_rules})
      add_group(ops);
    return ops;
  }();
  static const OpDef dataset{only_scalars<1>};
  if (const auto found = rules.find(type); found != rules.end()) return &found->second;
  const bool makes_dataset =
      type.ends_with("Dataset") || (!type.empty() && type.substr(0, type.size() - 1).ends_with("DatasetV"));
  const OpSignature* signature = makes_dataset ? find_op_signature(type) : nullptr;
  return signature != nullptr && signature->outputs.size() == 1 && signature->outputs[0].name == "handle" ? &dataset
                                                                                                          : nullptr;
}

}  // namespace tracescope::inline engine
