#include "formats/graph/ops/op_class.h"

#include <array>

namespace tracescope::inline formats {

std::string_view class_name(OpClass op_class) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"Attention", "Recurrent",  "SeparableConv", "ConvTranspose", "DepthwiseConv", "Conv",
       "Dense",     "MatMul",     "Embedding",     "Normalization", "Pooling",       "Resize",
       "Dropout",   "Activation", "Reduction",     "Concat",        "Pad",           "Arithmetic",
       "Lookup",    "Indexing",   "Reshape",       "Quantize",      "Shape",         "Random",
       "Constant",  "Variable",   "Control",       "InputOutput",   "Other"});
  static_assert(kNames.size() == static_cast<size_t>(OpClass::kOther) + 1);
  return kNames[static_cast<size_t>(op_class)];
}

}  // namespace tracescope::inline formats
