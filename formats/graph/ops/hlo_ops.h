#pragma once

// The products of XLA, which TensorFlow Lite has too, as StableHLO ops. Their shapes are those that the file stores.

#include "formats/graph/ops/op_context.h"

namespace tracescope::xla {

inline constexpr std::string_view kContractedAxesAttr = "rhs_contracting_dimensions";
inline constexpr std::string_view kBatchAxesAttr = "rhs_batching_dimensions";
inline constexpr std::string_view kFilterAxisAttr = "kernel_output_feature_dimension";

void dot(OpContext& context);
void convolution(OpContext& context);

}  // namespace tracescope::xla
