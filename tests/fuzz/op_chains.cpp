#include "tests/fuzz/op_chains.h"

#include <array>
#include <limits>

#include "engine/core/evaluate.h"
#include "engine/core/runtime.h"
#include "formats/system/error.h"
#include "formats/values/narrow_types.h"
#include "formats/wire/records.h"

namespace tracescope::testing {
namespace {

constexpr int kMostOps = 6;
constexpr int64_t kLargestKeptValue = 4096;

/// Turns bytes into choices. Once they run out, every choice is the first.
class Chooser {
 public:
  explicit Chooser(std::string_view bytes) : bytes_(bytes) {}
  bool has_more() const { return !bytes_.empty(); }

  uint8_t byte() {
    if (bytes_.empty()) return 0;
    const auto first = static_cast<uint8_t>(bytes_[0]);
    bytes_.remove_prefix(1);
    return first;
  }
  template <typename Range>
  auto among(const Range& choices) {
    return choices[byte() % choices.size()];
  }
  template <typename Make>
  auto several(int most, Make make) {
    std::vector<decltype(make())> items(byte() % (most + 1));
    for (auto& item : items) item = make();
    return items;
  }

  int64_t integer() {
    using Limits = std::numeric_limits<int64_t>;
    constexpr auto kSmall = std::to_array<int64_t>({1, 0, 2, 1, 3, -1, 1, 2, 4, -2, 0, 5, -3, 1});
    constexpr auto kExtreme = std::to_array<int64_t>(
        {255, 65'536, INT32_MAX, INT32_MIN, int64_t{1} << 32, int64_t{1} << 62, Limits::max(), Limits::min(), -1000});
    const uint8_t choice = byte();
    return choice < 224 ? kSmall[choice % kSmall.size()] : kExtreme[choice % kExtreme.size()];
  }
  float real() {
    using Limits = std::numeric_limits<float>;
    return among(std::array{1.F, 0.F, -1.F, 0.5F, 3.F, 1e30F, -1e30F, 1e-30F, Limits::infinity(), Limits::quiet_NaN()});
  }
  std::string text() {
    return among(std::array{"", "SAME", "VALID", "EXPLICIT", "NHWC", "NCHW", "REFLECT", "SYMMETRIC", "ab,bc->ac",
                            "...a,a...->...", "aa->a", "a,b,c", "{} {}", "{}", "1.5", "UTF8_CHAR"});
  }
  DType dtype() {
    using enum DType;
    return among(std::array{kFloat32, kInt32, kInt64, kBool, kFloat64, kString, kUInt8, kFloat16, kInt8, kUInt64,
                            kVariant, kResource});
  }
  /// Most ops need inputs of related shapes, and many need images.
  Shape shape() {
    const auto dim = [&] { return among(std::array<int64_t, 7>{2, 1, 3, 2, 1, 4, 0}); };
    switch (byte() % 8) {
      case 0:
      case 1: return last_shape_;
      case 2: return {};
      case 3: return {last_shape_.rank()};
      case 4: return {last_shape_.rank() > 0 ? last_shape_.dim(-1) : 1};
      case 5: return last_shape_ = {dim(), dim(), dim(), dim()};
      default: return last_shape_ = several(5, dim);
    }
  }
  Shape partial_shape() {
    return byte() % 4 == 0 ? Shape::unknown() : Shape(several(4, [&] { return std::max(integer(), kNone); }));
  }

  Array array(DType type) {
    Array values(type == DType::kString         ? type
                 : is_floating(wide_type(type)) ? DType::kFloat32
                                                : DType::kInt64,
                 shape());
    for (int64_t index = 0; index < values.size(); ++index) {
      // Only the first few are chosen, so that a large value does not use up the input.
      const bool is_chosen = index < 8;
      if (type == DType::kString) values.elements<std::string>()[index] = is_chosen ? text() : "";
      if (values.dtype() == DType::kFloat32) values.elements<float>()[index] = is_chosen ? real() : 1;
      if (values.dtype() == DType::kInt64) values.elements<int64_t>()[index] = is_chosen ? integer() : 1;
    }
    return values.converted(type);
  }

 private:
  std::string_view bytes_;
  Shape last_shape_{2, 2, 2, 2};
};

AttrValue choose_attr(Chooser& choose, const AttrSignature& attr) {
  const std::string& kind = attr.kind;
  if (!std::holds_alternative<std::monostate>(attr.default_value) && choose.byte() % 2 == 0) return attr.default_value;
  if (kind == "int") return choose.integer();
  if (kind == "float") return choose.real();
  if (kind == "bool") return choose.byte() % 2 == 1;
  if (attr.name == "padding") return std::string(choose.among(std::array{"SAME", "VALID", "EXPLICIT"}));
  if (kind == "list(int)" && choose.byte() % 2 == 0) return Dims{1, choose.integer(), choose.integer(), 1};
  if (kind == "string") return choose.text();
  if (kind == "type")
    return attr.name == "T" || attr.name == "dtype" || choose.byte() % 2 == 1 ? choose.dtype() : DType::kInt32;
  if (kind == "shape") return choose.partial_shape();
  if (kind == "tensor") return StoredTensor(choose.array(choose.dtype()));
  if (kind == "list(int)") return choose.several(8, [&] { return choose.integer(); });
  if (kind == "list(type)") return choose.several(3, [&] { return choose.dtype(); });
  if (kind == "list(shape)") return choose.several(3, [&] { return choose.partial_shape(); });
  return {};
}

/// By the hash of its name, so that a kept input still means the same op after others are added.
OpNode choose_node(Chooser& choose) {
  static const auto by_hash = [] {
    std::map<uint16_t, std::string> types;
    for (const auto& [type, def] : op_registry()) {
      if (def.kernel != nullptr && find_op_signature(type) != nullptr) types.emplace(masked_checksum(type), type);
    }
    types.emplace(UINT16_MAX, "Identity");
    return types;
  }();
  const int high = choose.byte();
  OpNode node{.type = by_hash.lower_bound(high << 8 | choose.byte())->second, .is_foreign = true};
  node.signature = find_op_signature(node.type);
  node.def = find_op(node.type);
  for (const AttrSignature& attr : node.signature->attrs) node.attrs.set(attr.name, choose_attr(choose, attr));
  // A file with more inputs or outputs than its limits allow is refused before any op sees it.
  for (const auto* side : {&node.signature->inputs, &node.signature->outputs}) {
    for (const ArgSignature& arg : *side) {
      if (!arg.count_attr.empty()) node.attrs.set(arg.count_attr, node.attrs.get<int64_t>(arg.count_attr) % 6);
    }
  }
  return node;
}

/// An earlier result, as handles and lists must be, or a new value.
Array choose_input(Chooser& choose, DType dtype, const Arrays& results) {
  Arrays fitting;
  for (const Array& result : results) {
    if ((result.dtype() == DType::kReference ? held_type(result).dtype : result.dtype()) == dtype)
      fitting.push_back(result);
  }
  const bool reuses = !fitting.empty() && (!is_storable(dtype) || choose.byte() % 2 == 1);
  return reuses ? choose.among(fitting) : choose.array(dtype);
}

/// What a graph might know of the value before it runs.
ValueInfo partly_known(Chooser& choose, const Array& value) {
  ValueInfo info;
  info.type = value.dtype() == DType::kReference ? held_type(value) : value.type();
  const int knowledge = choose.byte() % 4;
  if (knowledge == 0 && is_element_type(value.dtype())) info.constant = value;
  if (knowledge == 2 && info.type.shape.has_rank()) info.type.shape = Shape::of_rank(info.type.shape.rank());
  if (knowledge == 3) info.type.shape = Shape::unknown();
  return info;
}

void run_one_op(Chooser& choose, Runtime& runtime, Arrays& results) {
  const OpNode node = choose_node(choose);
  Arrays inputs;
  for (const ArgSignature& arg : node.signature->inputs) {
    for (const DType dtype : arg.dtypes(node.attrs)) inputs.push_back(choose_input(choose, dtype, results));
  }
  ValueInfos known;
  for (const Array& input : inputs) known.push_back(partly_known(choose, input));
  const ValueInfos inferred = infer_outputs(node, known);
  const Arrays outputs = run_kernel(node, inputs, runtime);
  for (size_t port = 0; port < std::min(outputs.size(), inferred.size()); ++port) {
    const Array& output = outputs[port];
    // Later kernels read the elements as the type that was promised.
    if (is_storable(output.dtype()) && output.dtype() != inferred[port].type.dtype)
      throw std::logic_error(node.type + " gave " + output.type().to_string() + " for " +
                             inferred[port].type.to_string());
    if (output.has_value() && output.size() <= kLargestKeptValue) results.push_back(output);
  }
}

}  // namespace

void run_op_chain(std::string_view input) {
  Chooser choose(input);
  Runtime runtime;
  runtime.replay_seed = 0;
  Arrays results;
  for (int count = 0; count < kMostOps && choose.has_more(); ++count) run_one_op(choose, runtime, results);
}

}  // namespace tracescope::testing
