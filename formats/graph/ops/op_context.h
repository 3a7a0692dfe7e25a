#pragma once

// An op's rule says, from its attributes and what is known of its inputs, three things: the types of its outputs, what
// it multiplies, and what it means to the model's author. The analysis runs the same rule for each of them.

#include <functional>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "formats/graph/attr.h"
#include "formats/graph/ops/amount.h"
#include "formats/graph/ops/op_class.h"

namespace tracescope::inline formats {

/// Marks an element of an integer tensor that is not known. kNone cannot serve, since -1 is a common axis.
inline constexpr int64_t kOpenInteger = std::numeric_limits<int64_t>::min();
/// Rules do not follow a tensor with more axes than this, or the values of one with more elements.
inline constexpr int64_t kLongestFollowedList = 64;

/// What is known of a tensor without running the model.
struct TensorFact {
  TensorType type{};
  std::optional<Dims> integers{};  ///< The elements of a small integer or bool tensor, in row-major order.
  std::vector<float> floats{};     ///< Those of a small float tensor; empty if they are not known.
  bool is_given = true;            ///< False for an optional input that is left out.
  bool is_weight = false;          ///< It is a stored weight. This is set only when an op is described.
};
using TensorFacts = std::vector<TensorFact>;

/// What a weight is for. A layer may have several of one role, which then pair up in order.
enum class WeightRole : uint8_t {
  kKernel,
  kDepthwiseKernel,
  kRecurrentKernel,
  kEmbeddings,
  kBias,
  kScale,
  kOffset,
  kMean,
  kVariance,
  kOther
};

/// What an op or a layer computes, in the same terms for every format. Zero and empty mean that there is none.
struct OpMeaning {
  struct Operand {
    size_t input = 0;  ///< Counted as the rule counts them, with those that are left out.
    WeightRole role = WeightRole::kOther;
    /// The permutation that puts its elements in the order that Keras has for that role; empty if they are in it.
    Dims axes{};
  };

  OpClass op_class = OpClass::kOther;  ///< It starts as the table's. A rule may be more exact.
  std::string variant;                 ///< Which of its class it is: "max", "batch", "layer", "LSTM", "global average".
  int64_t units = 0;                   ///< Its units, filters or embedding size.
  int64_t groups = 0;
  int64_t heads = 0;
  Dims window;
  Dims strides;
  Dims dilations;
  std::string activation;  ///< Its own or a fused one, by Keras's name: "relu", "relu6", "sigmoid".
  double epsilon = 0;      ///< Of a normalisation.
  std::vector<Operand> operands;
};

/// What one run of a rule reads and fills in. It is for one thread.
class OpContext {
 public:
  /// The outputs come with what is known of them already, which is at least their number.
  OpContext(std::string_view op_type, const Attrs& op_attrs, TensorFacts given, TensorFacts known_outputs);

  /// A fact that is not given, if the op has no such input.
  const TensorFact& input(size_t index) const;
  const Shape& shape(size_t index = 0) const { return input(index).type.shape; }
  /// A port that the op does not have may be written too, without effect.
  TensorFact& output(size_t port = 0);
  /// Adds to what is known of the output's shape. What was known already wins over a contradiction.
  void give(const Shape& shape, size_t port = 0);

  /// An integer or bool attribute.
  int64_t integer(std::string_view name, int64_t absent) const;
  /// Empty if it is absent.
  std::string_view text(std::string_view name) const;

  /// Adds the product of the sizes to the op's multiply-adds. A negative size is unknown.
  void contract(std::initializer_list<int64_t> sizes);
  /// Says that the op may multiply, and that the rule cannot tell how much.
  void doubt_products() { multiply_adds += {0, Gap::kNoRule}; }
  /// Throws FormatError, which ends the rule and reports that the inputs cannot fit the op, unless `fits` holds.
  static void require(bool fits, std::string_view problem);

  std::string_view op;
  const Attrs& attrs;
  TensorFacts inputs;
  TensorFacts outputs;
  Amount multiply_adds;
  OpMeaning meaning;
  /// Lets shapes flow through the body that the attribute names, and gives its results. It is set only while shapes
  /// flow, and only if the bodies are opened. The body keeps the shapes of its last flow.
  std::function<TensorFacts(std::string_view attribute, const TensorFacts& arguments)> flow_body;
  std::optional<int64_t> trip_count;  ///< A loop's rule sets it if it can tell.

 private:
  TensorFact spare_output_;
};

using OpRule = void (*)(OpContext&);

}  // namespace tracescope::inline formats
