#pragma once

// The words for what an op computes, which are the same in every format.

#include <string>
#include <string_view>

#include "formats/graph/dialect.h"
#include "formats/graph/ops/op_context.h"

namespace tracescope::inline formats {

/// "GlobalAverage" for the variant "global average".
std::string camel_cased(std::string_view variant);

/// "Conv", "MaxPool", "LSTM" or "relu". Empty if the op's own type says more than its class does.
std::string kind_text(const OpMeaning& meaning);

/// "32, 3×3, stride 2, relu". An activation that the `type` beside it names already is left out.
std::string settings_text(const OpMeaning& meaning, std::string_view type);

/// "kernel" or "bias"; empty for kOther.
std::string_view weight_role_name(WeightRole role);

/// How code writes an op.
struct Notation {
  std::string_view format;  ///< For fmt, with a numbered field for an operand: "{0} − {1}". Empty if it has none.
  size_t operand_count = 0;
  bool commutes = false;
};
Notation notation_of(std::string_view op);

/// Whether a matrix product transposes that one of its two operands first.
bool is_transposed_operand(const Attrs& attrs, size_t position);

/// What the input at `position` of `count` is for: "axis" or "shape". Empty for a plain operand. Inputs that are left
/// out count too.
std::string_view input_purpose(std::string_view op, Dialect dialect, size_t position, size_t count);

}  // namespace tracescope::inline formats
