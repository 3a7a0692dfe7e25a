#pragma once

#include <string_view>

namespace tracescope::inline formats {

/// Whether an op of this type and of the class kArithmetic adds its inputs, in any format.
inline bool is_sum(std::string_view op) {
  return op == "Add" || op == "AddV2" || op == "AddN" || op == "ADD" || op == "ADD_N" || op == "QLinearAdd" ||
         op == "Sum";
}

}  // namespace tracescope::inline formats
