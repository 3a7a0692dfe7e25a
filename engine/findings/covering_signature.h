#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "formats/values/argument_type.h"

namespace tracescope::inline engine {

/// All that was ever passed at one place in a function's arguments. The pointers are into the signatures.
using Sightings = std::vector<const ArgumentType*>;

/// By path, such as "batch['ids']", for every parameter and all that is inside it, but for a long list's values.
std::map<std::string, Sightings> sightings_by_path(std::span<const Signature* const> signatures);

/// The dtype that suits all of these tensors and Python values, or kInvalid if some are neither numbers nor all text.
DType common_dtype(const Sightings& sightings);

/// The tightest tensor type that covers tensors, Python values, and lists of either once they are stacked. Its dtype is
/// kInvalid if there is none.
TensorType covering_type(const Sightings& sightings);

/// "tf.TensorSpec([None, 4], tf.float32)".
std::string spec_code(const TensorType& type);

struct CoveringSignature {
  std::string code;      ///< "[tf.TensorSpec(...), ...]"; empty if there is an obstacle.
  std::string obstacle;  ///< The path of an argument that cannot, or should not, become a tensor.
};

/// The tightest `input_signature` for all of these calls, once Python numbers that vary are passed as tensors, tensors
/// are cast to one dtype, and lists of varying length are stacked. `dtypes` has those that were chosen, by path;
/// kInvalid makes an obstacle.
CoveringSignature covering_signature(std::span<const Signature* const> signatures,
                                     const std::map<std::string, DType>& dtypes);

}  // namespace tracescope::inline engine
