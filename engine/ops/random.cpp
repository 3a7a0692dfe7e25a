// Random ops. They use the Philox generator and TensorFlow's seeding rules, so a seeded program prints the same
// numbers here as there.

#include <bit>
#include <cmath>
#include <numbers>
#include <random>

#include "engine/core/context.h"
#include "engine/core/op_graph.h"
#include "engine/core/runtime.h"
#include "engine/kernels/philox.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope {
namespace {

constexpr int64_t kSeedModulus = 2147483647;
constexpr int64_t kDefaultGraphSeed = 87654321;
// Each run reserves this many blocks of the stream per element, whether it uses them or not.
constexpr uint64_t kBlocksPerElement = 256;

/// A stateless op scrambles its two seeds, so that neighbouring seeds give unrelated streams.
std::array<int64_t, 2> key_and_stream(const Dims& seeds) {
  Philox scrambler(0x02461e293ec8f720, seeds[1], seeds[0]);
  std::array<int64_t, 2> words{};
  for (int64_t& word : words) {
    const uint64_t low = scrambler.next();
    word = static_cast<int64_t>(low | uint64_t{scrambler.next()} << 32);
  }
  return words;
}

Philox reserve_stream(const KernelContext& context, int64_t elements, int64_t op_kind) {
  if (context.attrs.find("Tshape") != nullptr && context.inputs.size() == 4) {
    constexpr int64_t kThreefry = 2;
    if (scalar_input(context, 3) == kThreefry) fail(ErrorKind::kUnsupported, "the ThreeFry generator");
    require(context.inputs[2].size() >= 2, "the counter is too short");
    const Dims counter = context.inputs[2].to_integers();
    return {static_cast<uint64_t>(scalar_input(context, 1)), static_cast<uint64_t>(counter[1]),
            static_cast<uint64_t>(counter[0])};
  }
  if (context.attrs.find("seed") == nullptr) {
    require(context.inputs.size() == 2, "it has no seed");
    const auto [key, stream] = key_and_stream(context.inputs[1].to_integers());
    return {static_cast<uint64_t>(key), static_cast<uint64_t>(stream), 0};
  }
  const int64_t seed = context.attrs.get<int64_t>("seed");
  const int64_t seed2 = context.attrs.get<int64_t>("seed2");
  if (seed == 0 && seed2 == 0) {
    if (context.runtime.replay_seed) return {*context.runtime.replay_seed, context.runtime.unseeded_draws++, 0};
    thread_local std::mt19937_64 entropy{std::random_device()()};
    return {entropy(), entropy(), 0};
  }
  // Eager ops of one kind, dtype and seeds share their state. In a graph, each node has its own.
  const uint64_t owner =
      context.node_id != 0 ? context.node_id : ~(op_kind * 256 + static_cast<int>(context.outputs[0].type.dtype));
  uint64_t& position = context.runtime.random_positions[{owner, seed, seed2}];
  return {static_cast<uint64_t>(seed), static_cast<uint64_t>(seed2),
          std::exchange(position, position + elements * kBlocksPerElement)};
}

/// In [0, 1): random mantissa bits under the exponent of 1.0, less one.
template <typename T>
T next_unit(Philox& stream) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(0x3f800000U | (stream.next() & 0x7fffffU)) - 1;
  } else {
    const uint64_t high = stream.next() & 0xfffffU;
    return std::bit_cast<double>(uint64_t{0x3ff} << 52 | high << 32 | stream.next()) - 1;
  }
}

/// The Box-Muller transform.
template <typename T>
std::array<T, 2> next_normals(Philox& stream) {
  const T radius = std::sqrt(-2 * std::log(std::max(next_unit<T>(stream), T(1e-7))));
  const auto angle = static_cast<T>(2 * std::numbers::pi * next_unit<T>(stream));
  return {std::sin(angle) * radius, std::cos(angle) * radius};
}

ValueInfos random_shape(const ShapeContext& context) {
  context.with_rank(0, 1);
  for (size_t bound = 1; bound < context.size(); ++bound) context.with_rank(bound, 0);
  return {context.as_shape(0)};
}

ValueInfos stateless_shape(const ShapeContext& context) {
  context.with_rank(0, 1);
  merge_shapes(context.shape(1), {2});
  return {context.as_shape(0)};
}

Arrays uniform_kernel(const KernelContext& context) {
  Array result = context.allocate();
  Philox stream = reserve_stream(context, result.size(), 0);
  visit_float_type(result.dtype(), [&]<typename T>() {
    std::ranges::generate(result.elements<T>(), [&] { return next_unit<T>(stream); });
  });
  return {result};
}

Arrays uniform_int_kernel(const KernelContext& context) {
  Array result(DType::kInt64, context.output_dims());
  const int64_t low = context.inputs[1].to_integers()[0];
  const int64_t high = context.inputs[2].to_integers()[0];
  require(result.size() == 0 || low < high, "minval must be below maxval, but they are {} and {}", low, high);
  const DType dtype = context.outputs[0].type.dtype;
  Philox stream = reserve_stream(context, result.size(), 1);
  for (int64_t& element : result.elements<int64_t>()) {
    uint64_t bits = stream.next();
    if (dtype == DType::kInt64) bits |= uint64_t{stream.next()} << 32;
    element = static_cast<int64_t>(low + bits % (static_cast<uint64_t>(high) - low));
  }
  return {result.converted(dtype)};
}

Arrays normal_kernel(const KernelContext& context) {
  Array result = context.allocate();
  Philox stream = reserve_stream(context, result.size(), 2);
  visit_float_type(result.dtype(), [&]<typename T>() {
    for (int64_t index = 0; index < result.size(); index += 2) {
      std::copy_n(next_normals<T>(stream).begin(), std::min<int64_t>(2, result.size() - index),
                  &result.elements<T>()[index]);
    }
  });
  return {result};
}

Arrays truncated_normal_kernel(const KernelContext& context) {
  Array result = context.allocate();
  const Philox start = reserve_stream(context, result.size(), 3);
  visit_float_type(result.dtype(), [&]<typename T>() {
    // Rejection uses an unknown amount of the stream, so each small group of outputs starts at a place of its own.
    constexpr int64_t kGroup = 16 / sizeof(T);
    for (int64_t first = 0; first < result.size(); first += kGroup) {
      Philox stream = start.skipped(first * kBlocksPerElement / 4);
      const int64_t end = std::min(first + kGroup, result.size());
      for (int64_t index = first; index < end;) {
        for (const T sample : next_normals<T>(stream)) {
          if (index < end && std::abs(sample) < 2) result.elements<T>()[index++] = sample;
        }
      }
    }
  });
  return {result};
}

struct EagerSeeds {
  std::optional<int64_t> global;
  PythonRandom op_seeds{0};
};
EagerSeeds eager_seeds;

Tensor shape_tensor(const Operand& shape) {
  return convert(shape, {.hint = shape.is_literal() ? DType::kInt32 : DType::kInvalid, .name = "shape"});
}

bool is_python_int(const Operand& value, int64_t wanted) {
  return value.is_untyped() && value.literal().dtype() == DType::kInt64 && value.literal().rank() == 0 &&
         value.literal().to_integers()[0] == wanted;
}

}  // namespace

void register_random_ops(OpRegistry& ops) {
  ops["RandomUniform"] = {random_shape, uniform_kernel};
  ops["RandomUniformInt"] = {random_shape, uniform_int_kernel};
  ops["RandomStandardNormal"] = {random_shape, normal_kernel};
  ops["TruncatedNormal"] = {random_shape, truncated_normal_kernel};
  const auto keyed_shape = [](const ShapeContext& context) { return ValueInfos{context.as_shape(0)}; };
  ops["StatelessRandomUniformV2"] = {keyed_shape, uniform_kernel};
  ops["StatelessRandomNormalV2"] = {keyed_shape, normal_kernel};
  ops["StatelessTruncatedNormalV2"] = {keyed_shape, truncated_normal_kernel};
  ops["StatelessRandomGetKeyCounter"] = {[](const ShapeContext& context) {
                                           merge_shapes(context.shape(0), {2});
                                           return ValueInfos{Shape{1}, Shape{2}};
                                         },
                                         [](const KernelContext& context) {
                                           const auto [key, stream] = key_and_stream(context.inputs[0].to_integers());
                                           return Arrays{Array::of(Dims{key}), Array::of(Dims{0, stream})};
                                         }};
  ops["StatelessRandomUniform"] = {stateless_shape, uniform_kernel};
  ops["StatelessRandomNormal"] = {stateless_shape, normal_kernel};
  ops["StatelessTruncatedNormal"] = {stateless_shape, truncated_normal_kernel};
}

Attrs seed_attrs(std::optional<int64_t> op_seed) {
  OpGraph* graph = current_graph().get();
  const bool follows_eager_seed = graph == nullptr || (graph->is_function() && !current_explicit_graph());
  std::optional<int64_t> global =
      follows_eager_seed ? eager_seeds.global : current_explicit_graph()->building().random_seed;
  if (graph != nullptr && graph->building().random_seed) global = graph->building().random_seed;
  if (!global && !op_seed) return {};
  if (!op_seed) op_seed = graph != nullptr ? graph->building().seeded_op_count++ : eager_seeds.op_seeds.next_seed();

  const auto truncated = [](int64_t seed) { return (seed % kSeedModulus + kSeedModulus) % kSeedModulus; };
  const int64_t first = truncated(global.value_or(kDefaultGraphSeed));
  const int64_t second = truncated(*op_seed);
  // Two zeros would mean "not seeded".
  return Attrs().set("seed", first).set("seed2", first == 0 && second == 0 ? kSeedModulus : second);
}

void set_random_seed(std::optional<int64_t> seed) {
  if (current_graph()) {
    current_graph()->building().random_seed = seed;
    return;
  }
  eager_seeds = {seed, PythonRandom(seed.value_or(0))};
  eager_runtime().random_positions.clear();
}

Tensor random_normal(const Operand& shape, const Operand& mean, const Operand& stddev, DType dtype,
                     std::optional<int64_t> seed, Name name, std::string_view type) {
  const NameScope scope(name, type == "TruncatedNormal" ? "truncated_normal" : "random_normal");
  const Tensor dims = shape_tensor(shape);
  const Tensor centre = convert(mean, {.dtype = dtype, .name = "mean"});
  const Tensor spread = convert(stddev, {.dtype = dtype, .name = "stddev"});
  return add(op(type, {dims}, seed_attrs(seed).set("dtype", dtype)) * spread, centre, scope.name());
}

Tensor random_uniform(const Operand& shape, const Operand& low, const Operand& high, DType dtype,
                      std::optional<int64_t> seed, Name name) {
  const NameScope scope(name, "random_uniform");
  const Tensor dims = shape_tensor(shape);
  if (is_floating(dtype) && is_python_int(low, 0) && is_python_int(high, 1)) {
    return op("RandomUniform", {dims}, seed_attrs(seed).set("dtype", dtype));
  }
  const Tensor min = convert(low, {.dtype = dtype, .name = "min"});
  const Tensor max = convert(high, {.dtype = dtype, .name = "max"});
  if (!is_floating(dtype)) return op("RandomUniformInt", {dims, min, max}, seed_attrs(seed), scope.name());
  const Tensor unit = op("RandomUniform", {dims}, seed_attrs(seed).set("dtype", dtype));
  return is_python_int(low, 0) ? op("Mul", {unit, max}) : add(unit * (max - min), min, scope.name());
}

}  // namespace tracescope
