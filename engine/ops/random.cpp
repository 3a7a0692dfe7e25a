// Random ops. They use the Philox generator and TensorFlow's seeding rules, so a seeded program prints the same
// numbers here as there.

#include <cmath>
#include <numbers>

#include "engine/core/context.h"
#include "engine/core/op_graph.h"
#include "engine/core/runtime.h"
#include "engine/kernels/philox.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {
namespace {

constexpr int64_t kSeedModulus = 2147483647;
constexpr int64_t kDefaultGraphSeed = 87654321;

/// Where an op's stream comes from: its attributes, two seeds in input 1, or a key and a counter.
enum class Seeding { kAttributes, kSeedInput, kKeyAndCounter };

template <Seeding kSeeding>
ValueInfos random_shape(const ShapeContext& context) {
  context.with_rank(0, 1);
  if (kSeeding == Seeding::kSeedInput) merge_shapes(context.shape(1), {2});
  if (kSeeding == Seeding::kKeyAndCounter) check_key_and_counter(context);
  const size_t first_bound = kSeeding == Seeding::kAttributes ? 1 : kSeeding == Seeding::kSeedInput ? 2 : 4;
  for (size_t bound = first_bound; bound < context.size(); ++bound) context.with_rank(bound, 0);
  return {context.as_shape(0)};
}

/// Fills `result` from the stream.
using Distribution = void (*)(const KernelContext& context, Philox stream, Array& result);

template <Distribution kDraw, Seeding kSeeding, RandomOp kOp = RandomOp::kUniform>
constexpr OpDef kRandomOp = {random_shape<kSeeding>, [](const KernelContext& context) {
                               Array result = context.allocate();
                               kDraw(context,
                                     kSeeding == Seeding::kAttributes
                                         ? reserve_stream(context, kOp, result.size() * kPhiloxBlocksPerElement)
                                     : kSeeding == Seeding::kSeedInput ? Philox::from_seeds(context.inputs[1])
                                                                       : keyed_stream(context),
                                     result);
                               return Arrays{result};
                             }};

template <typename T>
T next_unit(Philox& stream) {
  if constexpr (std::is_same_v<T, float>) {
    return stream.next_float();
  } else {
    return stream.next_double();
  }
}

/// The Box-Muller transform.
template <typename T>
std::array<T, 2> next_normals(Philox& stream) {
  const T radius = std::sqrt(-2 * std::log(std::max(next_unit<T>(stream), T(1e-7))));
  const auto angle = static_cast<T>(2 * std::numbers::pi * next_unit<T>(stream));
  return {std::sin(angle) * radius, std::cos(angle) * radius};
}

void draw_uniform(const KernelContext& context, Philox stream, Array& result) {
  // A narrow type gets only as many bits as it holds. Rounding a float32 could give 1.
  const DType dtype = context.attrs.get<DType>("dtype");
  const int bits = dtype == DType::kFloat16 ? 10 : dtype == DType::kBFloat16 ? 7 : 23;
  visit_float_type(result.dtype(), [&]<typename T>() {
    for (T& element : result.elements<T>())
      element = static_cast<T>(dtype == DType::kFloat64 ? stream.next_double() : stream.next_float(bits));
  });
}

/// `low` plus the remainder of random bits by `range`. A range of 0 leaves the bits whole.
void draw_integers(const KernelContext& context, Philox stream, uint64_t low, uint64_t range, Array& result) {
  // The result's own dtype may have been widened.
  const auto* declared = context.attrs.find_as<DType>("dtype");
  const bool is_long = dtype_size(declared != nullptr ? *declared : result.dtype()) == sizeof(uint64_t);
  Array integers(DType::kInt64, result.shape());
  for (int64_t& element : integers.elements<int64_t>()) {
    const uint64_t bits = is_long ? stream.next_64_bits() : stream.next();
    element = static_cast<int64_t>(low + (range != 0 ? bits % range : bits));
  }
  result = integers.converted(result.dtype());
}

void draw_bounded_integers(const KernelContext& context, Philox stream, Array& result) {
  const int64_t low = scalar_input(context, context.inputs.size() - 2);
  const int64_t high = scalar_input(context, context.inputs.size() - 1);
  require(result.size() == 0 || low < high, "minval must be below maxval, but they are {} and {}", low, high);
  draw_integers(context, stream, low, static_cast<uint64_t>(high) - low, result);
}

void draw_any_integers(const KernelContext& context, Philox stream, Array& result) {
  draw_integers(context, stream, 0, 0, result);
}

void draw_normal(const KernelContext& /*context*/, Philox stream, Array& result) {
  visit_float_type(result.dtype(), [&]<typename T>() {
    for (int64_t index = 0; index < result.size(); index += 2) {
      std::copy_n(next_normals<T>(stream).begin(), std::min<int64_t>(2, result.size() - index),
                  &result.elements<T>()[index]);
    }
  });
}

void draw_truncated_normal(const KernelContext& /*context*/, Philox start, Array& result) {
  visit_float_type(result.dtype(), [&]<typename T>() {
    // Rejection uses an unknown amount of the stream, so each small group of outputs starts at a place of its own.
    constexpr int64_t kGroup = 16 / sizeof(T);
    for (int64_t first = 0; first < result.size(); first += kGroup) {
      Philox stream = start.skipped(first * kPhiloxBlocksPerElement / 4);
      const int64_t end = std::min(first + kGroup, result.size());
      for (int64_t index = first; index < end;) {
        for (const T sample : next_normals<T>(stream)) {
          if (index < end && std::abs(sample) < 2) result.elements<T>()[index++] = sample;
        }
      }
    }
  });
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
  using enum Seeding;
  ops["RandomUniform"] = kRandomOp<draw_uniform, kAttributes, RandomOp::kUniform>;
  ops["RandomUniformInt"] = kRandomOp<draw_bounded_integers, kAttributes, RandomOp::kUniformInt>;
  ops["RandomStandardNormal"] = kRandomOp<draw_normal, kAttributes, RandomOp::kNormal>;
  ops["TruncatedNormal"] = kRandomOp<draw_truncated_normal, kAttributes, RandomOp::kTruncatedNormal>;
  ops["StatelessRandomUniform"] = kRandomOp<draw_uniform, kSeedInput>;
  ops["StatelessRandomUniformInt"] = kRandomOp<draw_bounded_integers, kSeedInput>;
  ops["StatelessRandomUniformFullInt"] = kRandomOp<draw_any_integers, kSeedInput>;
  ops["StatelessRandomNormal"] = kRandomOp<draw_normal, kSeedInput>;
  ops["StatelessTruncatedNormal"] = kRandomOp<draw_truncated_normal, kSeedInput>;
  ops["StatelessRandomUniformV2"] = kRandomOp<draw_uniform, kKeyAndCounter>;
  ops["StatelessRandomUniformIntV2"] = kRandomOp<draw_bounded_integers, kKeyAndCounter>;
  ops["StatelessRandomUniformFullIntV2"] = kRandomOp<draw_any_integers, kKeyAndCounter>;
  ops["StatelessRandomNormalV2"] = kRandomOp<draw_normal, kKeyAndCounter>;
  ops["StatelessTruncatedNormalV2"] = kRandomOp<draw_truncated_normal, kKeyAndCounter>;
}

Attrs seed_attrs(std::optional<int64_t> op_seed) {
  const EngineLock lock = lock_shared_state();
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
  const EngineLock lock = lock_shared_state();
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
  if (is_floating(wide_type(dtype)) && is_python_int(low, 0) && is_python_int(high, 1)) {
    return op("RandomUniform", {dims}, seed_attrs(seed).set("dtype", dtype));
  }
  const Tensor min = convert(low, {.dtype = dtype, .name = "min"});
  const Tensor max = convert(high, {.dtype = dtype, .name = "max"});
  if (!is_floating(wide_type(dtype))) return op("RandomUniformInt", {dims, min, max}, seed_attrs(seed), scope.name());
  const Tensor unit = op("RandomUniform", {dims}, seed_attrs(seed).set("dtype", dtype));
  return is_python_int(low, 0) ? op("Mul", {unit, max}) : add(unit * (max - min), min, scope.name());
}

}  // namespace tracescope::inline engine
