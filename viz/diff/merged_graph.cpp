#include "viz/diff/merged_graph.h"

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "formats/graph/graph_writer.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline viz {
namespace {

/// Like FlatGraph::path, without the caller's name that TensorFlow repeats on each op of a branch or loop body.
std::vector<std::string> short_paths(const DiffSide& side) {
  const FlatGraph& flat = side.flat();
  std::vector<std::string> paths(flat.size());
  for (const OpId op : side.ops()) {
    const FlatGraph::Instance& instance = flat.instance(op);
    std::string_view name = flat.node(op).name;
    if (instance.caller != kNoOp && !paths[instance.caller].empty()) paths[op] = paths[instance.caller] + "/";
    if (!instance.role.empty()) {
      const std::string repeated = std::string(flat.node(instance.caller).name) + "/";
      if (name.starts_with(repeated)) name.remove_prefix(repeated.size());
      paths[op] += instance.role + "/";
    }
    paths[op] += name;
  }
  return paths;
}

std::string_view scope_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "" : path.substr(0, slash);
}

/// Gives a removed op the name that puts it beside its old neighbours, whatever their scope is called now.
class RemovedNames {
 public:
  RemovedNames(const GraphDiff& diff, const std::array<std::vector<std::string>, 2>& paths) {
    for (const OpId op : diff.side(kAfter).ops()) {
      for (std::string_view path = paths[kAfter][op]; !path.empty() && taken_.insert(path).second;)
        path = scope_of(path);
      const OpId partner = diff.pairing().partners[kAfter][op];
      if (partner == kNoOp) continue;
      std::string_view later = scope_of(paths[kAfter][op]);
      for (std::string_view earlier = scope_of(paths[kBefore][partner]);
           !earlier.empty() && !later.empty() && renamed_.emplace(earlier, later).second; earlier = scope_of(earlier)) {
        later = scope_of(later);
      }
    }
  }

  std::string name_for(std::string_view path) const {
    std::string_view scope = scope_of(path);
    while (!scope.empty() && !renamed_.contains(scope)) scope = scope_of(scope);
    const size_t end_of_first = std::min(path.find('/', scope.size() + 1), path.size());
    std::string name(scope.empty() ? scope : renamed_.at(scope));
    name += path.substr(scope.size(), end_of_first - scope.size());
    if (taken_.contains(name)) name += " (removed)";
    return name.append(path.substr(end_of_first));
  }

 private:
  std::unordered_map<std::string_view, std::string_view> renamed_;
  std::unordered_set<std::string_view> taken_;
};

void append_attr(std::string& node, std::string_view name, std::string_view encoded_value) {
  std::string entry;
  append_bytes_field(entry, fields::kMapKey, name);
  append_bytes_field(entry, fields::kMapValue, encoded_value);
  append_bytes_field(node, fields::kNodeAttr, entry);
}

std::string one_field(uint32_t number, std::string_view content) {
  std::string message;
  append_bytes_field(message, number, content);
  return message;
}

class Merger {
 public:
  explicit Merger(const GraphDiff& diff)
      : diff_(diff), paths_{short_paths(diff.side(kBefore)), short_paths(diff.side(kAfter))}, names_(paths_) {
    if (diff.count(Change::kRemoved) > 0) {
      const RemovedNames removed(diff, paths_);
      for (const OpChange& change : diff.changes()) {
        if (change.change != Change::kRemoved) continue;
        const OpId op = change.ops[kBefore];
        names_[kBefore][op] = removed.name_for(change.layer ? change.layer->names[kBefore] : paths_[kBefore][op]);
      }
    }
    std::unordered_set<std::string_view> used;
    for (const size_t side : {kAfter, kBefore}) {
      for (const OpId op : diff.side(side).ops()) {
        if (side == kBefore && partner(kBefore, op) != kNoOp) continue;
        std::string& name = names_[side][op];
        // A path can repeat a name of the top-level graph, and what looks like a port or a control mark must not.
        std::ranges::replace(name, ':', ';');
        if (name.starts_with('^')) name[0] = '_';
        while (used.contains(name)) name += " (" + std::to_string(used.size()) + ")";
        used.insert(name);
      }
    }
    for (const OpChange& change : diff.changes()) {
      if (change.change == Change::kChanged && !change.layer) note_removed_edges(change, used);
    }
  }

  /// One node for each edge that was rewired.
  std::vector<std::string> encode_removed_edges() const {
    std::vector<std::string> nodes;
    for (const auto& [consumer, edge] : removed_edges_) {
      std::string& node = nodes.emplace_back(one_field(fields::kNodeName, edge.name));
      append_bytes_field(node, fields::kNodeOp, kRemovedEdgeOp);
      append_input(node, kBefore, edge.input);
      append_attr(node, kChangeAttr, one_field(fields::kAttrString, change_name(Change::kRemoved)));
    }
    return nodes;
  }

  std::string encode(size_t side, OpId op, const OpChange* change) const {
    const Node& stored = diff_.side(side).flat().node(op);
    std::string node = one_field(fields::kNodeName, names_[side][op]);
    if (side == kBefore && change->layer) {
      // The earlier model's op may be of another dialect, so only its layer's name and type are shown.
      append_bytes_field(node, fields::kNodeOp, change->layer->type);
      if (change->layer->later_source != kNoOp) append_input(node, kAfter, {change->layer->later_source});
      append_attr(node, kChangeAttr, one_field(fields::kAttrString, change_name(Change::kRemoved)));
      return node;
    }
    if (stored.encoded.empty()) append_bytes_field(node, fields::kNodeOp, stored.op);
    for (const bool of_control : {false, true}) append_inputs(node, side, op, of_control);
    const std::string stripped = stored.encoded.size() > kLargestKeptConstant ? strip_node(stored.encoded) : "";
    for (WireReader reader(stripped.empty() ? stored.encoded : stripped); const auto field = reader.next();) {
      const bool is_mark = field->holds_bytes(fields::kNodeAttr) && fields::MapEntry(field->bytes).key == kChangeAttr;
      if (field->number != fields::kNodeName && field->number != fields::kNodeInput && !is_mark) node += field->whole;
    }
    const OpId earlier = side == kAfter ? partner(kAfter, op) : kNoOp;
    if (earlier != kNoOp && paths_[kBefore][earlier] != paths_[kAfter][op])
      append_attr(node, kEarlierNameAttr, one_field(fields::kAttrString, paths_[kBefore][earlier]));
    if (change == nullptr) return node;
    append_attr(node, kChangeAttr, one_field(fields::kAttrString, change_name(change->change)));
    std::string lines;
    for (const Difference& difference : change->differences)
      append_bytes_field(lines, fields::kAttrString, difference.to_string());
    if (!lines.empty()) append_attr(node, kDifferencesAttr, one_field(fields::kAttrList, lines));
    return node;
  }

 private:
  struct RemovedEdge {
    std::string name;
    DiffSide::Link input;  ///< In the earlier graph.
  };

  OpId partner(size_t side, OpId op) const { return diff_.pairing().partners[side][op]; }

  void note_removed_edges(const OpChange& change, const std::unordered_set<std::string_view>& used_names) {
    // One input more in a long list shifts all that follow.
    constexpr size_t kMostInputs = 16;
    const auto earlier = diff_.side(kBefore).data_inputs(change.ops[kBefore]);
    const auto later = diff_.side(kAfter).data_inputs(change.ops[kAfter]);
    const bool heeds_places = earlier.size() == later.size() && later.size() <= kMostInputs;
    std::set<std::pair<OpId, int32_t>> sources;
    for (const DiffSide::Link& input : later) sources.emplace(input.op, input.port);
    for (const DiffSide::Link& input : earlier) {
      const OpId source = partner(kBefore, input.op);
      if (source == kNoOp) continue;
      const bool is_kept = heeds_places ? later[input.slot].op == source && later[input.slot].port == input.port
                                        : sources.contains({source, input.port});
      if (is_kept || (heeds_places && is_inserted_after(source, later[input.slot].op))) continue;
      std::string name = names_[kAfter][change.ops[kAfter]] + " (earlier input " + std::to_string(input.slot) + ")";
      if (!used_names.contains(name)) removed_edges_.emplace(change.ops[kAfter], RemovedEdge{std::move(name), input});
    }
  }

  /// Whether `op` is the last of a few added ops that were put into an edge from `source`, which needs no other mark.
  bool is_inserted_after(OpId source, OpId op) const {
    constexpr size_t kMostVisited = 64;
    std::vector<OpId> found = {op};
    for (size_t next = 0; next < std::min(found.size(), kMostVisited); ++next) {
      if (partner(kAfter, found[next]) != kNoOp) continue;
      const auto inputs = diff_.side(kAfter).data_inputs(found[next]);
      for (const DiffSide::Link& input : inputs.first(std::min(inputs.size(), kMostVisited))) {
        if (input.op == source) return true;
        found.push_back(input.op);
      }
    }
    return false;
  }

  void append_input(std::string& node, size_t side, const DiffSide::Link& input) const {
    const OpId survivor = side == kBefore ? partner(kBefore, input.op) : input.op;
    const std::string& name = survivor != kNoOp ? names_[kAfter][survivor] : names_[kBefore][input.op];
    append_bytes_field(
        node, fields::kNodeInput,
        input.is_control() ? "^" + name : (input.port > 0 ? name + ":" + std::to_string(input.port) : name));
  }

  /// An op that stays also keeps the inputs that it had from removed ones, which would otherwise lead nowhere.
  void append_inputs(std::string& node, size_t side, OpId op, bool of_control) const {
    for (const DiffSide::Link& input : diff_.side(side).inputs(op)) {
      if (input.is_control() == of_control) append_input(node, side, input);
    }
    if (side == kBefore || partner(kAfter, op) == kNoOp) return;
    for (const DiffSide::Link& input : diff_.side(kBefore).inputs(partner(kAfter, op))) {
      if (input.is_control() == of_control && partner(kBefore, input.op) == kNoOp) append_input(node, kBefore, input);
    }
    if (of_control) return;
    for (auto [edge, end] = removed_edges_.equal_range(op); edge != end; ++edge)
      append_bytes_field(node, fields::kNodeInput, edge->second.name);
  }

  const GraphDiff& diff_;
  std::array<std::vector<std::string>, 2> paths_;
  std::array<std::vector<std::string>, 2> names_;
  std::multimap<OpId, RemovedEdge> removed_edges_;  ///< By their consumer in the later graph.
};

}  // namespace

MergedGraph::MergedGraph(const GraphDiff& diff) : changed_nodes(diff.changes().size()) {
  const Merger merger(diff);
  std::string nodes;
  for (const size_t side : {kAfter, kBefore}) {
    const DiffSide& graph = diff.side(side);
    std::vector<const OpChange*> changes(graph.flat().size());
    for (const OpChange& change : diff.changes()) {
      if (change.side() == side) changes[change.ops[side]] = &change;
    }
    for (const OpId op : graph.ops()) {
      // A call's scope stands for the call.
      const bool is_only_scope =
          graph.flat().is_plain_call(op) && graph.inputs(op).empty() && graph.consumers(op).empty();
      if (changes[op] == nullptr && (side == kBefore || is_only_scope)) continue;
      if (changes[op] != nullptr)
        changed_nodes[changes[op] - diff.changes().data()] = static_cast<NodeId>(later_ops.size());
      later_ops.push_back(side == kAfter ? op : kNoOp);
      append_bytes_field(nodes, fields::kGraphNode, merger.encode(side, op, changes[op]));
    }
  }
  for (const std::string& node : merger.encode_removed_edges()) {
    later_ops.push_back(kNoOp);
    append_bytes_field(nodes, fields::kGraphNode, node);
  }
  // The version decides what a placeholder's shape means.
  if (const auto versions = find_bytes_field(diff.side(kAfter).flat().module().bytes().view(), fields::kGraphVersions))
    append_bytes_field(nodes, fields::kGraphVersions, *versions);
  graph_def = Bytes(std::move(nodes));
}

Change change_of(const FlatGraph& merged, OpId op) {
  const AttrValue value = merged.graph(op).attr(merged.node_id(op), kChangeAttr);
  const auto* name = std::get_if<std::string>(&value);
  for (const Change change : {Change::kAdded, Change::kRemoved, Change::kChanged, Change::kReshaped}) {
    if (name != nullptr && *name == change_name(change)) return change;
  }
  return Change::kNone;
}

}  // namespace tracescope::inline viz
