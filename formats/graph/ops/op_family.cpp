#include "formats/graph/ops/op_family.h"

#include <array>

namespace tracescope::inline formats {

OpFamily op_family(OpClass op_class) {
  switch (op_class) {
    case OpClass::kInputOutput: return OpFamily::kInputOutput;
    case OpClass::kConstant:
    case OpClass::kRandom: return OpFamily::kConstant;
    case OpClass::kVariable:
    case OpClass::kLookup: return OpFamily::kVariable;
    case OpClass::kEmbedding: return OpFamily::kLinear;
    case OpClass::kArithmetic: return OpFamily::kArithmetic;
    case OpClass::kActivation: return OpFamily::kActivation;
    case OpClass::kNormalization:
    case OpClass::kPooling:
    case OpClass::kReduction: return OpFamily::kReduction;
    case OpClass::kResize:
    case OpClass::kConcat:
    case OpClass::kPad:
    case OpClass::kIndexing:
    case OpClass::kReshape:
    case OpClass::kShape: return OpFamily::kShape;
    case OpClass::kControl: return OpFamily::kControl;
    default: return multiplies(op_class) ? OpFamily::kLinear : OpFamily::kOther;
  }
}

std::string_view family_name(OpFamily family) {
  constexpr std::array<std::string_view, kOpFamilyCount> kFamilyNames = {
      "other",      "input and output", "constant or random",         "variable",           "matrix or convolution",
      "arithmetic", "activation",       "reduction, pooling or norm", "shape and indexing", "control flow"};
  return kFamilyNames[static_cast<size_t>(family)];
}

}  // namespace tracescope::inline formats
