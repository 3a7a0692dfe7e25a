#include "app/workspace/document/weight_list.h"

#include <fmt/format.h>

#include <set>

#include "app/workspace/document/graph_summary.h"
#include "app/workspace/document/view_request.h"
#include "engine/loading/weight_reader.h"
#include "formats/checkpoint/checkpoint_variables.h"
#include "formats/checkpoint/model_files.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

/// Smaller constants are listed only if they are a frozen graph's weights.
constexpr int64_t kElementsOfLargeConstant = 256;

/// What the weights of one graph share.
struct GraphWeights {
  GraphWeights(const Document& document, const GraphEntry& entry)
      : facts(facts_of(entry)), reader(source_of_entry(document, entry), *facts) {}

  std::shared_ptr<const ModelFacts> facts;
  WeightReader reader;
};

ListedWeight listed_weight(const std::shared_ptr<GraphWeights>& graph, WeightId id) {
  const Weight& weight = graph->facts->weights()[id];
  return {weight.name,
          graph->facts->flat().path(weight.op),
          weight.type,
          weight.kind,
          false,
          [graph, id] {
            Array value = graph->reader.read(id);
            return ListedWeight::Value{std::move(value), graph->reader.origin()};
          },
          {},
          weight.is_trainable};
}

void add_large_constants(const std::shared_ptr<GraphWeights>& graph, WeightList& list) {
  const FlatGraph& flat = graph->facts->flat();
  std::set<const Node*> seen;
  for (OpId op = 0; op < flat.size(); ++op) {
    if (!flat.traits(op).is_constant || !seen.insert(&flat.node(op)).second) continue;
    if (graph->facts->weight_of(op) != kNoWeight || graph->facts->role(op) == Role::kBookkeeping) continue;
    const AttrValue value = flat.graph(op).attr(flat.node_id(op), "value");
    const auto* tensor = std::get_if<StoredTensor>(&value);
    if (tensor == nullptr || tensor->type().shape.element_count() < kElementsOfLargeConstant) continue;
    list.weights.push_back({std::string(flat.node(op).name), flat.path(op), tensor->type(), WeightKind::kConstant,
                            false,
                            [graph, op] { return ListedWeight::Value{read_constant(graph->facts->flat(), op)}; }});
  }
}

/// What "dense/kernel" and its copy "dense/kernel_1" have in common.
std::string likeness_of(const ListedWeight& weight) {
  const size_t last = weight.key.find_last_not_of("0123456789");
  const bool is_numbered = last != std::string::npos && weight.key[last] == '_' && weight.key.find('/') < last;
  return (is_numbered ? weight.key.substr(0, last) : weight.key) + " " + weight.type.to_string();
}

void add_unused_variables(const std::shared_ptr<GraphWeights>& whole, WeightList& list) {
  std::set<std::string> keys;
  std::multiset<std::string> likenesses;
  for (const ListedWeight& used : list.weights) {
    keys.insert(used.key);
    likenesses.insert(likeness_of(used));
  }
  for (WeightId id = 0; id < std::ssize(whole->facts->weights()); ++id) {
    ListedWeight weight = listed_weight(whole, id);
    if (weight.kind == WeightKind::kConstant || keys.contains(weight.key)) continue;
    if (const auto twin = likenesses.find(likeness_of(weight)); twin != likenesses.end()) {
      likenesses.erase(twin);
      ++list.copies_left_out;
      continue;
    }
    weight.is_unused = true;
    weight.kind =
        is_optimizer_key(whole->reader.checkpoint_key(id)) ? WeightKind::kOptimizerState : WeightKind::kVariable;
    list.weights.push_back(std::move(weight));
  }
}

}  // namespace

ModelSource source_of_entry(const Document& document, const GraphEntry& entry) {
  return {document.file,
          document.path,
          entry.module->whole(),
          entry.name,
          entry.module->signature(),
          entry.trace,
          is_traced_call(document, entry)};
}

const ListedWeight& WeightList::find(const std::string& name) const {
  // From the closest kind of match to the loosest.
  const std::function<bool(const ListedWeight&)> tests[] = {
      [&](const ListedWeight& weight) { return weight.name == name; },
      [&](const ListedWeight& weight) { return weight.key == name; },
      [&](const ListedWeight& weight) { return weight.name.ends_with("/" + name); },
      [&](const ListedWeight& weight) { return weight.name.ends_with(name); }};
  std::vector<const ListedWeight*> found;
  for (const auto& matches : tests) {
    for (const ListedWeight& weight : weights) {
      if (matches(weight)) found.push_back(&weight);
    }
    if (!found.empty()) break;
  }
  if (found.size() == 1) return *found[0];
  if (found.empty()) {
    std::vector<std::string> names;
    names.reserve(weights.size());
    for (const ListedWeight& weight : weights) names.push_back(weight.name);
    const std::string nearest = nearest_names(name, names);
    throw UsageError(
        fmt::format("there is no weight '{}'{}", name, nearest.empty() ? "" : "; did you mean " + nearest + "?"));
  }
  const auto keyed = std::ranges::find(found, name, &ListedWeight::key);
  if (keyed != found.end()) return **keyed;
  const auto telling = found[0]->name != found[1]->name ? &ListedWeight::name : &ListedWeight::key;
  throw UsageError(fmt::format("'{}' fits {} weights; name one, such as '{}' or '{}'", name, found.size(),
                               found[0]->*telling, found[1]->*telling));
}

WeightList list_weights(const Document& document, const std::string& graph) {
  const GraphEntry* entry = &document.graphs[document.find_graph(graph)];
  const bool lists_all = graph.empty() && document.file.kind == FileKind::kSavedModel;
  // A saved function is only handed its variables.
  if (lists_all && !entry->function.empty()) entry = &document.graphs[document.first_stored_graph];
  const auto main = std::make_shared<GraphWeights>(document, *entry);
  WeightList list;
  for (WeightId id = 0; id < std::ssize(main->facts->weights()); ++id) {
    ListedWeight& weight = list.weights.emplace_back(listed_weight(main, id));
    if (main->reader.is_quantised(id)) weight.read_real = [main, id] { return main->reader.read_real(id); };
  }
  add_large_constants(main, list);
  if (!lists_all || entry->module->signature() == nullptr) return list;
  const auto whole = std::ranges::find_if(document.graphs, [&](const GraphEntry& other) {
    return other.function.empty() && other.module->signature() == nullptr &&
           other.module->get() == entry->module->whole();
  });
  if (whole != document.graphs.end()) add_unused_variables(std::make_shared<GraphWeights>(document, *whole), list);
  return list;
}

WeightList list_checkpoint_weights(const std::filesystem::path& path) {
  const auto checkpoint = std::make_shared<Checkpoint>(find_checkpoint(path));
  const std::string origin = "the checkpoint " + printable(checkpoint->prefix().string());
  WeightList list;
  for (const CheckpointVariable& variable : list_checkpoint_variables(*checkpoint)) {
    ListedWeight& weight = list.weights.emplace_back(ListedWeight{variable.name, variable.key});
    if (is_optimizer_key(variable.key)) weight.kind = WeightKind::kOptimizerState;
    weight.read = [checkpoint, origin, key = variable.key] {
      return ListedWeight::Value{checkpoint->read(key), origin};
    };
    try {
      weight.type = checkpoint->type_of(variable.key);
    } catch (const FileError&) {
      continue;  // Reading it will say why.
    }
  }
  return list;
}

}  // namespace tracescope::inline app
