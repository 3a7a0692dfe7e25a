#pragma once

#include <cstdint>
#include <string_view>

#include "formats/graph/ops/op_class.h"

namespace tracescope::inline formats {

/// What an op is for, which gives it its colour.
enum class OpFamily : uint8_t {
  kOther,
  kInputOutput,
  kConstant,
  kVariable,
  kLinear,
  kArithmetic,
  kActivation,
  kReduction,
  kShape,
  kControl
};
inline constexpr int kOpFamilyCount = 10;

OpFamily op_family(OpClass op_class);
std::string_view family_name(OpFamily family);

}  // namespace tracescope::inline formats
