#include "engine/analysis/layer_finder.h"

#include <array>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include "engine/analysis/layer_meaning.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/system/name_table.h"
#include "formats/trace/model_notes.h"

namespace tracescope::inline engine {
namespace {

/// Scopes further in than this are never layers.
constexpr int kDeepestScope = 32;

struct Scope {
  std::string_view full_name;
  int32_t instance = 0;
  int32_t parent = -1;
  std::vector<int32_t> children;
  bool has_own_work = false;
  bool has_own_loop = false;
  int64_t own_products = 0;
  /// The kernels of its last plain and its last depthwise convolution. A separable one has one of each.
  std::array<WeightId, 2> kernels{kNoWeight, kNoWeight};
  bool has_rival_kernels = false;
  // These count the scopes inside it too.
  int64_t products = 0;
  bool has_softmax = false;
  bool reverses = false;
  bool fills_kernel = false;  ///< A file without its weights has ops that make stand-ins for them.
  int64_t work_count = 0;
  int64_t weight_uses = 0;
  WeightId main_weight = kNoWeight;
  LayerId layer = kNoLayer;  ///< That it is, or lies in.

  std::string_view name() const { return leaf_part(full_name); }
};

/// TensorFlow's own functions open these, inside a layer.
bool is_library_name(std::string_view name) {
  return is_one_of(without_last_counter(name),
                   {"batchnorm", "moments", "AssignMovingAvg", "Tensordot", "while", "cond", "Cast", "einsum",
                    "convolution", "embedding_lookup", "separable_conv2d", "Conv1D", "ExpandDims", "BiasAdd"});
}

class LayerFinder {
 public:
  LayerFinder(const FlatGraph& flat, const std::vector<Role>& roles, const FoundWeights& weights,
              const ModelNotes* notes)
      : flat_(flat), roles_(roles), weights_(weights), scope_of_op_(flat.size()) {
    if (notes == nullptr) return;
    for (const LayerNote& note : notes->layers)
      (note.scope.empty() ? notes_by_name_ : notes_by_scope_)
          .emplace(note.scope.empty() ? note.name : note.scope, &note);
  }

  FoundLayers run() {
    for (int32_t instance = 0; instance < std::ssize(flat_.instances()); ++instance) add_instance(instance);
    for (size_t id = scopes_.size(); id-- > 1;) {
      Scope& parent = scopes_[scopes_[id].parent];
      parent.work_count += scopes_[id].work_count;
      parent.products += scopes_[id].products;
      parent.has_softmax |= scopes_[id].has_softmax;
      parent.fills_kernel |= scopes_[id].fills_kernel;
      parent.reverses |= scopes_[id].reverses;
      parent.weight_uses += scopes_[id].weight_uses;
      parent.main_weight = larger(parent.main_weight, scopes_[id].main_weight);
    }
    choose_layers();
    name_layers();
    assign_ops();
    count_parameters();
    find_outputs();
    return std::move(found_);
  }

 private:
  bool is_converted() const { return flat_.module().is_translated() && flat_.module().dialect() != Dialect::kKeras; }
  bool is_weight(OpId op) const { return weights_.of_op[op] != kNoWeight; }

  /// A scope's largest weight tells it from others, whatever the order of its ops, though it may share a small one.
  WeightId larger(WeightId one, WeightId other) const {
    if (one == kNoWeight || other == kNoWeight) return std::max(one, other);
    const auto rank_of = [&](WeightId id) { return std::pair(weights_.all[id].type.shape.element_count(), -id); };
    return rank_of(one) < rank_of(other) ? other : one;
  }

  /// A body's scopes lie inside the scope of the op that runs it.
  void add_instance(int32_t index) {
    const FlatGraph::Instance& instance = flat_.instances()[index];
    const int32_t root = instance.caller == kNoOp ? 0 : scope_of_op_[instance.caller];
    // The ops of a branch or loop body are named after their caller.
    const std::string prefix = instance.role.empty() ? "" : std::string(flat_.node(instance.caller).name) + "/";
    NameTable by_name;
    std::string_view last_name;
    int32_t last_scope = root;
    for (OpId op = instance.first_op; op < instance.first_op + instance.graph->size(); ++op) {
      const bool has_place = roles_[op] == Role::kModel && !is_weight(op) && flat_.is_stored(op);
      const std::string_view name = has_place ? scope_part(flat_.node(op).name) : "";
      if (has_place && name != last_name) {
        const size_t start = flat_.node(op).name.starts_with(prefix) ? prefix.size() : 0;
        last_scope = scope_named(name, start, root, index, by_name);
        last_name = name;
      }
      scope_of_op_[op] = has_place ? last_scope : root;
      if (has_place) note_work(op, scopes_[last_scope]);
    }
  }

  int32_t scope_named(std::string_view name, size_t start, int32_t root, int32_t instance, NameTable& by_name) {
    if (const auto known = by_name.find(name)) return *known;
    int32_t scope = root;
    for (int depth = 0; start < name.size() && depth < kDeepestScope; ++depth) {
      const size_t end = std::min(name.find('/', start + 1), name.size());
      const auto [id, is_new] = by_name.try_add(name.substr(0, end), static_cast<int32_t>(scopes_.size()));
      if (is_new) {
        scopes_[scope].children.push_back(id);
        scopes_.push_back({name.substr(0, end), instance, scope});
      }
      scope = id;
      start = end + 1;
    }
    return scope;
  }

  void note_work(OpId op, Scope& scope) const {
    const OpTraits& traits = flat_.traits(op);
    if (traits.is_constant || traits.is_placeholder || flat_.is_plain_call(op) || traits.is_barrier) return;
    // A layer may be nothing but an Identity, as Dropout is outside training.
    ++scope.work_count;
    scope.has_own_work |= !traits.only_moves;
    scope.has_own_loop |= traits.control == ControlKind::kWhile;
    if (multiplies(traits.op_class)) {
      ++scope.own_products;
      ++scope.products;
      scope.fills_kernel |=
          is_converted() && std::ranges::any_of(flat_.inputs(op), [&](const FlatGraph::Edge& edge) {
            return flat_.traits(edge.from).op_class == OpClass::kConstant && !flat_.traits(edge.from).is_constant;
          });
    } else if (traits.op_class == OpClass::kActivation || traits.op_class == OpClass::kReshape) {
      const Primitive primitive = primitive_of(flat_, op);
      scope.has_softmax |= primitive == Primitive::kSoftmax;
      scope.reverses |= primitive == Primitive::kReverse;
    }
    WeightId largest = kNoWeight;
    for (const FlatGraph::Edge& edge : flat_.inputs(op)) {
      if (edge.is_control() || !is_weight(edge.from) || !weights_.all[weights_.of_op[edge.from]].is_parameter())
        continue;
      ++scope.weight_uses;
      largest = larger(largest, weights_.of_op[edge.from]);
    }
    scope.main_weight = larger(scope.main_weight, largest);
    const bool is_depthwise = traits.op_class == OpClass::kDepthwiseConv;
    if (largest == kNoWeight || (!is_depthwise && traits.op_class != OpClass::kConv)) return;
    const WeightId earlier = std::exchange(scope.kernels[is_depthwise ? 1 : 0], largest);
    scope.has_rival_kernels |= earlier != kNoWeight && earlier != largest;
  }

  const LayerNote* note_for(const Scope& scope) const {
    if (const auto found = notes_by_scope_.find(scope.full_name); found != notes_by_scope_.end()) return found->second;
    const auto found = notes_by_name_.find(scope.name());
    return found != notes_by_name_.end() ? found->second : nullptr;
  }

  /// An author may give a layer the name of one of the library's scopes, but then its variables have that name too.
  bool is_library_scope(const Scope& scope) const {
    if (!is_library_name(scope.name())) return false;
    const std::string_view bare = without_last_counter(scope.name());
    if (scope.main_weight == kNoWeight || bare == without_last_counter(scopes_[scope.parent].name())) return true;
    const Weight& weight = weights_.all[scope.main_weight];
    return !flat_.traits(weight.op).is_variable || without_last_counter(leaf_part(scope_part(weight.name))) != bare;
  }

  /// Up to four projections, and between them its own two products around a softmax.
  bool is_attention(const Scope& scope, const std::vector<const Scope*>& weighted) const {
    int64_t own_products = scope.own_products;
    for (const int32_t id : scope.children) {
      // An einsum has a scope to itself.
      if (scopes_[id].weight_uses == 0 && scopes_[id].products == 1) ++own_products;
    }
    const auto projects = [](const Scope* child) { return child->products == 1 && !child->has_softmax; };
    return scope.has_own_work && scope.has_softmax && own_products == 2 && !weighted.empty() && weighted.size() <= 4 &&
           std::ranges::all_of(weighted, projects);
  }

  /// Two recurrent layers, of which one runs backwards. Only Keras's own prefix shows that of an unrolled one.
  static bool is_bidirectional(const Scope& scope, const std::vector<const Scope*>& weighted) {
    const auto runs_forward = [](const Scope* child) { return child->name().starts_with("forward_"); };
    return scope.has_own_work && weighted.size() == 2 && weighted[0]->products >= 2 && weighted[1]->products >= 2 &&
           (weighted[0]->reverses != weighted[1]->reverses || runs_forward(weighted[0]) != runs_forward(weighted[1]));
  }

  /// The variables of a layer inside another layer have both names, and those of a model's layer have only its own.
  bool stands_alone(const Scope& scope) const {
    const Weight& weight = weights_.all[scope.main_weight];
    return flat_.traits(weight.op).is_variable && scope.weight_uses == scopes_[scope.parent].weight_uses &&
           !flat_.module().is_translated() && scope_part(weight.name) == without_last_counter(scope.name());
  }

  /// What a scope holds, as far as its children tell.
  enum class Contents : uint8_t { kNoLayers, kOneLayer, kSeveralLayers };

  Contents contents_of(const Scope& scope, bool is_alone) const {
    // The calls of one layer or cell count once.
    std::set<WeightId> seen;
    std::vector<const Scope*> weighted;
    int working_count = 0;
    int filled_count = 0;
    for (const int32_t id : scope.children) {
      const Scope& child = scopes_[id];
      if (child.work_count == 0 || is_library_scope(child)) continue;
      ++working_count;
      filled_count += child.weight_uses == 0 && child.fills_kernel;
      if (child.weight_uses > 0 && seen.insert(child.main_weight).second) weighted.push_back(&child);
    }
    if (is_attention(scope, weighted) || is_bidirectional(scope, weighted)) return Contents::kNoLayers;
    if (std::ssize(weighted) + filled_count >= 2) return Contents::kSeveralLayers;
    if (scope.has_own_loop) return Contents::kNoLayers;
    // A converter may give the convolutions of several layers one name.
    if (scope.has_rival_kernels && is_converted()) return Contents::kSeveralLayers;
    if (weighted.empty())
      return is_alone && scope.weight_uses == 0 && working_count > 0 ? Contents::kOneLayer : Contents::kNoLayers;
    // Whatever work a scope does beside a backbone, the backbone's layers are not one layer.
    const LayerNote* note = note_for(*weighted[0]);
    if ((note == nullptr || note->is_model) && contents_of(*weighted[0], false) == Contents::kSeveralLayers)
      return Contents::kSeveralLayers;
    return is_alone || !scope.has_own_work || stands_alone(*weighted[0]) ? Contents::kOneLayer : Contents::kNoLayers;
  }

  /// The uses of weights that a scope must have to be the whole model. TensorFlow Lite's converter names an op that
  /// gives an output after that output, which takes a model's last layer out of its scope.
  int64_t weight_uses_of_model() const {
    int64_t in_scopes = 0;
    for (const int32_t id : scopes_[0].children) in_scopes += scopes_[id].weight_uses;
    return flat_.module().dialect() == Dialect::kTfLite && in_scopes > 0 ? in_scopes : scopes_[0].weight_uses;
  }

  /// Parents come before their children.
  void choose_layers() {
    const int64_t all_uses = weight_uses_of_model();
    std::vector<int32_t> working_children(scopes_.size());
    for (size_t id = 1; id < scopes_.size(); ++id) working_children[scopes_[id].parent] += scopes_[id].work_count > 0;
    for (size_t id = 1; id < scopes_.size(); ++id) {
      Scope& scope = scopes_[id];
      const Scope& parent = scopes_[scope.parent];
      scope.layer = parent.layer;
      const Layer* outer = parent.layer == kNoLayer ? nullptr : &found_.all[parent.layer];
      if (scope.work_count == 0 || (outer != nullptr && !outer->is_model)) continue;
      const bool holds_all = all_uses > 0 ? scope.weight_uses == all_uses : working_children[scope.parent] == 1;
      const bool is_alone =
          holds_all && (outer == nullptr || (outer->is_wrapper && working_children[scope.parent] == 1));
      Layer layer{scope.name(), scope.full_name, scope.instance, parent.layer};
      layer.note = note_for(scope);
      // PyTorch has modules inside what is one layer elsewhere, such as attention.
      const bool is_told = layer.note != nullptr && flat_.module().dialect() != Dialect::kOnnx;
      layer.is_model = is_told ? layer.note->is_model : contents_of(scope, is_alone) != Contents::kNoLayers;
      layer.is_wrapper = layer.is_model && is_alone && flat_.module().dialect() != Dialect::kKeras;
      scope.layer = static_cast<LayerId>(found_.all.size());
      found_.all.push_back(std::move(layer));
      main_weights_.push_back(scope.main_weight);
    }
  }

  /// True if every scope with weights has a counter, and nothing shows that one is its author's own.
  bool are_counters_added() const {
    std::map<std::pair<LayerId, std::string_view>, WeightId> weight_by_name;
    bool has_evidence = false;
    for (size_t id = 0; id < found_.all.size(); ++id) {
      const Layer& layer = found_.all[id];
      if (main_weights_[id] == kNoWeight || is_library_name(layer.name)) continue;
      const std::string_view bare = without_last_counter(layer.name);
      if (bare == layer.name) return false;
      if (weight_by_name.try_emplace({layer.parent, bare}, main_weights_[id]).first->second != main_weights_[id] &&
          bare != "replica") {
        return false;
      }
      has_evidence |= layer.parent != kNoLayer;
      const Weight& weight = weights_.all[main_weights_[id]];
      if (layer.is_model || !flat_.traits(weight.op).is_variable) continue;
      for (std::string_view rest = scope_part(weight.name); !rest.empty();) {
        const std::string_view component = take_component(rest);
        if (component == layer.name) return false;
        has_evidence |= component == bare;
      }
    }
    return has_evidence;
  }

  void name_layers() {
    found_.has_added_counters = are_counters_added();
    std::map<std::tuple<LayerId, std::string_view, WeightId>, LayerId> first_calls;
    for (LayerId id = 0; id < std::ssize(found_.all); ++id) {
      Layer& layer = found_.all[id];
      const bool may_be_keras = layer.parent != kNoLayer || main_weights_[id] != kNoWeight;
      if (layer.note != nullptr) {
        layer.name = layer.note->name;
      } else if (found_.has_added_counters && may_be_keras && without_last_counter(layer.name) != "replica") {
        layer.name = without_last_counter(layer.name);
      }
      const LayerId earlier_parent = layer.parent == kNoLayer ? kNoLayer : found_.all[layer.parent].same_as;
      // A converted model keeps the counter that tells one call from another, so there the kernel must decide.
      const bool has_counter =
          is_converted() && main_weights_[id] != kNoWeight && weights_.all[main_weights_[id]].type.shape.rank() >= 2;
      const std::tuple key(earlier_parent != kNoLayer ? earlier_parent : layer.parent,
                           has_counter ? without_last_counter(layer.name) : layer.name, main_weights_[id]);
      if (const LayerId first = first_calls.try_emplace(key, id).first->second; first != id) layer.same_as = first;
    }
  }

  void assign_ops() {
    found_.of_op.assign(flat_.size(), kNoLayer);
    for (OpId op = 0; op < flat_.size(); ++op) {
      if (roles_[op] != Role::kModel) continue;
      // A weight's name says less about where it is used than its user does.
      const OpId placed = is_weight(op) ? weights_.all[weights_.of_op[op]].user : op;
      if (placed == kNoOp || roles_[placed] != Role::kModel) continue;
      found_.of_op[op] = scopes_[scope_of_op_[placed]].layer;
      if (found_.of_op[op] != kNoLayer) found_.all[found_.of_op[op]].ops.push_back(op);
    }
  }

  void count_parameters() {
    std::vector<std::pair<WeightId, LayerId>> uses;
    for (const FlatGraph::Edge& edge : flat_.edges()) {
      if (!edge.is_control() && is_weight(edge.from) && !is_weight(edge.to))
        uses.emplace_back(weights_.of_op[edge.from], found_.of_op[edge.to]);
    }
    std::ranges::sort(uses);
    std::vector<WeightId> last_counted(found_.all.size(), kNoWeight);
    for (const auto& [id, user] : uses) {
      if (!weights_.all[id].is_parameter()) continue;
      const int64_t count = std::max<int64_t>(weights_.all[id].type.shape.element_count(), 0);
      for (LayerId layer = user; layer != kNoLayer && std::exchange(last_counted[layer], id) != id;
           layer = found_.all[layer].parent) {
        int64_t& total = found_.all[layer].parameters;
        if (__builtin_add_overflow(total, count, &total)) total = std::numeric_limits<int64_t>::max();
      }
    }
  }

  /// A layer's output is the last of its values that the rest of the forward pass uses.
  void find_outputs() {
    for (const FlatGraph::Edge& edge : flat_.edges()) {
      if (found_.of_op[edge.from] == found_.of_op[edge.to] || edge.is_control() || is_weight(edge.from) ||
          roles_[edge.to] >= Role::kGradients) {
        continue;
      }
      // Of two layers, the later one cannot hold the other.
      for (LayerId from = found_.of_op[edge.from], to = found_.of_op[edge.to]; from != to;) {
        if (to > from) {
          to = found_.all[to].parent;
          continue;
        }
        Layer& layer = found_.all[from];
        if (edge.from > layer.output) std::tie(layer.output, layer.output_port) = std::pair(edge.from, edge.port);
        from = layer.parent;
      }
    }
    // Nothing uses the last layer of a plain graph.
    for (auto layer = found_.all.rbegin(); layer != found_.all.rend(); ++layer) {
      const auto last = std::find_if(layer->ops.rbegin(), layer->ops.rend(), [&](OpId op) {
        return flat_.instance_index(op) == layer->instance && !is_weight(op) && !flat_.traits(op).is_barrier;
      });
      if (layer->output == kNoOp && last != layer->ops.rend()) layer->output = *last;
      if (layer->parent != kNoLayer && found_.all[layer->parent].output == kNoOp)
        found_.all[layer->parent].output = layer->output;
    }
  }

  const FlatGraph& flat_;
  const std::vector<Role>& roles_;
  const FoundWeights& weights_;
  std::unordered_map<std::string_view, const LayerNote*> notes_by_scope_;
  std::unordered_map<std::string_view, const LayerNote*> notes_by_name_;
  std::vector<Scope> scopes_{1};
  std::vector<int32_t> scope_of_op_;
  std::vector<WeightId> main_weights_;  ///< Per layer.
  FoundLayers found_;
};

}  // namespace

FoundLayers find_layers(const FlatGraph& flat, const std::vector<Role>& roles, const FoundWeights& weights,
                        const ModelNotes* notes) {
  return LayerFinder(flat, roles, weights, notes).run();
}

}  // namespace tracescope::inline engine
