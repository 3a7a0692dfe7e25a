#include "engine/analysis/model_warnings.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <optional>
#include <set>
#include <unordered_set>

#include "formats/facts/graph_interface.h"
#include "formats/graph/op_signature.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

struct WarningWords {
  std::string_view key;
  std::string_view finding;
  std::string_view consequence;
};

constexpr auto kWarningWords = std::to_array<WarningWords>(
    {{"unrestored-variables", "The graph reads variables that are not saved with it, so they never get a value",
      "A server or a converter that runs the graph fails there. Save the model again with its variables tracked; for "
      "Keras 3, use model.export or keras.export.ExportArchive"},
     {"python-callbacks", "The graph calls back into Python",
      "The Python code is not in the file, so these ops run only in the program that made them"},
     {"flex-ops", "The model has Flex ops, which are TensorFlow's own",
      "It runs only in an interpreter that has the Flex delegate (select TensorFlow ops)"},
     {"custom-ops", "The model has custom ops, which its format does not define",
      "It runs only where the runtime has code for them"},
     {"custom-layers", "The model has custom layers, whose code is not in the file",
      "Keras loads it only if they are registered, or given as custom_objects"},
     {"undeclared-ops", "The graph has ops that TensorFlow itself does not declare",
      "It loads only with the library that defines them, or a version of TensorFlow that has them"}});

std::optional<ModelWarning::Kind> problem_with_op(const Module& module, const Graph& graph, NodeId id) {
  const std::string_view type = graph.node(id).op;
  if (!module.is_translated()) {
    if (graph.traits(id).calls_python) return ModelWarning::Kind::kPythonCallbacks;
    const bool is_declared = find_op_signature(type) != nullptr || module.find_function(type) != nullptr;
    return is_declared ? std::nullopt : std::optional(ModelWarning::Kind::kUndeclaredOps);
  }
  if (module.dialect() == Dialect::kTfLite && type.starts_with("Flex")) return ModelWarning::Kind::kFlexOps;
  const AttrValue custom = graph.attr(id, kCustomAttr);
  if (!std::holds_alternative<bool>(custom) || !std::get<bool>(custom)) return std::nullopt;
  return module.dialect() == Dialect::kKeras ? ModelWarning::Kind::kCustomLayers : ModelWarning::Kind::kCustomOps;
}

}  // namespace

std::string_view ModelWarning::key() const { return kWarningWords.at(static_cast<size_t>(kind)).key; }

std::string ModelWarning::text() const {
  std::vector<std::string> shown;
  shown.reserve(names.size());
  for (const std::string& name : names) shown.push_back(printable(shortened(name, 80)));
  const WarningWords& words = kWarningWords.at(static_cast<size_t>(kind));
  return fmt::format("{}: {}. {}.", words.finding, enumerated(shown), words.consequence);
}

std::vector<ModelWarning> find_model_warnings(const ModelFacts& facts) {
  std::map<ModelWarning::Kind, std::set<std::string_view>> found;
  for (const NamedTensor& variable : facts.interface().unrestored_variables)
    found[ModelWarning::Kind::kUnrestoredVariables].insert(variable.name);
  const Module& module = facts.flat().module();
  std::unordered_set<std::string_view> judged_types;
  const auto search = [&](const Graph& graph) {
    for (NodeId id = graph.argument_count(); id < graph.argument_count() + graph.stored_count(); ++id) {
      // A custom op of another format may have the name of a standard one.
      if (!module.is_translated() && !judged_types.insert(graph.node(id).op).second) continue;
      if (const auto kind = problem_with_op(module, graph, id)) found[*kind].insert(graph.node(id).op);
    }
  };
  search(module.main());
  for (const Graph& function : module.functions()) search(function);

  std::vector<ModelWarning> warnings;
  warnings.reserve(found.size());
  for (const auto& [kind, names] : found) warnings.push_back({kind, {names.begin(), names.end()}});
  return warnings;
}

}  // namespace tracescope::inline engine
