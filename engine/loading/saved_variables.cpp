#include "engine/loading/saved_variables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "engine/loading/setup_graph.h"
#include "engine/run/run_setup.h"
#include "formats/checkpoint/checkpoint.h"
#include "formats/checkpoint/model_files.h"
#include "formats/graph/ops/op_table.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

namespace fs = std::filesystem;

std::string summarized(std::string_view what, const std::vector<std::string>& failures) {
  return fmt::format("{}: {}{}", what, printable(failures[0]),
                     failures.size() > 1 ? fmt::format(" (and {} more)", failures.size() - 1) : "");
}

/// A checkpoint that is not that of the model.
class ForeignCheckpoint : public FileError {
 public:
  using FileError::FileError;
};

/// The names NAME such that the checkpoint has all the keys as NAME/KEY, as `tf.train.Checkpoint(NAME=model)` writes
/// them.
std::vector<std::string> names_that_hold(const Checkpoint& checkpoint, const std::vector<std::string>& keys) {
  std::vector<std::string> names;
  if (keys[0].find(".ATTRIBUTES/") == std::string::npos) return names;
  const std::string ending = "/" + keys[0];
  for (const std::string& stored : checkpoint.keys()) {
    if (!stored.ends_with(ending)) continue;
    const std::string start = stored.substr(0, stored.size() - keys[0].size());
    if (std::ranges::all_of(keys, [&](const std::string& key) { return checkpoint.contains(start + key); }))
      names.push_back(start.substr(0, start.size() - 1));
  }
  return names;
}

class StateLoader {
 public:
  StateLoader(const ModelSource& source, ResourceNames needed, Runtime& runtime, std::stop_token stop)
      : source_(source),
        graph_(source.whole->main()),
        needed_(std::move(needed)),
        runtime_(runtime),
        stop_(std::move(stop)),
        folder_(folder_of(source)),
        stored_(stored_graph_of(source)) {}

  LoadedVariables load(const fs::path& given) {
    if (needed_.empty() && given.empty()) return {};
    if (source_.file.kind == FileKind::kSavedModel) allow_assets();
    // First, since the init op may read variables that the run itself does not.
    const SetupGraph init(*source_.whole, init_ops(), asset_feeds(), needed_);
    find_variables_and_savers();
    if (!given.empty()) {
      restore(open_given(given));
    } else if (!restore_from_beside()) {
      initialize(init.filled);
    }
    run_fully(init, "its init op failed");
    runtime_.read_asset = nullptr;
    return {warnings_, initialized_};
  }

 private:
  void allow_assets() {
    runtime_.read_asset = [folder = folder_](const std::string& path) {
      try {
        return read_asset_file(folder, path);
      } catch (const FileError& error) {
        throw EngineError(ErrorKind::kFailedPrecondition, error.what());
      }
    };
  }

  std::vector<SetupGraph::Feed> asset_feeds() const {
    std::vector<SetupGraph::Feed> feeds;
    for (const auto& [tensor, name] : stored_.assets) feeds.emplace_back(tensor, asset_path(folder_, name));
    return feeds;
  }

  std::vector<NodeId> init_ops() const {
    std::vector<NodeId> ops;
    // A bare GraphDef has no collections, but `tables_initializer` gives its op this name.
    for (const std::string& name :
         stored_.init_ops.empty() ? std::vector<std::string>{"init_all_tables"} : stored_.init_ops) {
      if (const auto found = graph_.find_tensor(name)) ops.push_back(found->node);
    }
    return ops;
  }

  void find_variables_and_savers() {
    savers_ = find_savers(graph_, stored_);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!graph_.traits(id).is_variable) continue;
      const std::string name = resource_name(graph_, id);
      if (needed_.contains(name)) variables_.emplace(name, id);
    }
  }

  Checkpoint open_given(const fs::path& given) {
    const std::string text = given.string();
    const size_t colon = text.rfind(':');
    std::error_code absent;
    if (colon == std::string::npos || fs::exists(given, absent) || is_checkpoint_prefix(given))
      return Checkpoint(find_checkpoint(given));
    key_start_ = text.substr(colon + 1) + "/";
    return Checkpoint(find_checkpoint(text.substr(0, colon)));
  }

  bool restore_from_beside() {
    const bool is_saved_model = source_.file.kind == FileKind::kSavedModel;
    if (source_.file.kind == FileKind::kTrace || (savers_.empty() && variables_.empty())) return false;
    if (const fs::path own = own_checkpoint(source_); !own.empty()) {
      restore(Checkpoint(own));
      return true;
    }
    if (is_saved_model) return false;
    // The folder's latest checkpoint is only a guess, so it is no error if it is gone or belongs to another graph.
    fs::path latest;
    try {
      latest = latest_checkpoint(folder_ / stored_.run);
    } catch (const FileError& error) {
      warnings_.emplace_back(error.what());
    }
    if (latest.empty()) return false;
    try {
      restore(Checkpoint(latest));
    } catch (const ForeignCheckpoint& error) {
      warnings_.emplace_back(error.what());
      return false;
    }
    warnings_.push_back(
        fmt::format("the variables come from {}, the latest checkpoint in the folder", printable(latest.string())));
    return true;
  }

  /// Empty if the checkpoint has all the keys, and otherwise the reason. It may find them under a name.
  std::string match_keys(const Checkpoint& checkpoint, const std::vector<std::string>& keys) {
    const auto missing =
        std::ranges::find_if(keys, [&](const std::string& key) { return !checkpoint.contains(key_start_ + key); });
    if (missing == keys.end()) return "";
    const std::vector<std::string> names =
        key_start_.empty() ? names_that_hold(checkpoint, keys) : std::vector<std::string>();
    if (names.size() == 1) {
      key_start_ = names[0] + "/";
      warnings_.push_back(fmt::format("the variables are those under '{}' in the checkpoint", printable(names[0])));
      return "";
    }
    if (!names.empty()) {
      return printable(fmt::format("it has the model's variables under each of '{}'; choose with --checkpoint {}:{}",
                                   fmt::join(names, "', '"), checkpoint.prefix().string(), names[0]));
    }
    const std::string nearest = nearest_names(key_start_ + *missing, checkpoint.keys());
    return fmt::format("'{}' is not in the checkpoint{}", printable(key_start_ + *missing),
                       nearest.empty() ? "" : ", whose nearest keys are " + nearest);
  }

  /// Each variable is restored by the first Saver that covers it and fits the checkpoint.
  void restore(Checkpoint checkpoint) {
    if (savers_.empty()) return restore_by_name(checkpoint);
    ResourceNames left = needed_;
    std::map<std::string, std::string> obstacles;
    const std::array<SetupGraph::Feed, 1> no_path = {{{stored_.restore_filename, ""}}};
    for (const NodeId saver : savers_) {
      ResourceNames asked = left;
      const SetupGraph part(*source_.whole, {&saver, 1}, no_path, asked);
      if (const std::string obstacle = match_keys(checkpoint, part.keys); !obstacle.empty()) {
        for (const std::string& name : part.filled) obstacles.emplace(name, obstacle);
        continue;
      }
      runtime_.read_checkpoint = [&](const std::string& key, const std::string& slice) {
        return checkpoint.read(key_start_ + key, slice);
      };
      run_fully(part, printable(checkpoint.prefix().string()) + " cannot be restored");
      runtime_.read_checkpoint = nullptr;
      if (std::ranges::any_of(part.filled, [&](const std::string& name) { return obstacles.contains(name); })) {
        warnings_.push_back(
            fmt::format("'{}' restored the variables, since an earlier Saver does not fit the checkpoint",
                        printable(graph_.node(saver).name)));
      }
      for (const std::string& name : part.filled) {
        left.erase(name);
        obstacles.erase(name);
      }
      if (std::ranges::none_of(left, [&](const std::string& name) { return variables_.contains(name); })) break;
    }
    if (!obstacles.empty()) throw ForeignCheckpoint(checkpoint.prefix().string(), obstacles.begin()->second);
  }

  /// As the Saver would that TensorFlow makes for a graph that has none.
  void restore_by_name(Checkpoint& checkpoint) {
    if (variables_.empty()) throw UsageError(source_.path.string() + ": it has no op that restores a checkpoint");
    std::vector<std::string> keys;
    for (const auto& [name, id] : variables_) keys.emplace_back(graph_.node(id).name);
    if (const std::string obstacle = match_keys(checkpoint, keys); !obstacle.empty())
      throw ForeignCheckpoint(checkpoint.prefix().string(), obstacle);
    for (const auto& [name, id] : variables_) {
      const Array value = checkpoint.read(key_start_ + std::string(graph_.node(id).name));
      runtime_.named_resources[name] = runtime_.add_variable({name, value.type(), value});
    }
  }

  /// TensorFlow names the op that initialises a variable after it. One initialiser may read another variable.
  void initialize(const ResourceNames& filled_later) {
    std::vector<NodeId> initializers;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!graph_.traits(id).is_variable) continue;
      if (const auto found = graph_.find(std::string(graph_.node(id).name) + "/Assign")) initializers.push_back(*found);
    }
    const SetupGraph part(*source_.whole, initializers, asset_feeds(), needed_);
    const auto lacks_value = [&](const auto& variable) { return !filled_later.contains(variable.first); };
    if (std::ranges::any_of(variables_, lacks_value)) {
      warnings_.emplace_back(part.filled.empty()
                                 ? "there is no checkpoint, so the variables have no values"
                                 : "there is no checkpoint, so the variables have their initial values");
    }
    for (const std::string& name : part.filled) {
      if (!filled_later.contains(name)) initialized_.insert(name);
    }
    const auto failures = run_leniently(*part.graph, runtime_, stop_);
    if (!failures.empty()) warnings_.push_back(summarized("not every variable could be initialised", failures));
  }

  /// All that is left of the graph is needed, and a table that stays empty would give wrong answers without failing.
  void run_fully(const SetupGraph& part, std::string_view what) {
    const auto failures = run_leniently(*part.graph, runtime_, stop_);
    if (!failures.empty()) throw FileError(source_.path.string(), summarized(what, failures));
  }

  const ModelSource& source_;
  const Graph& graph_;
  ResourceNames needed_;
  Runtime& runtime_;
  std::stop_token stop_;
  fs::path folder_;
  StoredGraph stored_;
  std::map<std::string, NodeId> variables_;  ///< The needed ones.
  std::vector<NodeId> savers_;               ///< Their restore ops.
  std::string key_start_;                    ///< What the checkpoint's keys have before the model's own.
  std::vector<std::string> warnings_;
  ResourceNames initialized_;
};

}  // namespace

fs::path folder_of(const ModelSource& source) {
  std::error_code absent;
  const fs::path& path = source.file.location.empty() ? source.path : source.file.location;
  return fs::is_directory(path, absent) ? path : path.parent_path();
}

StoredGraph stored_graph_of(const ModelSource& source) {
  for (const StoredGraph& graph : source.file.graphs) {
    if (graph.graph_def.view().data() == source.whole->bytes().view().data()) return graph;
  }
  return {};
}

fs::path own_checkpoint(const ModelSource& source) {
  const fs::path own =
      source.file.kind == FileKind::kSavedModel
          ? folder_of(source) / "variables" / "variables"
          : fs::path(source.file.location.empty() ? source.path : source.file.location).replace_extension();
  return is_checkpoint_prefix(own) ? own : fs::path();
}

std::vector<NodeId> find_savers(const Graph& graph, const StoredGraph& stored) {
  std::vector<NodeId> savers;
  const auto declared = graph.find_tensor(stored.restore_op.empty() ? "save/restore_all" : stored.restore_op);
  if (declared) savers.push_back(declared->node);
  // The others are known by the name that a Saver gives its op.
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph.node(id);
    const bool is_saver =
        graph.traits(id).is_barrier && (node.name == "restore_all" || node.name.ends_with("/restore_all"));
    if (is_saver && (!declared || declared->node != id)) savers.push_back(id);
  }
  return savers;
}

std::string resource_name(const Graph& graph, NodeId variable) {
  const AttrValue attr = graph.attr(variable, "shared_name");
  const auto* shared_name = std::get_if<std::string>(&attr);
  return shared_name != nullptr && !shared_name->empty() ? *shared_name : std::string(graph.node(variable).name);
}

LoadedVariables load_variables(const ModelSource& source, const fs::path& checkpoint, ResourceNames needed,
                               Runtime& runtime, const std::stop_token& stop) {
  return StateLoader(source, std::move(needed), runtime, stop).load(checkpoint);
}

}  // namespace tracescope::inline engine
