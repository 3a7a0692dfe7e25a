#pragma once

// The one reading of a graph: its layers, weights, costs and interface, and the parts of a training step. The engine's
// `analyse` works it out, and the window, the exports and the commands only read it.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/graph/flat_graph.h"
#include "formats/graph/ops/op_context.h"

namespace tracescope::inline formats {

struct Costs;
struct GraphInterface;
struct LayerGraph;
struct LayerNote;
struct ModelNotes;
struct OpTimes;
struct ServingSignature;

/// What a fact rests on. Structure outranks a name.
enum class Basis : uint8_t {
  kRecorded,  ///< The file or the recorder says so.
  kInferred,  ///< It follows from the dataflow.
  kGuessed,   ///< It follows from a name.
};

/// What an op is there for, in the order of a training step. In a graph that does not train, nearly all are kModel.
enum class Role : uint8_t { kData, kModel, kLoss, kMetrics, kGradients, kOptimizer, kBookkeeping };
/// "data", "model", "loss", "metrics", "gradients", "optimiser" or "bookkeeping".
std::string_view role_name(Role role);

using LayerId = int32_t;
inline constexpr LayerId kNoLayer = -1;

/// One call of a layer, or of a model that holds layers: a name scope whose ops have the role kModel. The scopes
/// inside a layer are no layers. An op outside any layer has no entry, since a graph may have a million of them.
struct Layer {
  std::string_view name;       ///< Its author's: "hidden", where the scope is "hidden_1". Any bytes.
  std::string_view scope;      ///< As the ops of `instance` have it: "sequential_1/hidden_1".
  int32_t instance = 0;        ///< Of the FlatGraph.
  LayerId parent = kNoLayer;   ///< The model that holds it, which comes before it.
  LayerId same_as = kNoLayer;  ///< For a shared layer, its first call.
  bool is_model = false;       ///< It holds layers.
  bool is_wrapper = false;     ///< A model that holds all the others, and so is left out of their paths.
  std::vector<OpId> ops;       ///< Those for which `layer_of` gives it.
  OpId output = kNoOp;         ///< The op whose result leaves it, if one does.
  int32_t output_port = 0;
  int64_t parameters = 0;           ///< The elements of the weights that it and the layers in it use, each once.
  const LayerNote* note = nullptr;  ///< Set if the file or the program recorded the layer.
};

enum class WeightKind : uint8_t {
  kVariable,
  kConstant,        ///< Floats in a graph without variables: a frozen weight.
  kOptimizerState,  ///< Such as Adam's moments.
  kOtherState,      ///< Counters, metrics' totals and seeds.
};

using WeightId = int32_t;
inline constexpr WeightId kNoWeight = -1;

struct Weight {
  OpId op = kNoOp;   ///< The variable or constant.
  std::string name;  ///< Its author's where that is known: "stem/kernel". Any bytes.
  TensorType type;
  WeightKind kind = WeightKind::kVariable;
  OpId user = kNoOp;                   ///< The first op that computes with it.
  std::optional<bool> is_trainable{};  ///< Nothing if neither the file nor the graph tells.

  Amount element_count() const { return Amount::of_size(type.shape.element_count()); }
  /// Whether it counts among the model's parameters.
  bool is_parameter() const { return kind == WeightKind::kVariable || kind == WeightKind::kConstant; }
};

/// What is known of a graph beyond its ops.
struct GraphOrigin {
  std::shared_ptr<const ModelNotes> notes;                   ///< May be null.
  const ServingSignature* signature = nullptr;               ///< The analysis copies it.
  bool is_own_trace = false;                                 ///< A trace of a function that the user's script defines.
  std::shared_ptr<const OpTimes> times;                      ///< Null without a profile.
  std::optional<std::vector<std::string>> traced_outputs{};  ///< The tensors that a traced call returns.
};

/// Printable texts that say what a layer is.
struct LayerDescription {
  /// Its class as recorded, or as its ops imply it: "Conv2D". Empty if they imply none.
  std::string type;
  bool is_type_recorded = false;
  std::string main_op;   ///< The type of the op that does its work; empty for a model.
  std::string settings;  ///< Those that matter: "32, 3×3, stride 2, relu".
};

struct GradientLinks {
  std::vector<OpId> forward;   ///< The op that this one helps to differentiate, once for each place that calls it.
  std::vector<OpId> backward;  ///< The ops that differentiate this one.
};

/// Any thread may read it, and it keeps its graph alive. What a first picture needs is there from the start. The
/// virtual methods work their answers out when they are first asked.
class ModelFacts {
 public:
  virtual ~ModelFacts() = default;

  const std::shared_ptr<const FlatGraph>& shared_flat() const { return flat_; }
  const FlatGraph& flat() const { return *flat_; }
  /// Whether its reader looks for layers. False for a small trace of a script's own function, where the ops are the
  /// subject, and for a graph with neither weights nor a signature.
  bool is_model() const { return is_model_; }
  /// Whether it computes gradients.
  bool is_training() const { return is_training_; }
  /// Null without a profile.
  const std::shared_ptr<const OpTimes>& times() const { return times_; }
  Role role(OpId op) const { return roles_[op]; }

  const std::vector<Layer>& layers() const { return layers_; }
  /// The innermost layer or model that holds the op; kNoLayer for an op that is in none, or has another role.
  LayerId layer_of(OpId op) const { return layer_of_op_[op]; }
  /// "tower/project": its name after those of the models around it, without wrappers.
  std::string layer_path(LayerId layer) const;

  /// Every variable, and in a graph without any, every constant that is an array of floats.
  const std::vector<Weight>& weights() const { return weights_; }
  /// The weight that the op is, reads or hands on unchanged.
  WeightId weight_of(OpId op) const { return weight_of_op_[op]; }

  struct Key {
    std::string name;
    OpId op = kNoOp;  ///< Of the top-level graph.
    int32_t port = 0;
  };
  /// A signature's keys; empty without one.
  const std::vector<Key>& input_keys() const { return input_keys_; }
  const std::vector<Key>& output_keys() const { return output_keys_; }

  virtual LayerDescription describe(LayerId layer) const = 0;
  virtual OpMeaning meaning(OpId op) const = 0;
  /// A trace records them. In other graphs only a forward op is inferred, and none where there is a choice.
  virtual GradientLinks gradient_links(OpId op) const = 0;
  virtual const LayerGraph& layer_graph() const = 0;
  virtual const Costs& costs() const = 0;
  virtual const GraphInterface& interface() const = 0;

 protected:
  std::shared_ptr<const FlatGraph> flat_;
  std::shared_ptr<const ModelNotes> notes_;
  std::shared_ptr<const OpTimes> times_;
  bool is_model_ = false;
  bool is_training_ = false;
  std::vector<Role> roles_;
  std::vector<Layer> layers_;
  std::vector<LayerId> layer_of_op_;
  std::vector<Weight> weights_;
  std::vector<WeightId> weight_of_op_;
  std::vector<Key> input_keys_;
  std::vector<Key> output_keys_;
};

}  // namespace tracescope::inline formats
