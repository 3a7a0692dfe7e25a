#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/error.h"
#include "formats/graph/attr.h"

namespace tracescope::inline engine {

class OpGraph;
class Runtime;
class Tensor;
struct GradientContext;

/// What is known about one output before it is computed.
struct ValueInfo {
  ValueInfo() = default;
  /// Shape rules return shapes; the dtype is filled in from the op's signature.
  ValueInfo(Shape shape) : type{DType::kInvalid, std::move(shape)} {}

  TensorType type;
  /// For a variable's handle or a tensor list, the type of what it holds.
  TensorType held;
  /// For a variable's handle, whether tapes watch it unasked.
  bool is_trainable = false;
  /// The value, when it is small and follows from constants and static shapes.
  Array constant;
  /// For an integer scalar or vector that describes a shape: its elements, with kNone for the unknown ones.
  std::optional<Dims> partial;
};

using ValueInfos = std::vector<ValueInfo>;
using Arrays = std::vector<Array>;

/// What a shape rule sees of a node's inputs. The same rule serves tracing, where little may be known, and running,
/// where everything is. So a kernel gets inputs that are already checked.
class ShapeContext {
 public:
  ShapeContext(const Attrs& node_attrs, std::span<const ValueInfo* const> inputs) : attrs(node_attrs), infos_(inputs) {}
  ShapeContext(const Attrs& node_attrs, std::span<const Array> inputs) : attrs(node_attrs), values_(inputs) {}

  size_t size() const { return infos_.size() + values_.size(); }
  bool is_running() const { return !values_.empty(); }
  const Shape& shape(size_t input) const;
  DType dtype(size_t input) const;
  TensorType held(size_t input) const;
  /// For an op that hands its input on: everything but the value.
  ValueInfo passed_on(size_t input) const;
  /// The input's shape, which must be able to have this rank.
  Shape with_rank(size_t input, int rank) const;

  /// Null unless the value is known.
  const Array* constant(size_t input) const;
  std::optional<Dims> integers(size_t input) const;
  std::optional<int64_t> integer(size_t input) const;
  /// As much as is known of the elements of an integer scalar or vector.
  std::optional<Dims> partial(size_t input) const;
  /// The shape that the input's elements describe.
  Shape as_shape(size_t input) const;

  const Attrs& attrs;

 private:
  std::span<const ValueInfo* const> infos_;
  std::span<const Array> values_;
};

struct KernelContext {
  const Attrs& attrs;
  std::span<const Array> inputs;
  std::span<const ValueInfo> outputs;  ///< From the shape rule.
  Runtime& runtime;
  uint64_t node_id;  ///< Tells apart nodes that keep state; 0 when run eagerly.
  /// Has the functions that its attributes name.
  const OpGraph* graph = nullptr;

  const Dims& output_dims(size_t port = 0) const { return outputs[port].type.shape.dims(); }
  /// Zeros of the output's type.
  Array allocate(size_t port = 0) const { return {outputs[port].type.dtype, outputs[port].type.shape}; }
  /// The same, for a kernel that writes every element.
  Array allocate_unset() const { return Array::uninitialized(outputs[0].type.dtype, outputs[0].type.shape); }
};

/// How to infer, compute and differentiate one op type. Its inputs, attributes and statefulness are in its
/// OpSignature. All three functions throw EngineError.
struct OpDef {
  ValueInfos (*shapes)(const ShapeContext&) = nullptr;
  /// Null for ops that the executor itself carries out: placeholders, calls, branches, loops and Merge.
  Arrays (*kernel)(const KernelContext&) = nullptr;
  /// One tensor per input; absent or left off the end where there is no gradient. See also `stops_gradient`.
  std::vector<Tensor> (*gradient)(const GradientContext&) = nullptr;
  /// This many leading inputs may be TensorFlow 1 variables themselves. Every other input gets a variable's value.
  uint8_t reference_inputs = 0;
  /// Without a `gradient`: whether TensorFlow has none either. Otherwise asking for one is an error.
  bool stops_gradient = false;
};

using OpRegistry = std::map<std::string, OpDef, std::less<>>;

/// Built on first use, from the list in engine/ops/families.cpp, and constant afterwards. Thread-safe.
const OpRegistry& op_registry();
/// Null for an op that the engine does not know.
const OpDef* find_op(std::string_view type);

}  // namespace tracescope::inline engine
