#pragma once

#include "engine/core/op_registry.h"

namespace tracescope::inline engine {

/// Which of an op's tensors are laid out as its `data_format` says.
struct ImagePorts {
  uint8_t inputs = 0b1;      ///< One bit for each input, the lowest for the first.
  bool takes_sizes = false;  ///< The first input is an image's shape. A kernel must go by its output's instead.
  bool first_output = true;
};

/// These carry out an op that knows only channels last, which it sees as "NHWC" whatever the rank, on channels first
/// too. They refuse any other `data_format`.
ValueInfos shapes_in_either_layout(const ShapeContext& context, decltype(OpDef::shapes) channels_last,
                                   ImagePorts ports = {});
Arrays kernel_in_either_layout(const KernelContext& context, decltype(OpDef::kernel) channels_last,
                               ImagePorts ports = {});

template <auto kShapes, auto kKernel, ImagePorts kPorts = ImagePorts{}>
OpDef in_either_layout(decltype(OpDef::gradient) gradient = nullptr) {
  return {[](const ShapeContext& context) { return shapes_in_either_layout(context, kShapes, kPorts); },
          [](const KernelContext& context) { return kernel_in_either_layout(context, kKernel, kPorts); }, gradient};
}

/// For a shape rule that changes its inputs or attributes and then asks another rule.
ValueInfos known_inputs(const ShapeContext& context);
ValueInfos shapes_for(decltype(OpDef::shapes) rule, const Attrs& attrs, const ValueInfos& inputs);

}  // namespace tracescope::inline engine
