#include "engine/analysis/layer_table.h"

#include <fmt/format.h>

#include <unordered_map>

#include "formats/facts/op_times.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/graph/topological_order.h"
#include "formats/system/text.h"

namespace tracescope {
namespace {

class Tabulator {
 public:
  Tabulator(const ModelFacts& facts, int depth) : costs_(facts.costs()), facts_(facts), flat_(facts_.flat()) {
    std::vector<int> levels;
    for (const Layer& layer : facts_.layers()) {
      const bool is_inner = layer.parent != kNoLayer;
      levels.push_back((is_inner ? levels[layer.parent] : 0) + (layer.is_wrapper ? 0 : 1));
      const bool is_row = !layer.is_model || (!layer.is_wrapper && levels.back() >= depth);
      const LayerId outer = is_inner ? call_of_layer_[layer.parent] : kNoLayer;
      call_of_layer_.push_back(outer == kNoLayer && is_row ? static_cast<LayerId>(call_of_layer_.size()) : outer);
    }
  }

  LayerTable run() {
    add_rows();
    for (OpId op = 0; op < flat_.size(); ++op) {
      const Role role = facts_.role(op);
      const Amount count = costs_.multiply_adds[op];
      Amount& beside_model = role == Role::kGradients ? table_.gradient_multiply_adds : table_.other_multiply_adds;
      (role == Role::kModel ? table_.multiply_adds : beside_model) += count;
      const LayerId layer = facts_.layer_of(op);
      if (layer != kNoLayer && table_.row_of_layer[layer] >= 0)
        table_.rows[table_.row_of_layer[layer]].multiply_adds += count;
    }
    for (LayerRow& row : table_.rows) {
      Amount both = row.multiply_adds;
      row.basis = costs_.basis(both += row.output_bytes);
    }
    for (const Weight& weight : facts_.weights()) {
      if (weight.is_parameter()) table_.parameters += weight.element_count();
      if (weight.kind == WeightKind::kOptimizerState) table_.optimizer_state += weight.element_count();
    }
    table_.basis = costs_.basis(table_.multiply_adds);
    if (facts_.times()) add_times(*facts_.times());
    add_words();
    return std::move(table_);
  }

 private:
  LayerId call_of(OpId op) const {
    return facts_.layer_of(op) == kNoLayer ? kNoLayer : call_of_layer_[facts_.layer_of(op)];
  }
  LayerId first_call(LayerId call) const {
    const LayerId first = facts_.layers()[call].same_as;
    return first != kNoLayer ? first : call;
  }

  /// A layer takes its place where its output is made, since work on its weights alone may come at any time.
  void add_rows() {
    const auto& layers = facts_.layers();
    table_.row_of_layer.assign(layers.size(), -1);
    std::vector<bool> is_added(layers.size());
    for (const OpId op : in_order_of_data(flat_)) {
      const LayerId call = call_of(op);
      if (call == kNoLayer) {
        if (computes(facts_, op)) add_op(op);
      } else if (!is_added[call] && (layers[call].output == op || layers[call].output == kNoOp)) {
        is_added[call] = true;
        add_call(call);
      }
    }
    for (size_t layer = 0; layer < layers.size(); ++layer) {
      if (call_of_layer_[layer] != kNoLayer)
        table_.row_of_layer[layer] = table_.row_of_layer[first_call(call_of_layer_[layer])];
    }
  }

  void add_op(OpId op) {
    LayerRow& row = table_.rows.emplace_back();
    row.name = flat_.node(op).name;
    if (const LayerId holder = facts_.layer_of(op); holder != kNoLayer) {
      const Layer& model = facts_.layers()[holder];
      if (row.name.starts_with(std::string(model.scope) + "/")) row.name.erase(0, model.scope.size() + 1);
      if (!model.is_wrapper) row.name.insert(0, facts_.layer_path(holder) + "/");
    }
    row.type = printable(flat_.node(op).op);
    row.op = op;
    row.shape = flat_.output_type(op, 0).shape;
    row.calls = 1;
    row.parameters = costs_.parameters[op];
    row.multiply_adds = costs_.multiply_adds[op];
    row.output_bytes = costs_.output_bytes(op, 0);
  }

  void add_call(LayerId call) {
    const Layer& layer = facts_.layers()[call];
    int32_t& index = table_.row_of_layer[first_call(call)];
    if (index < 0) {
      index = static_cast<int32_t>(table_.rows.size());
      LayerRow& row = table_.rows.emplace_back();
      LayerDescription description = facts_.describe(call);
      has_inferred_class_ |= !description.type.empty() && !description.is_type_recorded;
      row.name = facts_.layer_path(call);
      row.type = std::move(description.type);
      row.settings = std::move(description.settings);
      row.layer = call;
      row.op = layer.output;
      if (layer.output != kNoOp) row.shape = flat_.output_type(layer.output, layer.output_port).shape;
      const bool has_open_weight =
          std::ranges::any_of(layer.ops, [&](OpId op) { return !costs_.parameters[op].is_known(); });
      row.parameters = has_open_weight ? Amount{0, Gap::kSize} : Amount{layer.parameters};
    }
    LayerRow& row = table_.rows[index];
    has_shared_layer_ |= ++row.calls > 1;
    if (layer.output != kNoOp) row.output_bytes += costs_.output_bytes(layer.output, layer.output_port);
  }

  void add_times(const OpTimes& times) {
    const std::vector<LayerId> layers = layers_charged(facts_);
    for (LayerRow& row : table_.rows) row.seconds = row.layer == kNoLayer ? times.seconds[row.op] : 0;
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (times.seconds[op] == 0) continue;
      const bool is_gradient = facts_.role(op) == Role::kGradients;
      const int32_t row = layers[op] != kNoLayer ? table_.row_of_layer[layers[op]] : -1;
      if (row < 0) continue;
      table_.rows[row].seconds += times.seconds[op];
      table_.rows[row].gradient_seconds += is_gradient ? times.seconds[op] : 0;
    }
  }

  void add_total(std::string_view label, const Amount& amount) {
    std::string figure = costs_.basis(amount);
    if (amount.is_known()) figure = with_commas(amount.value) + (figure.empty() ? "" : " ") + figure;
    table_.totals.push_back(fmt::format("{}: {}", label, figure));
  }

  void add_words() {
    add_total("Parameters", table_.parameters);
    if (!table_.optimizer_state.is_zero()) add_total("Optimiser state", table_.optimizer_state);
    add_total(facts_.is_training() ? "Multiply-adds, forward" : "Multiply-adds", table_.multiply_adds);
    if (!table_.gradient_multiply_adds.is_zero()) add_total("Multiply-adds, gradients", table_.gradient_multiply_adds);
    if (!table_.other_multiply_adds.is_zero())
      add_total("Multiply-adds, outside the model", table_.other_multiply_adds);

    const auto note = [&](bool applies, const char* text) {
      if (applies) table_.notes.emplace_back(text);
    };
    const auto assumes_batch = [](const LayerRow& row) { return row.output_bytes.assumes_batch; };
    note(!table_.multiply_adds.assumes_batch && std::ranges::any_of(table_.rows, assumes_batch),
         "The layers' figures are at a batch of 1.");
    bool fills_tensors = false;
    for (OpId op = 0; flat_.module().dialect() == Dialect::kOnnx && op < flat_.size(); ++op)
      fills_tensors |= flat_.node(op).op == "ConstantOfShape";
    note(fills_tensors,
         "What ConstantOfShape makes is not stored in the file, and is not counted among the parameters.");
    note(has_inferred_class_, "Classes are inferred from the layers' ops.");
    note(has_shared_layer_, "A shared layer's multiply-adds and output bytes are those of all its calls.");
    note(costs_.skips_branches, "Of the branches of an If or Case, only the costliest counts.");
    note(std::ranges::count(facts_.weights(), WeightKind::kConstant, &Weight::kind) > 0,
         "The graph has no variables, so its arrays of floats count as parameters.");
  }

  const Costs& costs_;
  const ModelFacts& facts_;
  const FlatGraph& flat_;
  /// Per layer: itself or the model around it, whichever is listed; kNoLayer for a model that is opened.
  std::vector<LayerId> call_of_layer_;
  LayerTable table_;
  bool has_inferred_class_ = false;
  bool has_shared_layer_ = false;
};

/// The name of the op that a gradient op differentiates, or of something in the same scope.
std::string forward_name(const FlatGraph& flat, OpId op) {
  const AttrValue recorded = flat.graph(op).attr(flat.node_id(op), kForwardOpAttr);
  if (const auto* name = std::get_if<std::string>(&recorded)) return *name;
  std::string name(flat.node(op).name);
  const size_t start = name.find("gradient");
  if (start != std::string::npos) name.erase(start, name.find('/', start) - start + 1);
  return name;
}

}  // namespace

std::vector<OpId> in_order_of_data(const FlatGraph& flat) {
  std::vector<OpId> stored;
  std::vector<OpId> waiting;
  const auto add_ops = [&](const FlatGraph::Instance& instance) {
    for (OpId op = instance.first_op + instance.graph->size(); op-- > instance.first_op;) waiting.push_back(op);
  };
  std::vector<bool> is_opened(flat.size());
  for (add_ops(flat.instances()[0]); !waiting.empty();) {
    const OpId op = waiting.back();
    if (is_opened[op]) {
      stored.push_back(op);
      waiting.pop_back();
    } else {
      is_opened[op] = true;
      std::ranges::for_each(flat.bodies(op), add_ops);
    }
  }
  return topological_order(
      flat.size(), stored, [&](OpId op) { return flat.inputs(op); },
      [&](const FlatGraph::Edge& edge) {
        return flat.traits(edge.from).control == ControlKind::kNextIteration ? kNoOp : edge.from;
      });
}

bool computes(const ModelFacts& facts, OpId op) {
  const FlatGraph& flat = facts.flat();
  const std::string_view type = flat.node(op).op;
  const OpTraits& traits = flat.traits(op);
  const bool only_steers =
      traits.control != ControlKind::kNone && (traits.body_attrs().empty() || !flat.bodies(op).empty());
  return facts.role(op) == Role::kModel && flat.is_stored(op) && facts.weight_of(op) == kNoWeight &&
         !traits.is_constant && !traits.is_placeholder && !traits.passes_on && !only_steers &&
         !flat.is_plain_call(op) && type != "NoOp" && type != "IdentityN";
}

std::vector<LayerId> layers_charged(const ModelFacts& facts) {
  std::unordered_map<std::string_view, LayerId> by_scope;
  for (LayerId layer = 0; layer < std::ssize(facts.layers()); ++layer)
    by_scope.emplace(facts.layers()[layer].scope, layer);
  std::vector<LayerId> layers;
  for (OpId op = 0; op < facts.flat().size(); ++op) {
    LayerId& layer = layers.emplace_back(facts.layer_of(op));
    const std::string name = facts.role(op) == Role::kGradients ? forward_name(facts.flat(), op) : "";
    for (std::string_view scope = scope_part(name); layer == kNoLayer && !scope.empty(); scope = scope_part(scope)) {
      if (const auto found = by_scope.find(scope); found != by_scope.end()) layer = found->second;
    }
  }
  return layers;
}

LayerTable tabulate_layers(const ModelFacts& facts, int depth) { return Tabulator(facts, depth).run(); }

}  // namespace tracescope
