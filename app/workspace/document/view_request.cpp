#include "app/workspace/document/view_request.h"

#include <fmt/format.h>

#include "app/workspace/document/input_values.h"
#include "app/workspace/document/runs/execution.h"
#include "engine/analysis/analyse.h"
#include "engine/analysis/shape_flow.h"
#include "engine/analysis/time_sharing.h"
#include "formats/system/text.h"
#include "viz/graph/focus.h"
#include "viz/paint/change_marks.h"

namespace tracescope {
namespace {

GraphOrigin origin_with_times(const GraphEntry& entry, bool open_calls) {
  GraphOrigin origin = entry.origin;
  if (entry.execution) origin.times = entry.execution->times(entry);
  if (origin.times && !open_calls)
    origin.times = std::make_shared<OpTimes>(with_calls_closed(*origin.times, *entry.execution->flat(entry)));
  return origin;
}

std::shared_ptr<const FlatGraph> flat_graph_of(const GraphEntry& entry, bool open_calls,
                                               const std::map<std::string, std::string>& input_shapes) {
  auto flat = std::make_shared<FlatGraph>(entry.module->get(), entry.graph(), true);
  std::map<OpId, Shape> given;
  for (const auto& [name, text] : input_shapes) {
    std::string path = name;
    for (const ServingSignature::Tensor& input : entry.module->signature() != nullptr
                                                     ? entry.module->signature()->inputs
                                                     : std::vector<ServingSignature::Tensor>()) {
      if (input.key == name) path = input.tensor_name;
    }
    given[require_op(*flat, path.ends_with(":0") ? path.substr(0, path.size() - 2) : path)] = parse_shape(text);
  }
  const bool needs_inference = !given.empty() || (entry.infers_shapes && lacks_shapes(*flat));
  InferredShapes inferred;
  if (entry.form == Form::kOptimized && given.empty()) {
    // The optimiser's own ops have no shape rules here.
    inferred = entry.execution->optimized_shapes();
  } else if (needs_inference) {
    inferred = infer_shapes(*flat, given);
  }
  if (!open_calls) {
    // The top-level ops have the same numbers with calls opened or not.
    while (inferred.failed_op != kNoOp && flat->instance(inferred.failed_op).caller != kNoOp)
      inferred.failed_op = flat->instance(inferred.failed_op).caller;
    flat = std::make_shared<FlatGraph>(entry.module->get(), entry.graph(), false);
  }
  flat->set_inferred(std::move(inferred));
  return flat;
}

}  // namespace

std::shared_ptr<const ModelFacts> facts_of(const GraphEntry& entry,
                                           const std::map<std::string, std::string>& input_shapes, bool open_calls) {
  const std::lock_guard lock(entry.facts.mutex);
  std::weak_ptr<const ModelFacts>& kept = entry.facts.by_request[{open_calls, input_shapes}];
  std::shared_ptr<const ModelFacts> facts = kept.lock();
  if (!facts)
    kept = facts = analyse(flat_graph_of(entry, open_calls, input_shapes), origin_with_times(entry, open_calls));
  return facts;
}

std::shared_ptr<const Outline> outline_of(const GraphEntry& entry, const Presentation& presentation) {
  const Simplifications& simplifications = presentation.simplifications;
  auto facts = facts_of(entry, presentation.input_shapes, simplifications.open_calls);
  const FlatGraph* const flat = &facts->flat();
  std::vector<bool> focus;
  if (presentation.focus.size() == 1) {
    focus = neighbourhood(*flat, fold_constants_and_reads(*flat, simplifications.fold),
                          require_op(*flat, presentation.focus[0]), presentation.focus_distance);
  } else if (!presentation.focus.empty()) {
    focus = paths_between(*flat, require_op(*flat, presentation.focus[0]), require_op(*flat, presentation.focus[1]));
  }
  return std::make_shared<Outline>(std::move(facts), simplifications, focus);
}

std::vector<ItemId> require_groups(const Outline& outline, const std::string& name) {
  std::vector<ItemId> groups = find_groups(outline, name);
  if (!groups.empty()) return groups;
  std::vector<std::string> paths;
  for (ItemId id = 1; id < std::ssize(outline.items()); ++id) {
    if (outline.item(id).is_group()) paths.push_back(outline.path(id));
  }
  if (paths.empty()) throw UsageError(fmt::format("there is no scope '{}': this graph has no scopes", name));
  throw UsageError(fmt::format("there is no scope '{}'; did you mean {}?", name, nearest_names(name, paths)));
}

ViewState requested_view(const Outline& outline, const ViewRequest& request) {
  if (request.open_groups) {
    ViewState view = ViewState::to_depth(outline, 0);
    for (const ItemId group : *request.open_groups) {
      // The file that the graph is compared with may have changed since.
      if (group < std::ssize(outline.items())) view.set_open(outline, group, true);
    }
    return view;
  }
  ViewState view = request.depth ? ViewState::to_depth(outline, *request.depth) : ViewState::first_picture(outline);
  if (!request.depth && request.presentation.color_by == ColorBy::kChange) reveal_changes(outline, view);
  for (const std::string& name : request.expand) {
    for (const ItemId group : require_groups(outline, name)) {
      view.reveal(outline, group);
      view.open_through_wrappers(outline, group);
    }
  }
  return view;
}

}  // namespace tracescope
