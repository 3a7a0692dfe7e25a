#pragma once

#include "engine/op_registry.h"

namespace tracescope {

void register_arithmetic_ops(OpRegistry& ops);
void register_comparison_ops(OpRegistry& ops);
void register_control_ops(OpRegistry& ops);
void register_creation_ops(OpRegistry& ops);
void register_gathering_ops(OpRegistry& ops);
void register_joining_ops(OpRegistry& ops);
void register_matmul_ops(OpRegistry& ops);
void register_nn_ops(OpRegistry& ops);
void register_printing_ops(OpRegistry& ops);
void register_random_ops(OpRegistry& ops);
void register_reduction_ops(OpRegistry& ops);
void register_reshaping_ops(OpRegistry& ops);
void register_slicing_ops(OpRegistry& ops);
void register_unary_ops(OpRegistry& ops);
void register_variable_ops(OpRegistry& ops);

}  // namespace tracescope
