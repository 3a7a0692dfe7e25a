// What a layer is: from its note if it has one, and otherwise from the ops that Keras's layers are known to make.

#include "engine/analysis/layer_description.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>

#include "formats/facts/model_facts.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/system/text.h"
#include "formats/trace/model_notes.h"

namespace tracescope {
namespace {

using Words = std::vector<std::string>;

/// "3×3" for a window, and for a stride that is the same along each axis, one number.
std::string sizes_text(const Dims& sizes, bool may_collapse) {
  const bool is_uniform = !sizes.empty() && std::ranges::count(sizes, sizes[0]) == std::ssize(sizes);
  return may_collapse && is_uniform ? std::to_string(sizes[0]) : fmt::format("{}", fmt::join(sizes, "×"));
}

void add_stride(const Dims& strides, Words& words) {
  if (std::ranges::any_of(strides, [](int64_t stride) { return stride != 1; }))
    words.push_back("stride " + sizes_text(strides, true));
}

/// The whole numbers in "(3, 3)" or "[2, 2]".
Dims numbers_in(std::string_view text) {
  constexpr int64_t kLargest = 1'000'000'000;
  Dims numbers;
  bool is_in_number = false;
  for (const char letter : text) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (is_digit && !is_in_number) numbers.push_back(0);
    if (is_digit) numbers.back() = std::min(numbers.back() * 10 + (letter - '0'), kLargest);
    is_in_number = is_digit;
  }
  return numbers;
}

Words noted_settings(const LayerNote& note) {
  Words words;
  for (const std::string_view key : {"layer", "units", "filters", "output_dim", "num_heads", "kernel_size", "pool_size",
                                     "strides", "rate", "activation"}) {
    const auto found = std::ranges::find_if(note.settings, [&](const auto& setting) { return setting.first == key; });
    if (found == note.settings.end() || is_one_of(found->second, {"", "None", "null", "linear"})) continue;
    if (key == "strides") {
      add_stride(numbers_in(found->second), words);
    } else if (key.ends_with("_size")) {
      words.push_back(sizes_text(numbers_in(found->second), false));
    } else {
      words.push_back(found->second + (key == "num_heads" ? " heads" : ""));
    }
  }
  return words;
}

/// Reads one layer's ops. Each `as_` method fills in the result and returns true if they are of that kind.
class LayerReader {
 public:
  LayerReader(const ModelFacts& facts, const Layer& layer) : facts_(facts), flat_(facts.flat()), layer_(layer) {
    for (const OpId op : layer.ops) {
      const OpTraits& traits = flat_.traits(op);
      if (facts.weight_of(op) != kNoWeight || traits.is_constant || !flat_.is_stored(op)) continue;
      first_of_type_.emplace(flat_.node(op).op, op);
      ++type_counts_[flat_.node(op).op];
      if (!traits.only_moves) work_.push_back(op);
      for (const FlatGraph::Edge& edge : flat_.inputs(op)) {
        if (!edge.is_control() && facts.weight_of(edge.from) != kNoWeight)
          weights_.push_back(&facts.weights()[facts.weight_of(edge.from)]);
      }
    }
    std::ranges::sort(weights_);
    weights_.erase(std::unique(weights_.begin(), weights_.end()), weights_.end());
    if (!(as_translated() || as_recurrent() || as_attention() || as_convolution() || as_dense() || as_normalization() ||
          as_pooling() || as_weightless()) &&
        !work_.empty()) {
      main_op = flat_.node(work_.back()).op;
    }
  }

  std::string type;
  std::string_view main_op;
  Words settings;

 private:
  /// Of the first type that the layer has. Taking one makes it the main op.
  OpId take(std::initializer_list<std::string_view> types) {
    for (const std::string_view wanted : types) {
      const auto found = first_of_type_.find(wanted);
      if (found == first_of_type_.end()) continue;
      main_op = found->first;
      return found->second;
    }
    return kNoOp;
  }
  int count(std::string_view op_type) const { return type_counts_.contains(op_type) ? type_counts_.at(op_type) : 0; }
  bool has_name(std::string_view word) const {
    return std::ranges::any_of(work_, [&](OpId op) {
      const std::string_view name = flat_.node(op).name;
      return mentions_any(name.starts_with(layer_.scope) ? name.substr(layer_.scope.size()) : name, {word});
    });
  }
  /// Those with `rank` axes.
  std::vector<Dims> weight_shapes(int rank) const {
    std::vector<Dims> shapes;
    for (const Weight* weight : weights_) {
      if (weight->type.shape.rank() == rank && weight->type.shape.is_fully_defined())
        shapes.push_back(weight->type.shape.dims());
    }
    return shapes;
  }
  /// The entries of a window attribute for the axes that are neither batch nor channels.
  Dims spatial(OpId op, std::string_view attribute, bool is_flat) const {
    const Attrs attrs = flat_.graph(op).attrs(flat_.node_id(op));
    Dims values = attrs.list<int64_t>(attribute);
    if (values.size() < 4) return {};
    const auto* format = attrs.find_as<std::string>("data_format");
    values.erase(format != nullptr && format->starts_with("NC") ? values.begin() + 1 : values.end() - 1);
    values.erase(values.begin());
    return is_flat ? Dims{values[0] * values[1]} : values;
  }
  /// A layer over one axis adds a second, and takes it away again.
  bool is_over_one_axis() const { return count("ExpandDims") > 0 && count("Squeeze") > 0; }

  std::string_view activation() const {
    if (count("Sigmoid") > 0) return count("Mul") > 0 ? "swish" : "sigmoid";
    constexpr auto kNames = std::to_array<std::pair<std::string_view, std::string_view>>({{"Erf", "gelu"},
                                                                                          {"Erfc", "gelu"},
                                                                                          {"Relu", "relu"},
                                                                                          {"Relu6", "relu6"},
                                                                                          {"LeakyRelu", "leaky relu"},
                                                                                          {"Softmax", "softmax"},
                                                                                          {"Tanh", "tanh"},
                                                                                          {"Elu", "elu"},
                                                                                          {"Selu", "selu"},
                                                                                          {"Softplus", "softplus"}});
    const auto* found = std::ranges::find_if(kNames, [&](const auto& name) { return count(name.first) > 0; });
    return found != kNames.end() ? found->second : "";
  }
  void add_activation() {
    if (!activation().empty()) settings.emplace_back(activation());
  }

  /// The rules below are for TensorFlow's ops. Another format's op says by its own name what it is.
  bool as_translated() {
    if (!flat_.module().is_translated() || work_.empty()) return false;
    const auto product = std::ranges::find_if(work_, [&](OpId op) {
      return std::holds_alternative<int64_t>(flat_.graph(op).attr(flat_.node_id(op), kMultiplyAddsAttr));
    });
    main_op = flat_.node(product != work_.end() ? *product : work_.back()).op;
    if (work_.size() == 1) type = printable(main_op);
    return true;
  }

  bool as_recurrent() {
    const auto matrices = weight_shapes(2);
    if (matrices.size() < 2 || take({"While", "StatelessWhile"}) == kNoOp) return false;
    // The recurrent kernel has one square for each gate.
    for (const auto& [gates, name] : {std::pair(4, "LSTM"), {3, "GRU"}, {1, "SimpleRNN"}}) {
      const auto fits = [gates = gates](const Dims& dims) { return dims[0] * gates == dims[1]; };
      const bool is_named = has_name(lowercased(name) + "_cell") || (gates == 1 && has_name("simple_rnn_cell"));
      const auto found = std::ranges::find_if(matrices, fits);
      if (!is_named || found == matrices.end()) continue;
      type = has_name("backward_") ? fmt::format("Bidirectional {}", name) : name;
      settings.push_back(std::to_string((*found)[0]));
      break;
    }
    return true;
  }

  bool as_attention() {
    const auto kernels = weight_shapes(3);
    if (kernels.size() != 4 || !has_name("query") || take({"Einsum"}) == kNoOp) return false;
    type = "MultiHeadAttention";
    // Three of the four are (features, heads, size).
    const Dims& shape = std::ranges::count(kernels, kernels[0]) > 1 ? kernels[0] : kernels[1];
    settings.push_back(counted(shape[1], "head"));
    return true;
  }

  bool as_convolution() {
    const OpId op = take({"DepthwiseConv2dNative", "Conv2D", "Conv3D", "Conv2DBackpropInput", "Conv3DBackpropInputV2"});
    if (op == kNoOp) return false;
    const bool is_volume = main_op.starts_with("Conv3D");
    const bool is_flat = !is_volume && is_over_one_axis();
    const bool is_depthwise = main_op.starts_with("Depthwise");
    const bool is_separable = is_depthwise && count("Conv2D") > 0;
    const bool is_transposed = mentions_any(main_op, {"Backprop"});
    auto kernels = weight_shapes(is_volume ? 5 : 4);
    if (is_flat && kernels.empty()) kernels = weight_shapes(3);
    // With more than a convolution's weights, it is a block of its author's own.
    if (kernels.size() != (is_separable ? 2U : 1U)) return true;
    type = fmt::format("{}Conv{}D{}", is_separable ? "Separable" : (is_depthwise ? "Depthwise" : ""),
                       is_volume ? 3 : (is_flat ? 1 : 2), is_transposed ? "Transpose" : "");
    // A separable one's window is the larger kernel's, and its filters are the other's.
    std::ranges::sort(kernels);
    const Dims& filters = kernels.front();
    if (!is_depthwise || is_separable) settings.push_back(std::to_string(*(filters.end() - (is_transposed ? 2 : 1))));
    settings.push_back(sizes_text({kernels.back().begin(), kernels.back().end() - 2}, false));
    add_stride(spatial(op, "strides", is_flat), settings);
    add_activation();
    return true;
  }

  bool as_dense() {
    const auto matrices = weight_shapes(2);
    if (matrices.empty()) return false;
    const bool multiplies = take({"MatMul", "BatchMatMulV2", "BatchMatMulV3", "BatchMatMul", "Einsum"}) != kNoOp;
    if (!multiplies && take({"ResourceGather", "GatherV2", "Gather"}) == kNoOp) return false;
    // One matrix in many products is an unrolled recurrence, or the like.
    if (matrices.size() > 1 || (multiplies && count(main_op) > 1)) return true;
    type = multiplies ? "Dense" : "Embedding";
    settings.push_back(multiplies ? std::to_string(matrices[0][1]) : sizes_text(matrices[0], false));
    if (multiplies) add_activation();
    return true;
  }

  bool as_normalization() {
    const size_t vectors = weight_shapes(1).size();
    if (vectors == 0 || vectors != weights_.size()) return false;
    const OpId op = take({"FusedBatchNormV3", "FusedBatchNormV2", "FusedBatchNorm", "Rsqrt"});
    if (op == kNoOp) return false;
    // Only the first keeps statistics beside its scale and offset.
    const auto is_weight = [&](const FlatGraph::Edge& edge) { return facts_.weight_of(edge.from) != kNoWeight; };
    if (vectors >= 3 || (main_op != "Rsqrt" && std::ranges::any_of(flat_.inputs(op), is_weight))) {
      type = "BatchNormalization";
    } else if (count("Mean") > 0) {
      type = "LayerNormalization";
    }
    return true;
  }

  bool as_pooling() {
    const OpId op = take({"MaxPool", "AvgPool", "MaxPool3D", "AvgPool3D"});
    if (op == kNoOp || !weights_.empty()) return false;
    const bool is_flat = is_over_one_axis();
    type = fmt::format("{}Pooling{}D", main_op.starts_with("Max") ? "Max" : "Average",
                       main_op.ends_with("3D") ? 3 : (is_flat ? 1 : 2));
    settings.push_back(sizes_text(spatial(op, "ksize", is_flat), false));
    add_stride(spatial(op, "strides", is_flat), settings);
    return true;
  }

  bool as_weightless() {
    if (has_name("dropout/") && take({"RandomUniform", "StatelessRandomUniformV2"}) != kNoOp) type = "Dropout";
    if (!type.empty() || !weights_.empty()) return !type.empty();
    if (work_.size() > 1) {
      // These come with a few ops that scale, or work out a shape.
      if (!activation().empty() && work_.size() <= 5 && count("Mean") == 0) return as_activation();
      const bool only_reshapes = std::ranges::all_of(work_, [&](OpId op) {
        return is_one_of(flat_.node(op).op, {"Reshape", "Shape", "StridedSlice", "Pack"});
      });
      if (only_reshapes && take({"Reshape"}) != kNoOp) type = "Reshape";
      return !type.empty();
    }
    if (work_.empty() || !activation().empty()) return !work_.empty() && as_activation();
    main_op = flat_.node(work_[0]).op;
    const auto inputs = flat_.inputs(work_[0]);
    const int rank = inputs.empty() ? -1 : flat_.output_type(inputs[0].from, std::max(inputs[0].port, 0)).shape.rank();
    const bool joins_values =
        std::ranges::none_of(inputs, [&](const FlatGraph::Edge& edge) { return flat_.traits(edge.from).is_constant; });
    if (is_one_of(main_op, {"Mean", "Max"}) && rank >= 3)
      type = fmt::format("Global{}Pooling{}D", main_op == "Max" ? "Max" : "Average", rank - 2);
    if (main_op == "Pad" && rank >= 3) type = fmt::format("ZeroPadding{}D", rank - 2);
    if (is_one_of(main_op, {"AddV2", "Add"}) && joins_values) type = "Add";
    if (main_op == "Mul" && joins_values) type = "Multiply";
    if (main_op == "ConcatV2") type = "Concatenate";
    if (main_op == "Reshape") type = "Reshape";
    return true;
  }

  bool as_activation() {
    type = "Activation";
    main_op = flat_.node(work_.back()).op;
    add_activation();
    return true;
  }

  const ModelFacts& facts_;
  const FlatGraph& flat_;
  const Layer& layer_;
  std::map<std::string_view, OpId> first_of_type_;
  std::map<std::string_view, int> type_counts_;
  std::vector<OpId> work_;
  std::vector<const Weight*> weights_;
};

}  // namespace

LayerDescription describe_layer(const ModelFacts& facts, LayerId layer) {
  const Layer& described = facts.layers()[layer];
  LayerDescription description;
  Words settings;
  if (!described.is_model) {
    const LayerReader reader(facts, described);
    description.type = reader.type;
    description.is_type_recorded = facts.flat().module().is_translated();
    description.main_op = printable(reader.main_op);
    settings = reader.settings;
  }
  if (described.note != nullptr && !described.note->type.empty()) {
    description.type = printable(described.note->type);
    description.is_type_recorded = true;
    if (Words noted = noted_settings(*described.note); !noted.empty()) settings = std::move(noted);
  }
  description.settings = printable(fmt::format("{}", fmt::join(settings, ", ")));
  return description;
}

}  // namespace tracescope
