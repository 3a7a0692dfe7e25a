#pragma once

#include "engine/core/op_registry.h"

namespace tracescope {

/// These carry out an op that knows only NHWC on NCHW too, by moving the channels of its first input and output.
ValueInfos shapes_in_either_layout(const ShapeContext& context, decltype(OpDef::shapes) channels_last);
Arrays kernel_in_either_layout(const KernelContext& context, decltype(OpDef::kernel) channels_last);

template <auto kShapes, auto kKernel>
OpDef in_either_layout(decltype(OpDef::gradient) gradient = nullptr) {
  return {[](const ShapeContext& context) { return shapes_in_either_layout(context, kShapes); },
          [](const KernelContext& context) { return kernel_in_either_layout(context, kKernel); }, gradient};
}

}  // namespace tracescope
