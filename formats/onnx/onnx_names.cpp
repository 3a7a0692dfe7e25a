#include "formats/onnx/onnx_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "formats/graph/converted_names.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/reader/graph_draft.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

/// Many nodes may inherit one path, so a longer one is not handed on.
constexpr size_t kLongestModulePath = 1024;

bool is_numeral(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string_view final_digits(std::string_view name) { return name.substr(name.find_last_not_of("0123456789") + 1); }

/// tf2onnx ends the name of each node that it adds with two underscores and a number.
std::string_view added_node_ending(std::string_view name) {
  const size_t stem = name.size() - final_digits(name).size();
  return stem < name.size() && name.substr(0, stem).ends_with("__") ? name.substr(stem - 2) : "";
}

/// Exporters count their nodes: "185", "n3", "Conv_12", "Relu__5", "node_conv2d_3" or "input.4".
bool has_counted_name(const OnnxNode& node) {
  const std::string_view name = own_onnx_name(node);
  if (name.find('/') != std::string_view::npos) return false;
  const std::string_view stem = name.substr(0, name.size() - final_digits(name).size());
  if (name.starts_with("node_") || !added_node_ending(name).empty()) return true;
  return stem.size() < name.size() && (is_one_of(stem, {"", "n", "input."}) || stem.starts_with("onnx::") ||
                                       (stem.ends_with('_') && stem.substr(0, stem.size() - 1) == node.op));
}

/// The texts in a list that Python printed, such as "['', 'fc', 'linear']".
std::vector<std::string_view> noted_list(const OnnxNode& node, std::string_view key) {
  const auto entry = std::ranges::find(node.metadata, key, &OnnxEntries::value_type::first);
  std::vector<std::string_view> items;
  if (entry == node.metadata.end()) return items;
  const auto pieces = split(entry->second, '\'');
  for (size_t index = 1; index + 1 < pieces.size(); index += 2) items.push_back(pieces[index]);
  return items;
}

/// "layer.0" of "encoder.layer.0": the last word, with the indices after it.
std::string_view short_module_name(std::string_view name) {
  for (std::string_view rest = name; rest.find('.') != std::string_view::npos;) {
    const size_t dot = rest.rfind('.');
    if (!is_numeral(rest.substr(dot + 1))) return name.substr(dot + 1);
    rest = rest.substr(0, dot);
  }
  return name;
}

/// The scope that holds both. One that is not known yet leaves the other as it is.
std::string_view shared_scope(std::optional<std::string_view> known, std::string_view other) {
  if (!known) return other;
  const auto length = static_cast<size_t>(std::ranges::mismatch(*known, other).in1 - known->begin());
  const auto ends_there = [&](std::string_view scope) { return length == scope.size() || scope[length] == '/'; };
  return ends_there(*known) && ends_there(other) ? other.substr(0, length) : scope_part(other.substr(0, length));
}

class OnnxNamer {
 public:
  explicit OnnxNamer(const OnnxGraph& graph) : graph_(graph), places_(graph.nodes.size()) {}

  OnnxNames run() {
    for (const std::string_view tensor : graph_.initializers) stored_.insert(onnx_tensor_name(tensor));
    for (size_t index = 0; index < places_.size(); ++index) link(index);
    for (size_t index = 0; index < places_.size(); ++index) read_place(index);
    place_the_rest();
    take_in_strays();
    lift_shared_moves();
    write_names();
    return std::move(names_);
  }

 private:
  struct Place {
    std::vector<size_t> sources;  ///< The earlier nodes that it reads.
    bool reads_input = false;
    bool has_data = false;  ///< Its value follows from an input's elements, and not from sizes and weights alone.
    bool is_renamed = false;
    bool ends_block = false;
    std::optional<std::string> scope;
    std::string leaf;  ///< Empty if its op's type is to serve.
  };
  struct Module {
    std::string_view name;  ///< With those around it: "layer1.0.conv1".
    std::string_view type{};
  };

  void link(size_t index) {
    const OnnxNode& node = graph_.nodes[index];
    Place& place = places_[index];
    for (const std::string_view input : node.inputs) {
      if (const auto maker = makers_.find(input); maker != makers_.end()) {
        place.sources.push_back(maker->second);
        place.has_data |= places_[maker->second].has_data;
      } else if (!input.empty() && !stored_.contains(input)) {
        place.reads_input = place.has_data = true;
      }
    }
    place.has_data |= std::ranges::any_of(node.attributes, [](const auto& each) { return each.graph.has_value(); });
    if (is_one_of(node.op, {"Shape", "Size"})) place.has_data = false;
    for (const std::string_view output : node.outputs) {
      if (!output.empty()) makers_[output] = index;
    }
  }

  /// "layer1.0.conv1" for a node that reads "layer1.0.conv1.weight", and "conv1" for Caffe2's "conv1_w_0".
  std::string_view module_of_weight(const OnnxNode& node) const {
    for (const std::string_view input : node.inputs) {
      const auto maker = makers_.find(input);
      const bool is_filled = maker != makers_.end() && graph_.nodes[maker->second].op == "ConstantOfShape";
      if (!is_filled && !stored_.contains(input)) continue;
      for (const std::string_view ending : {".weight", "_w_0"}) {
        if (input.ends_with(ending)) return input.substr(0, input.size() - ending.size());
      }
    }
    return "";
  }

  /// From the outermost to the innermost. The lists begin with the whole model and end with the op.
  std::optional<std::vector<Module>> noted_modules(const OnnxNode& node) const {
    const auto names = noted_list(node, "pkg.torch.onnx.name_scopes");
    const auto types = noted_list(node, "pkg.torch.onnx.class_hierarchy");
    if (names.empty()) return std::nullopt;
    std::vector<Module> modules;
    for (size_t index = 0; index + 1 < names.size(); ++index) {
      const std::string_view type = types.size() == names.size() ? types[index] : "";
      if (!names[index].empty()) modules.push_back({names[index], type.substr(type.rfind('.') + 1)});
    }
    // A product into which a normalisation was folded has the notes of that normalisation.
    if (!modules.empty() && mentions_any(modules.back().type, {"BatchNorm"}) &&
        multiplies(op_traits(node.op, Dialect::kOnnx).op_class)) {
      const std::string_view owner = module_of_weight(node);
      modules.back() = {owner.empty() ? modules.back().name : owner};
    }
    return modules;
  }

  /// "a", "a.0" and "a.0.conv" for "a.0.conv".
  static std::vector<Module> modules_along(std::string_view path) {
    std::vector<Module> modules;
    for (size_t dot = path.find('.', 1); dot != std::string_view::npos; dot = path.find('.', dot + 1))
      modules.push_back({path.substr(0, dot)});
    modules.push_back({path});
    return modules;
  }

  /// Whether the node goes on with that call of a module, and does not start another.
  bool continues(const Place& place, std::string_view call) const {
    const auto is_inside = [&](std::string_view scope) { return shared_scope(call, scope) == call; };
    const auto stays = [&](size_t source) {
      return !places_[source].has_data || !places_[source].scope || is_inside(*places_[source].scope);
    };
    return is_inside(last_scope_) || (!place.reads_input && std::ranges::all_of(place.sources, stays));
  }

  /// Each further call of a module gets a counter, if the notes show where calls end.
  void enter(Place& place, const std::vector<Module>& modules, bool is_noted) {
    std::string scope;
    for (const Module& module : modules) {
      const std::string_view name = short_module_name(module.name);
      if (scope.size() + name.size() > kLongestModulePath) break;
      const auto [call, is_new] = calls_.try_emplace({scope, module.name});
      if (is_new || (is_noted && !continues(place, call->second))) {
        call->second = call_names_.take(scope.empty() ? std::string(name) : fmt::format("{}/{}", scope, name));
        if (!module.type.empty()) {
          LayerNote& note = names_.layers.emplace_back();
          note.scope = call->second;
          note.name = leaf_part(call->second);
          note.type = module.type;
          note.is_model = &module != &modules.back();
        }
      }
      scope = call->second;
    }
    place.scope = last_scope_ = scope;
  }

  void read_fused_name(const OnnxNode& node, Place& place) const {
    const std::string_view own = own_onnx_name(node);
    const std::string_view ending = added_node_ending(own);
    // The transposes that are added around a convolution belong with it.
    std::string_view work = node.op.starts_with("Conv") || !ending.empty() ? "conv" : "";
    if (is_one_of(node.op, {"MatMul", "Gemm"})) work = "matmul";
    if (work == "conv" && mentions_any(own, {"/depthwise"})) work = "depthwise";
    const std::string_view name = fused_op_name(own.substr(0, own.size() - ending.size()), work);
    place.scope = scope_part(name);
    place.leaf = std::string(leaf_part(name)).append(ending);
  }

  void read_place(size_t index) {
    const OnnxNode& node = graph_.nodes[index];
    Place& place = places_[index];
    const std::string_view own = own_onnx_name(node);
    if (node.op == "Constant") return;
    place.is_renamed = true;
    if (own.find(';') != std::string_view::npos) return read_fused_name(node, place);
    const auto modules = noted_modules(node);
    const bool fills_weight = node.op == "ConstantOfShape" && node.name.empty() && !place.reads_input &&
                              place.sources.empty() && (own.ends_with("_w_0") || own.ends_with("_b_0"));
    if (fills_weight) {
      place.leaf = leaf_part(own);
    } else if (!has_counted_name(node) && (!modules || own.find('/') != std::string_view::npos)) {
      place.is_renamed = false;
      place.scope = scope_part(own.substr(std::min(own.find_first_not_of('/'), own.size())));
    } else if (!place.has_data) {
      // An exporter moves work on sizes and weights about, so it goes with its users.
      return;
    } else if (modules) {
      enter(place, *modules, true);
      if (!has_counted_name(node)) place.leaf = own;
    } else if (const std::string_view owner = module_of_weight(node);
               !owner.empty() && owner.size() <= kLongestModulePath) {
      enter(place, modules_along(owner), false);
      // A second use of the same weights is another call.
      if (!weighted_scopes_.insert(*place.scope).second) place.scope = call_names_.take(*place.scope);
    } else if (op_traits(node.op, Dialect::kOnnx).op_class == OpClass::kActivation && place.sources.size() == 1) {
      const Place& before = places_[place.sources[0]];
      if (before.ends_block) place.scope = before.scope;
      if (before.scope && weighted_scopes_.contains(*before.scope)) place.scope = scope_part(*before.scope);
    } else if (is_one_of(node.op, {"Concat", "Add", "Sum"}) && place.sources.size() > 1 && !place.reads_input) {
      // Branches that all lie in one block end there.
      std::optional<std::string_view> block;
      for (const size_t source : place.sources)
        block = shared_scope(block, places_[source].scope ? std::string_view(*places_[source].scope) : "");
      if (!block || block->empty() || block->size() > kLongestModulePath) return;
      place.scope = *block;
      place.ends_block = true;
    }
  }

  /// A node that tells nothing of its place lies in the scope that holds both its sources and its users.
  void place_the_rest() {
    std::vector<std::optional<std::string_view>> before(places_.size());
    std::vector<std::optional<std::string_view>> after(places_.size());
    for (size_t index = 0; index < places_.size(); ++index) {
      const Place& place = places_[index];
      if (place.scope || !place.has_data) continue;
      if (place.reads_input) before[index] = "";
      for (const size_t source : place.sources) {
        const auto scope = places_[source].scope ? std::string_view(*places_[source].scope) : before[source];
        if (scope && places_[source].has_data) before[index] = shared_scope(before[index], *scope);
      }
    }
    for (const OnnxValue& output : graph_.outputs) {
      if (const auto maker = makers_.find(output.name); maker != makers_.end()) after[maker->second] = "";
    }
    for (size_t index = places_.size(); index-- > 0;) {
      Place& place = places_[index];
      if (!place.scope) {
        const std::string_view scope = shared_scope(before[index], after[index].value_or(""));
        place.scope = scope.size() <= kLongestModulePath ? scope : "";
      }
      for (const size_t source : place.sources) after[source] = shared_scope(after[source], *place.scope);
    }
  }

  /// A quantiser adds nodes without a path. One that lies between two nodes of a scope belongs to that scope.
  void take_in_strays() {
    const auto is_stray = [&](size_t index) {
      const Place& place = places_[index];
      return place.has_data && !place.is_renamed &&
             own_onnx_name(graph_.nodes[index]).find('/') == std::string_view::npos;
    };
    // Each becomes empty where the neighbours disagree.
    std::vector<std::optional<std::string_view>> before(places_.size());
    std::vector<std::optional<std::string_view>> after(places_.size());
    const auto meet = [](std::optional<std::string_view>& known, std::string_view scope) {
      known = known.value_or(scope) == scope ? scope : "";
    };
    for (size_t index = 0; index < places_.size(); ++index) {
      if (!is_stray(index)) continue;
      if (places_[index].reads_input) before[index] = "";
      for (const size_t source : places_[index].sources) {
        if (places_[source].has_data) meet(before[index], before[source].value_or(scope_of(source)));
      }
    }
    for (size_t index = places_.size(); index-- > 0;) {
      Place& place = places_[index];
      const std::string_view scope = before[index].value_or("");
      if (!scope.empty() && scope.size() <= kLongestModulePath && after[index] == scope) {
        place.scope = scope;
        place.leaf = own_onnx_name(graph_.nodes[index]);
        place.is_renamed = true;
      }
      for (const size_t source : place.sources) meet(after[source], scope_of(index));
    }
  }

  /// A converter names a shared transpose after one of its users, which would then seem to feed the others.
  void lift_shared_moves() {
    std::vector<bool> moves_input(places_.size());
    for (size_t index = 0; index < places_.size(); ++index) {
      const auto comes_in = [&](size_t source) {
        return !places_[source].has_data || moves_input[source] || !lies_in(source, scope_of(index));
      };
      moves_input[index] = places_[index].has_data && !scope_of(index).empty() &&
                           op_traits(graph_.nodes[index].op, Dialect::kOnnx).op_class == OpClass::kReshape &&
                           std::ranges::all_of(places_[index].sources, comes_in);
    }
    std::vector<bool> feeds_own_scope(places_.size());
    std::vector<std::optional<std::string_view>> users(places_.size());
    for (size_t index = places_.size(); index-- > 0;) {
      Place& place = places_[index];
      for (const size_t source : place.sources) {
        if (moves_input[source] && lies_in(index, scope_of(source))) feeds_own_scope[source] = true;
      }
      const std::string_view around = shared_scope(users[index], scope_of(index));
      if (feeds_own_scope[index] && around != scope_of(index)) {
        place.scope = std::string(around);
        place.leaf.clear();
        place.is_renamed = true;
      }
      if (!place.has_data) continue;
      for (const size_t source : place.sources) {
        if (moves_input[source]) users[source] = shared_scope(users[source], scope_of(index));
      }
    }
  }

  std::string_view scope_of(size_t index) const {
    const auto& scope = places_[index].scope;
    return scope ? std::string_view(*scope) : "";
  }
  bool lies_in(size_t index, std::string_view scope) const { return shared_scope(scope, scope_of(index)) == scope; }

  /// No new name hides one that the file has.
  void write_names() {
    UniqueNames taken;
    std::unordered_set<std::string_view> own_names = stored_;
    for (const OnnxNode& node : graph_.nodes) {
      own_names.insert(node.name);
      own_names.insert(node.outputs.begin(), node.outputs.end());
    }
    names_.of_node.resize(places_.size());
    for (size_t index = 0; index < places_.size(); ++index) {
      const OnnxNode& node = graph_.nodes[index];
      const Place& place = places_[index];
      if (!place.is_renamed) continue;
      const std::string_view own = own_onnx_name(node);
      const std::string scope = place.scope.value_or("");
      std::string name = place.leaf.empty() ? std::string(node.op) : place.leaf;
      if (!scope.empty()) {
        name.insert(0, scope + "/");
      } else if (place.leaf.empty() && !final_digits(own).empty()) {
        name.append("_").append(final_digits(own));
      }
      if (name == own) continue;
      std::string& unique = names_.of_node[index];
      while (unique.empty() || own_names.contains(unique)) unique = taken.take(name.empty() ? "node" : name);
    }
  }

  const OnnxGraph& graph_;
  std::vector<Place> places_;  ///< Per node.
  std::unordered_set<std::string_view> stored_;
  std::unordered_map<std::string_view, size_t> makers_;
  /// The scope of each module's latest call, by the scope around it and its name.
  std::map<std::pair<std::string, std::string_view>, std::string> calls_;
  UniqueNames call_names_;
  std::unordered_set<std::string> weighted_scopes_;
  std::string last_scope_;
  OnnxNames names_;
};

}  // namespace

std::string_view own_onnx_name(const OnnxNode& node) {
  return node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
}

OnnxNames name_onnx_nodes(const OnnxGraph& graph) {
  const auto needs_name = [](const OnnxNode& node) {
    return node.op != "Constant" &&
           (!node.metadata.empty() || has_counted_name(node) || !added_node_ending(own_onnx_name(node)).empty() ||
            own_onnx_name(node).find(';') != std::string_view::npos);
  };
  const auto has_path = [](const OnnxNode& node) { return own_onnx_name(node).find('/') != std::string_view::npos; };
  const auto lacks_path = [&](const OnnxNode& node) { return node.op != "Constant" && !has_path(node); };
  const bool has_strays = std::ranges::any_of(graph.nodes, has_path) && std::ranges::any_of(graph.nodes, lacks_path);
  return has_strays || std::ranges::any_of(graph.nodes, needs_name) ? OnnxNamer(graph).run() : OnnxNames();
}

}  // namespace tracescope::inline formats
