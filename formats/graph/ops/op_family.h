#pragma once

#include <cstdint>
#include <string_view>

namespace tracescope {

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

OpFamily op_family(std::string_view op);
std::string_view family_name(OpFamily family);

}  // namespace tracescope
