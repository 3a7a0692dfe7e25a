#include "engine/model/saved_variables.h"

#include <fmt/format.h>

#include "engine/run/run_setup.h"
#include "engine/tracing/graph_import.h"
#include "formats/graph/op_traits.h"
#include "formats/saved/checkpoint.h"
#include "formats/support/error.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

namespace fs = std::filesystem;

/// Empty if there is none.
fs::path checkpoint_beside(const ModelSource& source) {
  std::error_code absent;
  const fs::path folder = fs::is_directory(source.path, absent) ? source.path : source.path.parent_path();
  const fs::path prefix = source.file.kind == FileKind::kSavedModel ? folder / "variables" / "variables"
                                                                    : fs::path(source.path).replace_extension();
  return fs::exists(fs::path(prefix) += ".index", absent) ? prefix : fs::path();
}

/// Runs the part of the module that the targets need. `filename` gets an empty text.
std::vector<std::string> run_targets(const Module& module, const std::vector<NodeId>& targets,
                                     std::string_view filename, Runtime& runtime, const std::stop_token& stop) {
  const Module part(module, module.main().needed_for(targets, {}));
  const auto graph = load_graph(part, part.main());
  for (const NodeId target : targets)
    graph->control_outputs.push_back(*part.main().find(module.main().node(target).name));
  const auto fed = part.main().find_tensor(filename);
  if (fed && fed->port < std::ssize(graph->node(fed->node).outputs))
    feed_tensor(*graph, *fed, Array::scalar(std::string()));
  return run_leniently(*graph, runtime, stop);
}

/// TensorFlow names the op that initialises a variable after it.
std::vector<NodeId> initializers_of(const Graph& graph) {
  std::vector<NodeId> initializers;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const bool is_variable = op_traits(graph.node(id).op).is_variable;
    const auto found = is_variable ? graph.find(std::string(graph.node(id).name) + "/Assign") : std::nullopt;
    if (found) initializers.push_back(*found);
  }
  return initializers;
}

std::string summarized(std::string_view what, const std::vector<std::string>& failures) {
  return fmt::format("{}: {}{}", what, printable(failures[0]),
                     failures.size() > 1 ? fmt::format(" (and {} more)", failures.size() - 1) : "");
}

}  // namespace

std::vector<std::string> load_variables(const ModelSource& source, fs::path checkpoint, Runtime& runtime,
                                        const std::stop_token& stop) {
  const auto& module = source.whole;
  const auto stored = std::ranges::find_if(source.file.graphs, [&](const StoredGraph& graph) {
    return graph.graph_def.view().data() == module->bytes().view().data();
  });
  const bool has_saver = stored != source.file.graphs.end() && !stored->restore_op.empty();
  // A bare GraphDef does not say which op restores, but a Saver always gives it this name.
  const auto restore = module->main().find_tensor(has_saver ? stored->restore_op : "save/restore_all");
  if (checkpoint.extension() == ".index") checkpoint.replace_extension();
  if (!checkpoint.empty() && !restore)
    throw UsageError(source.path.string() + ": it has no op that restores a checkpoint");
  if (checkpoint.empty() && restore) checkpoint = checkpoint_beside(source);

  std::vector<std::string> warnings;
  if (!checkpoint.empty() && restore) {
    Checkpoint tensors(checkpoint);
    runtime.read_checkpoint = [&](const std::string& key, const std::string& /*slice*/) { return tensors.read(key); };
    const auto failures =
        run_targets(*module, {restore->node}, has_saver ? stored->restore_filename : "", runtime, stop);
    runtime.read_checkpoint = nullptr;
    if (!failures.empty()) warnings.push_back(summarized("not all of the checkpoint was restored", failures));
    return warnings;
  }
  const std::vector<NodeId> initializers = initializers_of(module->main());
  if (initializers.empty()) return warnings;
  warnings.emplace_back("there is no checkpoint, so the variables have their initial values");
  const auto failures = run_targets(*module, initializers, "", runtime, stop);
  if (!failures.empty()) warnings.push_back(summarized("not every variable could be initialised", failures));
  return warnings;
}

}  // namespace tracescope
