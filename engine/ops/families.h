#pragma once

#include "engine/core/op_registry.h"

namespace tracescope::inline engine {

void register_activation_ops(OpRegistry& ops);
void register_arithmetic_ops(OpRegistry& ops);
void register_bit_ops(OpRegistry& ops);
void register_comparison_ops(OpRegistry& ops);
void register_control_ops(OpRegistry& ops);
void register_convolution_ops(OpRegistry& ops);
void register_creation_ops(OpRegistry& ops);
void register_dataflow_ops(OpRegistry& ops);
void register_dataset_ops(OpRegistry& ops);
void register_dataset_function_ops(OpRegistry& ops);
void register_depthwise_ops(OpRegistry& ops);
void register_detection_ops(OpRegistry& ops);
void register_einsum_ops(OpRegistry& ops);
void register_gathering_ops(OpRegistry& ops);
void register_hashing_ops(OpRegistry& ops);
void register_image_ops(OpRegistry& ops);
void register_joining_ops(OpRegistry& ops);
void register_linear_algebra_ops(OpRegistry& ops);
void register_list_ops(OpRegistry& ops);
void register_loss_ops(OpRegistry& ops);
void register_matmul_ops(OpRegistry& ops);
void register_nn_ops(OpRegistry& ops);
void register_normalization_ops(OpRegistry& ops);
void register_optimizer_ops(OpRegistry& ops);
void register_padding_ops(OpRegistry& ops);
void register_parsing_ops(OpRegistry& ops);
void register_pooling_ops(OpRegistry& ops);
void register_printing_ops(OpRegistry& ops);
void register_ragged_ops(OpRegistry& ops);
void register_random_ops(OpRegistry& ops);
void register_reduction_ops(OpRegistry& ops);
void register_reshaping_ops(OpRegistry& ops);
void register_restoring_ops(OpRegistry& ops);
void register_sampling_ops(OpRegistry& ops);
void register_scattering_ops(OpRegistry& ops);
void register_segment_ops(OpRegistry& ops);
void register_selection_ops(OpRegistry& ops);
void register_shape_ops(OpRegistry& ops);
void register_slicing_ops(OpRegistry& ops);
void register_sorting_ops(OpRegistry& ops);
void register_sparse_ops(OpRegistry& ops);
void register_string_ops(OpRegistry& ops);
void register_table_ops(OpRegistry& ops);
void register_tensor_array_ops(OpRegistry& ops);
void register_text_ops(OpRegistry& ops);
void register_unary_ops(OpRegistry& ops);
void register_variable_ops(OpRegistry& ops);
/// After all the others.
void register_older_forms(OpRegistry& ops);

}  // namespace tracescope::inline engine
