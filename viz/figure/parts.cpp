#include "viz/figure/parts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <limits>
#include <map>
#include <set>
#include <unordered_map>

#include "formats/facts/layer_graph.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/graph/topological_order.h"
#include "formats/system/text.h"
#include "viz/figure/masks.h"
#include "viz/figure/untangle.h"
#include "viz/scene/box_content.h"

namespace tracescope::inline viz {

namespace {

int64_t size_of_weights(const ModelFacts& facts, const std::set<WeightId>& weights) {
  int64_t total = 0;
  for (const WeightId id : weights) {
    const int64_t count = std::max<int64_t>(facts.weights()[id].type.shape.element_count(), 0);
    total += std::min(count, std::numeric_limits<int64_t>::max() - total);
  }
  return total;
}

void take_class(OpClass op_class, Part& part) {
  part.kind = kind_of(op_class);
  part.is_small_step = op_class == OpClass::kDropout;
}

/// "Embedding" or "Attention", for the classes whose ops do not give them away. Otherwise it is empty.
std::string composite_type(OpClass op_class) {
  switch (op_class) {
    case OpClass::kRecurrent:
    case OpClass::kAttention:
    case OpClass::kSeparableConv:
    case OpClass::kConvTranspose:
    case OpClass::kEmbedding:
    case OpClass::kNormalization:
    case OpClass::kResize: return std::string(class_name(op_class));
    default: return "";
  }
}

class PartFinder {
 public:
  PartFinder(const Subject& subject, Grain grain)
      : subject_(subject),
        facts_(subject.facts()),
        flat_(facts_.flat()),
        graph_(facts_.layer_graph()),
        grain_(grain),
        part_of_(flat_.size(), kNoPart) {}

  std::optional<Diagram> run(size_t most_parts) {
    find_what_holds_all();
    for (const OpId op : subject_.ops()) {
      part_of_[op] = part_for(op);
      if (members_.size() > most_parts) return std::nullopt;
    }
    untangle();
    diagram_.parts.resize(members_.size());
    connect();
    if (diagram_.parts.size() > 2 * most_parts) return std::nullopt;
    for (PartId id = 0; id < std::ssize(members_); ++id) describe(members_[id], diagram_.parts[id]);
    const std::vector<bool> is_mask = bypass_masks(diagram_.parts, mask_uses());
    std::vector<PartId> order = order_of_parts();
    std::erase_if(order, [&](PartId id) { return is_mask[id]; });
    add_idle_inputs(order);
    write_caption(order);
    keep_parts(diagram_.parts, order);
    return std::move(diagram_);
  }

 private:
  /// What a part is made of. It is a node of the layer graph, a model, a scope, or else one op with its bodies.
  struct Members {
    const LayerNode* node = nullptr;
    LayerId layer = kNoLayer;  ///< The node's, or the model.
    std::string scope{};
    OpId op = kNoOp;
    std::vector<OpId> ops{};
    Outlet output{};
    bool has_weights = false;
    bool is_class_guessed = false;
  };

  /// From the outermost model inwards.
  std::vector<LayerId> layers_around(LayerId layer) const {
    std::vector<LayerId> chain;
    for (; layer != kNoLayer; layer = facts_.layers()[layer].parent) chain.push_back(layer);
    std::ranges::reverse(chain);
    return chain;
  }

  void find_what_holds_all() {
    std::optional<std::vector<LayerId>> common;
    std::optional<std::string> prefix;
    has_layers_.resize(flat_.instances().size());
    LayerId previous = kNoLayer;
    for (const OpId op : subject_.ops()) {
      if (grain_.unit == Grain::Unit::kScope) {
        const std::string path = flat_.path(op);
        if (!prefix) prefix = path;
        prefix->erase(std::ranges::mismatch(*prefix, path).in1, prefix->end());
      }
      const LayerId layer = facts_.layer_of(op);
      if (layer == kNoLayer || std::exchange(previous, layer) == layer) continue;
      const std::vector<LayerId> chain = layers_around(layer);
      if (!common) common = chain;
      common->erase(std::ranges::mismatch(*common, chain).in1, common->end());
      if (facts_.layers()[layer].is_model || grain_.unit != Grain::Unit::kLayer) continue;
      for (int32_t body = facts_.layers()[layer].instance; body > 0 && !has_layers_[body];
           body = flat_.instance_index(flat_.instances()[body].caller)) {
        has_layers_[body] = true;
      }
    }
    holders_ = common.value_or(std::vector<LayerId>());
    scope_start_ = prefix ? prefix->rfind('/') + 1 : 0;
  }

  template <typename Map, typename Key>
  PartId part_in(Map& parts, const Key& key, Members members) {
    const auto [entry, is_new] = parts.try_emplace(key, static_cast<PartId>(members_.size()));
    if (is_new) members_.push_back(std::move(members));
    return entry->second;
  }

  /// Whether the op merges what a plain layer has worked out with a value from outside. It is then a box of its own.
  bool is_residual_sum(OpId op, const LayerNode& node) const {
    const auto feeders = subject_.feeders(op);
    const PartKind kind = kind_of(node.meaning.op_class);
    if (node.layer == kNoLayer || flat_.traits(op).op_class != OpClass::kArithmetic || feeders.size() != 2 ||
        facts_.layers()[node.layer].note != nullptr || (kind != PartKind::kConvolution && kind != PartKind::kDense)) {
      return false;
    }
    const auto is_inside = [&](OpId feeder) { return graph_.node_of_op[feeder] == graph_.node_of_op[op]; };
    const Shape shape = flat_.output_type(op, 0).shape;
    const auto is_like_result = [&](OpId feeder) {
      const TensorType type = flat_.output_type(feeder, 0);
      return type.shape == shape && type.dtype != DType::kBool;
    };
    return std::ranges::count_if(feeders, is_inside) == 1 && std::ranges::all_of(feeders, is_like_result);
  }

  PartId part_for(OpId op) {
    if (grain_.unit == Grain::Unit::kLayer && facts_.layer_of(op) != kNoLayer) {
      const std::vector<LayerId> chain = layers_around(facts_.layer_of(op));
      const size_t closed = holders_.size() + grain_.depth - 1;
      if (closed < chain.size() && facts_.layers()[chain[closed]].is_model)
        return part_in(by_model_, chain[closed], {.layer = chain[closed]});
    }
    const LayerNode* node = graph_.node_of_op[op] != kNoLayerNode ? &graph_.nodes[graph_.node_of_op[op]] : nullptr;
    if (grain_.unit == Grain::Unit::kLayer && node != nullptr && is_residual_sum(op, *node))
      return part_in(by_op_, op, {.op = op});
    if (grain_.unit == Grain::Unit::kLayer && node != nullptr && node->layer != kNoLayer)
      return part_in(by_node_, node, {node, node->layer});
    if (grain_.unit == Grain::Unit::kScope) {
      const std::string path = flat_.path(op);
      size_t end = scope_start_;
      for (int depth = 0; depth < grain_.depth && path.find('/', end) != std::string::npos; ++depth)
        end = path.find('/', end) + 1;
      const std::string scope = end > scope_start_ ? path.substr(scope_start_, end - scope_start_ - 1) : "";
      if (!scope.empty()) return part_in(by_scope_, scope, {.scope = scope});
    }
    // A branch or loop is one box, unless there are layers in it.
    OpId outermost = op;
    for (OpId inner = op; flat_.instance(inner).caller != kNoOp; inner = flat_.instance(inner).caller) {
      const OpId caller = flat_.instance(inner).caller;
      if (subject_.has(caller) && !has_layers_[flat_.instance_index(inner)]) outermost = caller;
    }
    if (outermost == op && node != nullptr && node->layer == kNoLayer && facts_.is_model() &&
        subject_.has(node->ops[0]))
      return part_in(by_node_, node, {.node = node, .op = node->ops[0]});
    return part_in(by_op_, outermost, {.op = outermost});
  }

  /// Gives the parts their ops, such that they form no cycle that the ops lack.
  void untangle() {
    std::vector<bool> is_loose;
    is_loose.reserve(members_.size());
    for (const Members& members : members_) {
      is_loose.push_back(members.op != kNoOp && flat_.bodies(members.op).empty() &&
                         !multiplies(flat_.traits(members.op).op_class));
    }
    absorb_detours(subject_, is_loose, part_of_);
    for (const PartId whole : split_cycles(subject_, static_cast<PartId>(members_.size()), part_of_)) {
      // What is known of the whole layer does not hold for a piece of it.
      members_[whole].node = nullptr;
      members_.push_back(members_[whole]);
    }
    std::vector<Members> kept;
    std::vector<PartId> numbers(members_.size(), kNoPart);
    for (const OpId op : subject_.ops()) {
      PartId& number = numbers[part_of_[op]];
      if (number == kNoPart) {
        number = static_cast<PartId>(kept.size());
        kept.push_back(std::move(members_[part_of_[op]]));
      }
      part_of_[op] = number;
      kept[number].ops.push_back(op);
    }
    members_ = std::move(kept);
  }

  std::vector<MaskUse> mask_uses() const {
    std::vector<MaskUse> uses(diagram_.parts.size(), MaskUse::kNone);
    if (!facts_.is_model() || subject_.has_scope()) return uses;
    for (const auto& [outlet, id] : inputs_) {
      const DType dtype = flat_.output_type(outlet.op, outlet.port).dtype;
      if (dtype == DType::kBool || dtype == DType::kInt32 || dtype == DType::kInt64) uses[id] = MaskUse::kSource;
    }
    for (PartId id = 0; id < std::ssize(members_); ++id) {
      const Members& members = members_[id];
      const auto has_class = [&](auto test) {
        return std::ranges::any_of(members.ops, [&](OpId op) { return test(flat_.traits(op).op_class); });
      };
      const bool is_authors = members.layer != kNoLayer && facts_.layers()[members.layer].note != nullptr;
      const bool works =
          has_class([](OpClass found) { return found < OpClass::kReduction || found == OpClass::kLookup; });
      const bool tests = flat_.output_type(members.output.op, members.output.port).dtype == DType::kBool;
      if (!members.has_weights && !is_authors && !works) uses[id] = tests ? MaskUse::kTest : MaskUse::kStep;
      if (!works && has_class([](OpClass found) { return found == OpClass::kConcat; })) uses[id] = MaskUse::kJoin;
    }
    return uses;
  }

  /// Adds the declared inputs that `order` lacks.
  void add_idle_inputs(std::vector<PartId>& order) {
    const std::set<PartId> drawn(order.begin(), order.end());
    std::vector<PartId> idle;
    for (const OpId op : subject_.declared_inputs()) {
      if (const PartId id = input_for({op, 0}); !drawn.contains(id)) idle.push_back(id);
    }
    order.insert(order.begin(), idle.begin(), idle.end());
    has_idle_inputs_ = !idle.empty();
  }

  PartId input_for(Outlet outlet) {
    const auto [entry, is_new] = inputs_.try_emplace(outlet);
    if (is_new) entry->second = add_terminal(subject_.input_name(outlet), flat_.output_type(outlet.op, outlet.port));
    return entry->second;
  }

  PartId add_terminal(const std::string& name, const TensorType& type) {
    const std::string dtype(type.dtype == DType::kInvalid ? "" : dtype_name(type.dtype));
    diagram_.parts.push_back({PartKind::kTerminal, name, dtype, "", type.shape.to_label()});
    return static_cast<PartId>(diagram_.parts.size()) - 1;
  }

  void note_output(Outlet outlet) {
    Outlet& output = members_[part_of_[outlet.op]].output;
    if (outlet.op > output.op) output = outlet;
  }

  void connect() {
    for (const OpId op : subject_.ops()) {
      for (const FlatGraph::Edge& edge : flat_.inputs(op)) {
        const Outlet outlet = subject_.source_of(edge);
        if (outlet.op == kNoOp || part_of_[outlet.op] == part_of_[op]) continue;
        PartId source = part_of_[outlet.op];
        if (source == kNoPart) {
          // A loop that is differentiated also takes the lists in which it keeps values for its gradient.
          if (facts_.role(outlet.op) == Role::kGradients && facts_.role(op) == Role::kModel &&
              flat_.output_type(outlet.op, outlet.port).dtype == DType::kVariant) {
            continue;
          }
          source = input_for(outlet);
        } else {
          note_output(outlet);
        }
        diagram_.parts[part_of_[op]].sources.push_back(source);
      }
    }
    std::set<std::pair<PartId, std::string>> named;
    for (const Subject::Terminal& output : subject_.outputs()) {
      // An output may be an input as it is, or be made without any data.
      const Outlet outlet = output.outlet;
      const bool has_source = outlet.op != kNoOp;
      const PartId source = !has_source ? kNoPart : (subject_.has(outlet.op) ? part_of_[outlet.op] : input_for(outlet));
      if (!named.emplace(source, output.name).second) continue;
      if (has_source && subject_.has(outlet.op)) note_output(outlet);
      TensorType type =
          has_source ? flat_.output_type(outlet.op, outlet.port) : TensorType{output.dtype, Shape::unknown()};
      if (output.dtype != DType::kInvalid) type.dtype = output.dtype;
      outputs_.push_back(add_terminal(output.name, type));
      if (output.is_for_metrics) for_metrics_.insert(outputs_.back());
      if (has_source) diagram_.parts.back().sources = {source};
    }
  }

  /// Those of its node, or else those that the ops use, directly or after some arithmetic without the data.
  std::set<WeightId> weights_of(const Members& members) const {
    std::set<WeightId> weights;
    if (members.node != nullptr && !members.node->weights.empty()) {
      for (const LayerWeight& weight : members.node->weights) weights.insert(weight.weight);
      return weights;
    }
    std::set<OpId> seen;
    for (std::vector<OpId> pending = members.ops; !pending.empty();) {
      const OpId op = pending.back();
      pending.pop_back();
      for (const FlatGraph::Edge& edge : flat_.inputs(op)) {
        constexpr size_t kMostSideOps = 64;
        if (edge.is_control() || subject_.source_of(edge).op != kNoOp) continue;
        if (const WeightId id = facts_.weight_of(edge.from); id != kNoWeight) {
          if (facts_.weights()[id].is_parameter()) weights.insert(id);
        } else if (seen.size() < kMostSideOps * members.ops.size() &&
                   flat_.traits(edge.from).op_class != OpClass::kShape && seen.insert(edge.from).second) {
          pending.push_back(edge.from);
        }
      }
    }
    return weights;
  }

  /// The kinds of op that it has, with the one that does most of the work first.
  void describe_by_ops(const Members& members, Part& part) const {
    std::set<std::pair<PartKind, std::string_view>> types;
    for (const OpId op : members.ops) types.emplace(kind_of(flat_.traits(op).op_class), flat_.node(op).op);
    // Rearranging is not worth a word beside real work.
    if (types.begin()->first < PartKind::kArithmetic)
      std::erase_if(types, [](const auto& entry) { return entry.first == PartKind::kShape; });
    std::vector<std::string> named;
    for (const auto& [kind, type] : types) {
      part.makeup += type;
      if (named.empty() || kind < PartKind::kArithmetic || types.size() <= 2) named.push_back(printable(type));
    }
    constexpr size_t kMostTypes = 2;
    const bool has_more = std::min(named.size(), kMostTypes) < types.size();
    named.resize(std::min(named.size(), kMostTypes));
    const bool loops = std::ranges::any_of(types, [&](const auto& entry) {
      const ControlKind control = op_traits(entry.second, flat_.module().dialect()).control;
      return control == ControlKind::kWhile || control == ControlKind::kNextIteration;
    });
    part.kind = loops && types.begin()->first == PartKind::kDense ? PartKind::kSequence : types.begin()->first;
    part.type = fmt::format("{}{}{}", loops ? "Loop of " : "", fmt::join(named, ", "), has_more ? ", …" : "");
  }

  void describe_as_layer(Members& members, Part& part) const {
    const Layer& layer = facts_.layers()[members.layer];
    const LayerNode* node = members.node;
    const std::string type = node != nullptr ? node->type : facts_.describe(members.layer).type;
    const std::vector<LayerId> chain = layers_around(members.layer);
    for (size_t depth = std::min(holders_.size(), chain.size() - 1); depth < chain.size(); ++depth)
      part.name += (part.name.empty() ? "" : "/") + printable(facts_.layers()[chain[depth]].name);
    constexpr size_t kLongestPath = 40;
    if (part.name.size() > kLongestPath && layer.name.starts_with(facts_.layers()[chain[0]].name))
      part.name = printable(layer.name);
    describe_by_ops(members, part);
    if (!type.empty()) part.type = type;
    if (node != nullptr) {
      const OpClass op_class = node->meaning.op_class;
      const std::string composite = members.ops.size() > 1 ? composite_type(op_class) : "";
      const auto is_of_class = [&](OpId op) { return flat_.traits(op).op_class == op_class; };
      const auto is_product = [&](OpId op) { return multiplies(flat_.traits(op).op_class); };
      const auto main = std::ranges::find_if(members.ops, is_product);
      // The settings tell of the activation, and a bias goes without saying.
      const bool has_one_product = multiplies(op_class) && std::ranges::count_if(members.ops, is_product) == 1 &&
                                   (composite.empty() || is_of_class(*main)) && node->meaning.units > 0 &&
                                   std::ranges::none_of(members.ops, [&](OpId op) {
                                     const PartKind kind = kind_of(flat_.traits(op).op_class);
                                     return kind == PartKind::kPooling || kind == PartKind::kNormalization ||
                                            (kind == PartKind::kActivation && node->meaning.activation.empty());
                                   });
      if (type.empty() && has_one_product) {
        part.type = printable(flat_.node(*main).op);
      } else if (type.empty() && !composite.empty()) {
        part.type = composite;
      }
      if (!type.empty()) part.makeup.clear();
      // A block of convolutions is no activation, though it may end in one.
      const bool hides_work = part.kind <= PartKind::kSequence && !multiplies(op_class) && composite.empty();
      if (op_class != OpClass::kOther && !hides_work) take_class(op_class, part);
      part.settings = node->settings;
      members.is_class_guessed = type.empty() ? !composite.empty() && !has_one_product
                                              : layer.note == nullptr && node->basis != Basis::kRecorded;
    }
    if (layer.same_as != kNoLayer && layer.parameters > 0)
      part.settings += part.settings.empty() ? "shared" : ", shared";
    if (layer.output != kNoOp && flat_.output_type(layer.output, layer.output_port).shape.has_rank() &&
        std::ranges::binary_search(members.ops, subject_.source_of({layer.output, layer.output_port, kNoOp}).op)) {
      members.output = {layer.output, layer.output_port};
    }
  }

  void describe(Members& members, Part& part) {
    const std::set<WeightId> weights = weights_of(members);
    members.has_weights = !weights.empty();
    all_weights_.insert(weights.begin(), weights.end());
    if (members.layer != kNoLayer) {
      describe_as_layer(members, part);
    } else if (members.op == kNoOp) {
      part.name = printable(members.scope);
      describe_by_ops(members, part);
    } else {
      const Node& node = flat_.node(members.op);
      const std::string_view name = members.node != nullptr ? flat_.node(members.node->output).name : node.name;
      part.name = printable(grain_.unit == Grain::Unit::kOp && !subject_.has_scope() ? name : leaf_part(name));
      part.type = printable(node.op);
      take_class(members.node != nullptr ? members.node->meaning.op_class : facts_.meaning(members.op).op_class, part);
      if (members.node != nullptr) part.settings = members.node->settings;
      if (weights.size() == 1 && part.settings.empty() && part.kind != PartKind::kActivation)
        part.settings = "weight " + facts_.weights()[*weights.begin()].type.shape.to_label();
      // Such as the adding of a bias.
      part.is_small_step |= part.kind == PartKind::kArithmetic && weights.size() == 1;
    }
    // ONNX has one op for both kinds of convolution.
    const auto is_named_as_plain = [&](OpId op) {
      return flat_.traits(op).op_class == OpClass::kConv && flat_.node(op).op == part.type;
    };
    const auto is_depthwise = [&](OpId op) {
      return !is_named_as_plain(op) || facts_.meaning(op).op_class == OpClass::kDepthwiseConv;
    };
    if (flat_.module().dialect() != Dialect::kKeras && std::ranges::any_of(members.ops, is_named_as_plain) &&
        std::ranges::all_of(members.ops, is_depthwise)) {
      part.type = class_name(OpClass::kDepthwiseConv);
    }
    if (members.output.op == kNoOp)
      members.output = {members.op != kNoOp && members.node == nullptr ? members.op : members.ops.back(), 0};
    part.shape = flat_.output_type(members.output.op, members.output.port).shape.to_label();
    if (!part.makeup.empty()) part.hidden_size = size_of_weights(facts_, weights);
  }

  /// The figure has these parts, and all that leads to them.
  std::vector<PartId> ends() const {
    const std::vector<Part>& parts = diagram_.parts;
    if (!facts_.output_keys().empty() && !subject_.has_scope() && !outputs_.empty()) return outputs_;
    // A training step also has ops that prepare labels, masks and metrics.
    const bool is_pruned = facts_.is_training() && !subject_.has_scope() && !all_weights_.empty();
    const auto users = users_of(parts);
    std::vector<bool> follows_weight(parts.size());
    for (const PartId id : topological_order(
             static_cast<PartId>(parts.size()), [&](PartId user) { return std::span(parts[user].sources); },
             std::identity())) {
      follows_weight[id] =
          (id < std::ssize(members_) && members_[id].has_weights) ||
          std::ranges::any_of(parts[id].sources, [&](PartId source) { return follows_weight[source]; });
    }
    const auto is_of_model = [&](PartId id) {
      if (id >= std::ssize(members_)) return !for_metrics_.contains(id);
      return members_[id].has_weights || members_[id].layer != kNoLayer || parts[id].kind == PartKind::kActivation;
    };
    std::vector<PartId> found;
    // The others follow, for the sake of a cycle that nothing leaves.
    for (const bool is_last : {true, false}) {
      for (PartId id = 0; id < std::ssize(parts); ++id) {
        if (users[id].empty() == is_last && (!is_pruned || (follows_weight[id] && is_of_model(id))))
          found.push_back(id);
      }
    }
    return found;
  }

  std::vector<PartId> order_of_parts() const {
    const std::vector<Part>& parts = diagram_.parts;
    const auto walk = [&](const std::vector<PartId>& starts) {
      return topological_order(
          static_cast<PartId>(parts.size()), starts, [&](PartId id) { return std::span(parts[id].sources); },
          std::identity());
    };
    const std::vector<PartId> last = ends();
    const std::vector<PartId> order = walk(last);
    // What many parts use, such as a mask, must not land inside the first block that does.
    constexpr size_t kUsersOfHub = 3;
    std::vector<std::set<PartId>> users(parts.size());
    for (const PartId id : order) {
      for (const PartId source : parts[id].sources) users[source].insert(id);
    }
    std::vector<PartId> starts = order;
    std::erase_if(starts, [&](PartId id) { return users[id].size() < kUsersOfHub; });
    starts.insert(starts.end(), last.begin(), last.end());
    return walk(starts);
  }

  void write_caption(const std::vector<PartId>& order) {
    const auto is_model = [&](LayerId id) { return facts_.layers()[id].is_model; };
    const auto named = std::ranges::find_if(holders_.rbegin(), holders_.rend(), is_model);
    if (named != holders_.rend() && !subject_.has_scope()) diagram_.heading = printable(facts_.layers()[*named].name);
    const bool lacks_kernel =
        std::ranges::any_of(subject_.ops(), [&](OpId op) { return has_uncounted_kernel(facts_, op); });
    if (const int64_t size = size_of_weights(facts_, all_weights_); size > 0 && !lacks_kernel)
      diagram_.notes.push_back(counted(size, "parameter") + ".");
    if (facts_.is_training() && !subject_.has_scope()) diagram_.notes.emplace_back("The model of a training step.");
    if (subject_.replica_count() > 1)
      diagram_.notes.push_back(fmt::format("One of {} replicas.", subject_.replica_count()));
    if (grain_.depth != Grain::kAnyDepth) diagram_.notes.emplace_back("A box is a whole scope.");
    if (has_idle_inputs_) diagram_.notes.emplace_back("An input without a line gives no data to what is drawn.");
    const auto is_guessed = [&](PartId id) { return id < std::ssize(members_) && members_[id].is_class_guessed; };
    if (std::ranges::any_of(order, is_guessed)) diagram_.notes.emplace_back("Classes are inferred from the ops.");
  }

  const Subject& subject_;
  const ModelFacts& facts_;
  const FlatGraph& flat_;
  const LayerGraph& graph_;
  Grain grain_;
  std::vector<LayerId> holders_;  ///< The models around every layer of the subject.
  size_t scope_start_ = 0;        ///< Where the ops' paths begin to differ.
  std::vector<bool> has_layers_;  ///< Per instance.
  std::unordered_map<LayerId, PartId> by_model_;
  std::unordered_map<const LayerNode*, PartId> by_node_;
  std::unordered_map<std::string, PartId> by_scope_;
  std::unordered_map<OpId, PartId> by_op_;
  std::vector<PartId> part_of_;
  std::vector<Members> members_;  ///< Per part. The terminals come after these.
  std::map<Outlet, PartId> inputs_;
  bool has_idle_inputs_ = false;
  std::vector<PartId> outputs_;
  std::set<PartId> for_metrics_;
  std::set<WeightId> all_weights_;
  Diagram diagram_;
};

}  // namespace

std::optional<Diagram> find_parts(const Subject& subject, Grain grain, size_t most_parts) {
  return PartFinder(subject, grain).run(most_parts);
}

}  // namespace tracescope::inline viz
