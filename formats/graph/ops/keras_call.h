#pragma once

// The op for a call of a Keras layer takes the call's tensors and then the layer's weights. Its attribute
// kKerasCallAttr describes the call as a JSON object, since settings nest in ways that attributes cannot:
//   "config"      The layer's settings and the call's keyword arguments. A layer in it has "class_name" and "config".
//   "args"        The call's other arguments.
//   "tensors"     How many of the op's inputs are no weights.
//   "operation"   True for one of keras.ops, which may have the name of a layer.
//   "keras_2"     True if Keras 2 wrote it.
//   "weighted"    True if the op's weights start with those that its rule names, in that order.
//   "recorded"    The shapes of the outputs as Keras 3 noted them, and "built_for" those of the tensors then.
// In an argument, {"input": 1} is that input of the op, {"sizes": [9, 9]} a large constant of that shape, "..." an
// ellipsis, and any other object a slice.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/graph/ops/keras_json.h"
#include "formats/graph/ops/shape_math.h"

namespace tracescope::inline formats {

inline constexpr std::string_view kKerasCallAttr = "_call";

/// A weight that a layer's settings imply.
struct KerasWeight {
  std::string name;       ///< "forward/kernel". It is empty for a second copy of a weight, which a file may hold.
  std::string stored_as;  ///< Its path in the layer's group of a `.keras` file: "forward_layer/cell/0".
  std::vector<std::string> holders;  ///< What an `.h5` file may call the layers that hold it.
  Shape shape;
  bool is_trainable = true;
};

struct KerasWeightList {
  std::vector<KerasWeight> known;  ///< In Keras's order.
  bool is_complete = true;
};

/// One call of a layer or an operation, for its rule. It starts with no weights and one unknown output.
class KerasCall {
 public:
  KerasCall(OpContext& op_context, const KerasJson& description, KerasWeightList& weight_list);

  /// Runs the rule of the class. Throws FormatError if the inputs cannot fit.
  void run(std::string_view class_name);
  /// Runs a layer that this one holds, and gives its outputs. Its weights' names start with `name`, and it is stored
  /// under `stored_as`; each is empty or ends with a slash.
  TensorFacts run_inner(const KerasJson& layer, std::string_view name, std::string_view stored_as, TensorFacts given);
  /// The call as that of a part of the layer, which has weights of its own.
  KerasCall part(std::string_view name, std::string_view stored_as) const;

  /// The first of the settings that is there. `keys` has spaces between them.
  const KerasJson& setting(std::string_view keys) const;
  /// That setting, or else the argument at that position.
  const KerasJson& argument(size_t position, std::string_view keys = "") const;
  bool is_on(std::string_view keys, bool absent = false) const;
  bool is_marked(std::string_view key) const { return json_member(*description_, key) == true; }
  std::string text(std::string_view keys) const { return json_string(setting(keys)); }
  /// Of a setting that is one size for all axes, or one for each.
  int64_t size(std::string_view keys, size_t axis = 0, int64_t absent = kNone) const;
  /// kOpenInteger if it is not known.
  int64_t integer(const KerasJson& value, int64_t absent) const;
  /// Of one integer or a list of them.
  std::optional<Dims> integers(const KerasJson& value, const Dims& absent) const;
  TensorFact tensor(const KerasJson& value) const;
  /// Of a list of tensors.
  TensorFacts tensors(const KerasJson& value) const;

  /// The 2 of "Conv2D", or else what the input's rank implies.
  int spatial_rank() const;
  int64_t channel_axis() const;
  /// The axis of the input that is this one among the spatial ones.
  int64_t spatial_axis(int64_t index) const { return index + (channel_axis() == 1 ? 2 : 1); }

  /// The output has the input's dtype, unless one is given.
  void give(Shape result, DType dtype = DType::kInvalid);
  void give(TensorFact fact) { outputs[0] = std::move(fact); }
  /// Gives the shapes that Keras recorded, if the inputs are as they were then, but for the batch.
  void give_recorded();
  /// Returns its shape, with what the stored weight adds to that.
  Shape add_weight(std::string_view name, Shape weight_shape, WeightRole role, bool is_trainable = true);
  void add_bias(const Shape& bias_shape);
  /// Contracts a kernel at each place of `tensor`, whose last axis or `axis` has the features.
  void apply_kernel(const Shape& tensor, const Shape& kernel, int64_t axis = -1);

  OpContext& context;
  OpMeaning& meaning;
  KerasWeightList& weights;
  std::string type;    ///< The class without its "2D", so that one rule serves Conv1D to Conv3D.
  TensorFacts inputs;  ///< Without the weights.
  TensorFact input;    ///< The first argument, or the first of a list of them.
  Shape shape;         ///< That of `input`.
  TensorFacts outputs{1};

 private:
  void take_inputs(TensorFacts given);

  const KerasJson* description_;
  const KerasJson* config_;
  KerasWeight place_;  ///< What the layers around it make of each weight.
  int own_weight_count_ = 0;
  int named_rank_ = 0;
  int depth_ = 0;
};

/// A row of Keras's part of the op table. In its lists, "Conv#D" stands for Conv1D to Conv3D. A function of
/// TensorFlow's, as a TFOpLambda calls it, is "tf." and the last part of its name.
struct KerasRow {
  OpClass op_class;
  void (*rule)(KerasCall&);
  std::string_view layers;
  std::string_view operations{};
};

std::span<const KerasRow> keras_layer_rows();
std::span<const KerasRow> keras_sequence_rows();
std::span<const KerasRow> keras_operation_rows();
/// Null if Keras has no such class.
const KerasRow* find_keras_row(std::string_view class_name, bool is_operation);

// These serve the rows of several files.
void keep_shape(KerasCall& call);
void give_recorded(KerasCall& call);
/// For what runs code that the file does not describe.
void doubt_layer(KerasCall& call);
/// The shape that a convolution or a pooling with this window makes of `image`, with the channels as they were.
Shape slide_window(KerasCall& call, const Shape& image, const Dims& window, bool is_transposed = false);
/// A setting's size for each spatial axis.
Dims spatial_sizes(const KerasCall& call, std::string_view keys, int64_t absent = kNone);

}  // namespace tracescope::inline formats
