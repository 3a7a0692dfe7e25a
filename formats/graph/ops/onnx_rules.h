#pragma once

// What the rules of ONNX's ops share, with each other and with the reader. An op of onnxruntime's that has the name of
// a standard one shares its rule, which reads the attribute "domain".

#include "formats/graph/ops/dialect_tables.h"
#include "formats/graph/ops/shape_math.h"

namespace tracescope::onnx_rules {

/// Of an op with subgraphs: how many of its last inputs are outer values that they read, and the version of its opset.
inline constexpr std::string_view kCapturedCountAttr = "_captured_count";
inline constexpr std::string_view kOpsetAttr = "_opset";
/// The names of the symbolic sizes that the file declares for a node's outputs: one for each axis of each, or "".
inline constexpr std::string_view kSizeNamesAttr = "_size_names";

DType dtype_of_number(int64_t number);

/// Gives the output a shape, and the dtype of the first input.
void give_like(OpContext& context, const Shape& shape, size_t port = 0);
/// The dtype that the attribute names.
DType dtype_in(const OpContext& context, std::string_view attribute, DType absent);
/// Later versions of many ops take as an input what was an attribute. It is an empty list if it is neither.
TensorFact list_in(const OpContext& context, std::string_view attribute, size_t input = SIZE_MAX);
/// One element of a list, which is kOpenInteger if it is not known.
int64_t element(const TensorFact& list, size_t index, int64_t absent = kOpenInteger);
/// The axes that a list names, or all up to `count` if it is empty.
std::optional<Dims> axes_or_all(const TensorFact& list, int64_t count);
/// Notes the activation that the op has fused into it.
void note_activation(OpContext& context);
/// Gives roles to successive inputs.
void note_operands(OpContext& context, size_t first, std::initializer_list<WeightRole> roles);

void list_layouts(OpTable& table);
void list_images(OpTable& table);
void list_products(OpTable& table);
void list_control(OpTable& table);

}  // namespace tracescope::onnx_rules
