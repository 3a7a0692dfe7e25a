#include "engine/analysis/analyse.h"

#include <mutex>
#include <unordered_map>

#include "engine/analysis/cost_counter.h"
#include "engine/analysis/gradient_links.h"
#include "engine/analysis/interface_finder.h"
#include "engine/analysis/layer_description.h"
#include "engine/analysis/layer_finder.h"
#include "engine/analysis/layer_graph_builder.h"
#include "engine/analysis/op_rules.h"
#include "engine/analysis/role_finder.h"
#include "formats/graph/scope_names.h"
#include "formats/reader/graph_file.h"

namespace tracescope::inline engine {
namespace {

/// Up to this size, the ops of a script's own function are what its author came to see.
constexpr OpId kLargestTraceOfOps = 150;

std::vector<ModelFacts::Key> keys_of(const FlatGraph& flat, const std::vector<ServingSignature::Tensor>& tensors) {
  std::vector<ModelFacts::Key> keys;
  for (const ServingSignature::Tensor& tensor : tensors) {
    if (const auto found = flat.instances()[0].graph->find_tensor(tensor.tensor_name))
      keys.push_back({tensor.key, found->node, found->port});
  }
  return keys;
}

/// Keras 3 exports each variable twice, and its signatures use the copy, whose name has a counter.
void drop_export_counters(const FlatGraph& flat, std::vector<Weight>& weights) {
  for (Weight& weight : weights) {
    if (flat.traits(weight.op).is_variable && !scope_part(weight.name).empty())
      weight.name.resize(without_last_counter(weight.name).size());
  }
}

/// The variables that share their name with another one.
std::vector<Weight*> namesakes(std::vector<Weight>& weights) {
  std::unordered_map<std::string_view, int> counts;
  for (const Weight& weight : weights) counts[weight.name] += weight.kind == WeightKind::kVariable;
  std::vector<Weight*> found;
  for (Weight& weight : weights) {
    if (weight.kind == WeightKind::kVariable && counts[weight.name] > 1) found.push_back(&weight);
  }
  return found;
}

/// Layers that are built outside their own scopes all give their variables one name, such as "net/kernel". Each then
/// takes the path of the layer that uses it, and where that is not enough, the scopes inside that layer too.
void name_namesakes_by_layer(const ModelFacts& facts, std::vector<Weight>& weights) {
  for (const bool adds_inner_scopes : {false, true}) {
    for (Weight* weight : namesakes(weights)) {
      const LayerId id = weight->user != kNoOp ? facts.layer_of(weight->user) : kNoLayer;
      if (id == kNoLayer || facts.layers()[id].is_wrapper) continue;
      std::string path = facts.layer_path(id);
      const std::string_view outer = facts.layers()[id].scope;
      const std::string_view scope = scope_part(facts.flat().node(weight->user).name);
      if (adds_inner_scopes && scope.starts_with(outer)) path += scope.substr(outer.size());
      weight->name = path.append("/").append(leaf_part(weight->name));
    }
  }
}

/// A value that the first thread to ask for it works out.
template <typename Value>
class Lazy {
 public:
  template <typename Make>
  const Value& get(Make make) const {
    const std::lock_guard lock(mutex_);
    if (!value_) value_ = std::make_unique<Value>(make());
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Value> value_;
};

class Analysis final : public ModelFacts {
 public:
  Analysis(std::shared_ptr<const FlatGraph> flat, const GraphOrigin& origin) : traced_outputs_(origin.traced_outputs) {
    flat_ = std::move(flat);
    notes_ = origin.notes;
    times_ = origin.times;
    if (origin.signature != nullptr) signature_ = *origin.signature;
    FoundWeights weights = find_weights(*flat_, notes_.get());
    // A translated model does not train.
    roles_ = flat_->module().is_translated() ? std::vector(flat_->size(), Role::kModel) : find_roles(*flat_, weights);
    settle_weights(*flat_, roles_, notes_.get(), weights);
    FoundLayers layers = find_layers(*flat_, roles_, weights, notes_.get());
    if (layers.has_added_counters && !flat_->module().is_translated() && origin.signature != nullptr)
      drop_export_counters(*flat_, weights.all);
    layers_ = std::move(layers.all);
    layer_of_op_ = std::move(layers.of_op);
    weights_ = std::move(weights.all);
    weight_of_op_ = std::move(weights.of_op);
    if (!flat_->module().is_translated()) name_namesakes_by_layer(*this, weights_);
    if (origin.signature != nullptr) {
      input_keys_ = keys_of(*flat_, origin.signature->inputs);
      output_keys_ = keys_of(*flat_, origin.signature->outputs);
    }
    is_training_ = std::ranges::find(roles_, Role::kGradients) != roles_.end();
    is_model_ = (origin.signature != nullptr || !weights_.empty()) && flat_->module().dialect() != Dialect::kHlo &&
                !(origin.is_own_trace && flat_->size() <= kLargestTraceOfOps);
  }

  LayerDescription describe(LayerId layer) const override { return describe_layer(*this, layer); }
  OpMeaning meaning(OpId op) const override { return meaning_of(*this, op); }
  GradientLinks gradient_links(OpId op) const override { return find_gradient_links(*flat_, op); }
  const LayerGraph& layer_graph() const override {
    return layer_graph_.get([this] { return build_layer_graph(*this); });
  }
  const Costs& costs() const override {
    return costs_.get([this] { return count_costs(*this, declared_outputs()); });
  }
  const GraphInterface& interface() const override {
    return interface_.get([this] {
      GraphInterface found =
          find_interface(*this, signature_ ? &*signature_ : nullptr, traced_outputs_ ? &*traced_outputs_ : nullptr);
      if (signature_ && notes_) found.unrestored_variables = find_unrestored_variables(*this, *notes_);
      return found;
    });
  }

 private:
  std::optional<std::vector<OpId>> declared_outputs() const {
    if (!traced_outputs_ && output_keys_.empty()) return std::nullopt;
    std::vector<OpId> ops;
    for (const Key& key : output_keys_) ops.push_back(key.op);
    for (const std::string& name : traced_outputs_.value_or(std::vector<std::string>())) {
      if (const auto found = flat_->instances()[0].graph->find_tensor(name)) ops.push_back(found->node);
    }
    return ops;
  }

  std::optional<ServingSignature> signature_;
  std::optional<std::vector<std::string>> traced_outputs_;
  Lazy<LayerGraph> layer_graph_;
  Lazy<Costs> costs_;
  Lazy<GraphInterface> interface_;
};

}  // namespace

std::shared_ptr<const ModelFacts> analyse(std::shared_ptr<const FlatGraph> flat, const GraphOrigin& origin) {
  return std::make_shared<Analysis>(std::move(flat), origin);
}

}  // namespace tracescope::inline engine
