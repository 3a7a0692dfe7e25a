#include <array>

#include "engine/analysis/layer_finder.h"
#include "engine/analysis/role_finder.h"
#include "formats/facts/model_facts.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/reader/graph_file.h"

namespace tracescope {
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

}  // namespace

std::string_view role_name(Role role) {
  constexpr std::array<std::string_view, 7> kNames = {"data",      "model",     "loss",       "metrics",
                                                      "gradients", "optimiser", "bookkeeping"};
  return kNames[static_cast<size_t>(role)];
}

ModelFacts::ModelFacts(std::shared_ptr<const FlatGraph> flat, const GraphOrigin& origin)
    : flat_(std::move(flat)), notes_(origin.notes), times_(origin.times) {
  FoundWeights weights = find_weights(*flat_, notes_.get());
  // A translated model does not train.
  roles_ = flat_->module().is_translated() ? std::vector(flat_->size(), Role::kModel) : find_roles(*flat_, weights);
  settle_weights(*flat_, roles_, weights);
  FoundLayers layers = find_layers(*flat_, roles_, weights, notes_.get());
  if (layers.has_added_counters && !flat_->module().is_translated() && origin.signature != nullptr)
    drop_export_counters(*flat_, weights.all);
  layers_ = std::move(layers.all);
  layer_of_op_ = std::move(layers.of_op);
  weights_ = std::move(weights.all);
  weight_of_op_ = std::move(weights.of_op);
  if (origin.signature != nullptr) {
    input_keys_ = keys_of(*flat_, origin.signature->inputs);
    output_keys_ = keys_of(*flat_, origin.signature->outputs);
  }
  is_training_ = std::ranges::find(roles_, Role::kGradients) != roles_.end();
  is_model_ = (origin.signature != nullptr || !weights_.empty()) && flat_->module().dialect() != Dialect::kHlo &&
              !(origin.is_own_trace && flat_->size() <= kLargestTraceOfOps);
}

std::string ModelFacts::layer_path(LayerId layer) const {
  std::string path(layers_[layer].name);
  for (LayerId outer = layers_[layer].parent; outer != kNoLayer && !layers_[outer].is_wrapper;
       outer = layers_[outer].parent) {
    path.insert(0, std::string(layers_[outer].name) + "/");
  }
  return path;
}

}  // namespace tracescope
