#include "viz/outline/drawn_names.h"

#include "formats/facts/model_names.h"
#include "formats/graph/converted_names.h"
#include "formats/system/text.h"

namespace tracescope::inline viz {
namespace {

DrawnName drawn_layer(const ModelFacts& facts, LayerId layer, std::string path, OpId op, ItemId item) {
  const std::string type = facts.describe(layer).type;
  const char* const kind = facts.layers()[layer].is_model ? "model" : "layer";
  return {std::move(path), type, type.empty() ? kind : type + " " + kind, op, item};
}

}  // namespace

std::vector<DrawnName> drawn_names(const Outline& outline) {
  const ModelFacts& facts = outline.facts();
  const FlatGraph& flat = outline.flat();
  std::vector<DrawnName> names;
  for (const ModelFacts::Key& key : facts.input_keys()) names.push_back({printable(key.name), "", "input", key.op});
  for (const ModelFacts::Key& key : facts.output_keys()) names.push_back({printable(key.name), "", "output", key.op});

  std::vector<bool> has_box(facts.layers().size());
  for (ItemId id = 1; id < std::ssize(outline.items()); ++id) {
    const Item& item = outline.item(id);
    if (item.layer != kNoLayer && facts.is_model()) {
      has_box[item.layer] = true;
      names.push_back(drawn_layer(facts, item.layer, outline.drawn_path(id), item.op, id));
    } else if (item.is_group()) {
      names.push_back({outline.drawn_path(id), "", counted(item.op_count, "op"), item.op, id});
    } else if (item.output < 0 && !flat.node(item.op).name.ends_with(item.label)) {
      names.push_back({item.label, "", printable(flat.node(item.op).op), item.op, id});
    }
  }
  for (LayerId id = 0; facts.is_model() && id < std::ssize(has_box); ++id) {
    const Layer& layer = facts.layers()[id];
    if (!has_box[id] && !layer.is_wrapper && layer.output != kNoOp)
      names.push_back(drawn_layer(facts, id, printable(facts.layer_path(id)), layer.output, kNoItem));
  }
  for (const Weight& weight : facts.weights())
    names.push_back({printable(weight.name), "", weight.is_parameter() ? "weight" : "variable", weight.op});
  for (OpId op = 0; op < flat.size(); ++op) {
    for (const std::string& tensor : tensor_names(flat, op)) {
      if (!tensor.empty() && tensor != flat.node(op).name) names.push_back({printable(tensor), "", "tensor", op});
    }
    if (const std::string own = own_name(flat, op); !own.empty())
      names.push_back({printable(own), "", printable(flat.node(op).op), op});
  }
  std::erase_if(names, [](const DrawnName& name) { return name.op == kNoOp && name.item == kNoItem; });
  return names;
}

}  // namespace tracescope::inline viz
