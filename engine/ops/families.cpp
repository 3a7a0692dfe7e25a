#include "engine/ops/families.h"

#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"

namespace tracescope::inline engine {
namespace {

/// TensorFlow lets no gradient through these.
bool stops_gradient(std::string_view type) {
  const OpTraits& traits = op_traits(type);
  return traits.is_random || traits.only_inspects || traits.is_pipeline || traits.is_update || traits.uses_table ||
         type.starts_with("StatelessRandom") ||
         is_one_of(type, {"Ceil", "EmptyTensorList", "Floor", "FloorDiv", "LinSpace", "OneHot", "OptionalHasValue",
                          "PyFunc", "Range", "Rint", "Round", "StopGradient", "TensorListElementShape",
                          "TensorListLength", "TensorListReserve", "TruncateDiv"});
}

}  // namespace

const OpRegistry& op_registry() {
  // Listed by hand, because a static library drops objects that nothing refers to.
  static const OpRegistry registry = [] {
    OpRegistry ops;
    for (const auto add_family : {register_activation_ops,
                                  register_arithmetic_ops,
                                  register_bit_ops,
                                  register_comparison_ops,
                                  register_control_ops,
                                  register_convolution_ops,
                                  register_creation_ops,
                                  register_dataflow_ops,
                                  register_depthwise_ops,
                                  register_detection_ops,
                                  register_einsum_ops,
                                  register_gathering_ops,
                                  register_hashing_ops,
                                  register_image_ops,
                                  register_joining_ops,
                                  register_linear_algebra_ops,
                                  register_list_ops,
                                  register_loss_ops,
                                  register_matmul_ops,
                                  register_nn_ops,
                                  register_normalization_ops,
                                  register_optimizer_ops,
                                  register_padding_ops,
                                  register_parsing_ops,
                                  register_pooling_ops,
                                  register_printing_ops,
                                  register_ragged_ops,
                                  register_random_ops,
                                  register_reduction_ops,
                                  register_reshaping_ops,
                                  register_restoring_ops,
                                  register_sampling_ops,
                                  register_scattering_ops,
                                  register_segment_ops,
                                  register_selection_ops,
                                  register_shape_ops,
                                  register_slicing_ops,
                                  register_sorting_ops,
                                  register_sparse_ops,
                                  register_string_ops,
                                  register_table_ops,
                                  register_tensor_array_ops,
                                  register_text_ops,
                                  register_unary_ops,
                                  register_variable_ops,
                                  register_dataset_ops,
                                  register_dataset_function_ops,
                                  register_older_forms}) {
      add_family(ops);
    }
    for (auto& [type, def] : ops) def.stops_gradient = stops_gradient(type);
    return ops;
  }();
  return registry;
}

}  // namespace tracescope::inline engine
