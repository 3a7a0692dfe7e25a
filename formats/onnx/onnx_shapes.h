#pragma once

// Shape rules for ONNX's common ops. What a rule cannot tell, or a file gets wrong, comes out unknown.

#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/graph/attr.h"

namespace tracescope {

/// Among a value's integers, one that is not known. kNone cannot serve, since -1 is a common axis.
inline constexpr int64_t kOpenInteger = std::numeric_limits<int64_t>::min();
/// No rule follows a tensor with more axes, or a list with more elements.
inline constexpr int64_t kLongestFollowedList = 64;

/// What is known of a value without running the model.
struct OnnxFact {
  TensorType type{};
  std::optional<Dims> integers{};  ///< The elements of a short list, such as a shape.
  std::vector<float> floats{};     ///< Likewise; empty if they are not known.
  bool is_given = true;            ///< False for an optional input that is left out.
};

struct OnnxOutcome {
  std::vector<OnnxFact> outputs;
  int64_t multiply_adds = 0;  ///< Negative as for kMultiplyAddsAttr.
};

OnnxOutcome infer_onnx(std::string_view op, const std::vector<OnnxFact>& inputs, const Attrs& attrs,
                       size_t output_count);

}  // namespace tracescope
