#pragma once

// A model of another format is translated into a GraphDef that keeps that format's op names. Such a graph states what
// TensorFlow's op signatures would otherwise tell, so that no rule of TensorFlow's is applied to a foreign `Conv`.

#include <cstdint>
#include <string_view>

namespace tracescope::inline formats {

/// Whose op names a graph uses. The GraphDef's producer version is the negative of this.
enum class Dialect : uint8_t { kTensorFlow, kKeras, kTfLite, kOnnx, kHlo };

inline Dialect dialect_of_producer(int32_t producer) {
  return static_cast<Dialect>(producer < 0 && producer >= -static_cast<int32_t>(Dialect::kHlo) ? -producer : 0);
}

// The nodes that stand for tensors, which these formats do not count as ops. A small constant is a "Const".
inline constexpr std::string_view kInputOp = "Input";
inline constexpr std::string_view kWeightOp = "Weight";
inline constexpr std::string_view kStateOp = "State";  ///< A large or changing tensor that is no parameter.

inline constexpr std::string_view kOutputTypesAttr = "_output_types";
/// Of a weight: its index among the file's ForeignTensors. It is absent if the file holds no value.
inline constexpr std::string_view kTensorIndexAttr = "_tensor_index";
/// Of a stored tensor that its format has as an op, as ONNX has `Constant`: that op.
inline constexpr std::string_view kOwnOpAttr = "_own_op";
/// Of an op: the positions, in ascending order, of the optional inputs that it leaves out.
inline constexpr std::string_view kAbsentInputsAttr = "_absent_inputs";
/// Of an op: the names that its format gives its output tensors.
inline constexpr std::string_view kTensorNamesAttr = "_tensor_names";
/// Of an op that its format does not define: true. A runtime needs further code for it.
inline constexpr std::string_view kCustomAttr = "_custom";
/// Of a weight: whether training changes it. It is absent if the file does not say.
inline constexpr std::string_view kTrainableAttr = "_trainable";
/// Of one of XLA's instructions: the name of the TensorFlow op that it was made from.
inline constexpr std::string_view kMadeFromAttr = "_made_from";
/// Names the body of a plain call. Any other attribute that names a function is a branch or a part of a loop.
inline constexpr std::string_view kCalledFunctionAttr = "function";

}  // namespace tracescope::inline formats
