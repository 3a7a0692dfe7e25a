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

namespace tracescope::inline app {
namespace {

GraphOrigin origin_with_times(const GraphEntry& entry, bool open_calls) {
  GraphOrigin origin = entry.origin;
  if (entry.execution) origin.times = entry.execution->times(entry);
  if (origin.times && !open_calls)
    origin.times = std::make_shared<OpTimes>(with_calls_closed(*origin.times, *entry.execution->flat(entry)));
  return origin;
}

/// Names need no shapes, so the graph is analysed without any to find the inputs.
std::map<OpId, Shape> given_shapes(const GraphEntry& entry, const std::shared_ptr<const FlatGraph>& flat,
                                   const std::map<std::string, std::string>& input_shapes) {
  std::map<OpId, Shape> given;
  if (input_shapes.empty()) return given;
  const auto facts = analyse(flat, entry.origin);
  const ModelNames names(*facts);
  for (const auto& [name, text] : input_shapes) {
    const Named input =
        names.require(name.empty() ? names.only_input(text, "INPUT=SHAPE") : name, ModelNames::Use::kFeed);
    if (input.port.value_or(0) != 0)
      throw UsageError(fmt::format("'{}' is not its op's first output, so it cannot be given a shape", name));
    given[input.op] = parse_shape(text);
  }
  return given;
}

std::vector<bool> ops_in_focus(const std::shared_ptr<const ModelFacts>& facts, const Presentation& presentation) {
  if (presentation.focus.empty()) return {};
  const FlatGraph& flat = facts->flat();
  const ModelNames names = names_of(facts, presentation.simplifications);
  std::vector<Named> ends;
  for (const std::string& name : presentation.focus) ends.push_back(names.require(name, ModelNames::Use::kShow));
  std::vector<bool> focus = ends.size() > 1
                                ? paths_between(flat, ends[0].op, ends[1].op)
                                : neighbourhood(flat, fold_constants_and_reads(flat, presentation.simplifications.fold),
                                                ends[0].op, presentation.focus_distance);
  // A layer or a scope is shown whole, and alone it is shown with what it takes.
  const bool shows_sources = ends.size() == 1 && presentation.focus_distance > 0;
  for (const Named& end : ends) {
    if (end.kind != NameKind::kLayer && end.kind != NameKind::kScope) continue;
    const std::vector<bool> is_inside = names.require_ops(end.name);
    for (OpId op = 0; op < flat.size(); ++op) {
      if (!is_inside[op]) continue;
      focus[op] = true;
      for (const FlatGraph::Edge& edge : flat.inputs(op))
        focus[edge.from] = focus[edge.from] || (shows_sources && !edge.is_control());
    }
  }
  return focus;
}

std::shared_ptr<const FlatGraph> flat_graph_of(const GraphEntry& entry, bool open_calls,
                                               const std::map<std::string, std::string>& input_shapes) {
  auto flat = std::make_shared<FlatGraph>(entry.module->get(), entry.graph(), true);
  const std::map<OpId, Shape> given = given_shapes(entry, flat, input_shapes);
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
  const std::vector<bool> focus = ops_in_focus(facts, presentation);
  return std::make_shared<Outline>(std::move(facts), simplifications, focus);
}

ModelNames names_of(const std::shared_ptr<const ModelFacts>& facts, const Simplifications& simplifications) {
  return ModelNames(*facts, [facts, simplifications](const std::string& name) {
    const Outline outline(facts, simplifications);
    std::vector<bool> is_chosen(outline.items().size());
    for (const ItemId group : find_groups(outline, name))
      std::fill(is_chosen.begin() + group, is_chosen.begin() + outline.item(group).end, true);
    std::vector<bool> ops(facts->flat().size());
    for (OpId op = 0; op < facts->flat().size(); ++op) ops[op] = is_chosen[outline.item_of(op)];
    return ops;
  });
}

std::vector<ItemId> require_items(const Outline& outline, const std::string& name) {
  std::vector<ItemId> groups = find_groups(outline, name);
  if (!groups.empty()) return groups;
  const ModelNames names(outline.facts());
  if (!names.find(name, ModelNames::Use::kShow).empty()) {
    const Named named = names.require(name, ModelNames::Use::kShow);
    const auto box = std::ranges::find(outline.items(), named.layer, &Item::layer);
    const bool has_box = named.layer != kNoLayer && box != outline.items().end();
    return {has_box ? static_cast<ItemId>(box - outline.items().begin()) : outline.item_of(named.op)};
  }
  std::vector<std::string> paths;
  for (LayerId id = 0; id < std::ssize(outline.facts().layers()); ++id) paths.push_back(outline.facts().layer_path(id));
  for (ItemId id = 1; id < std::ssize(outline.items()); ++id) {
    if (outline.item(id).is_group()) paths.push_back(outline.path(id));
  }
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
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
    for (const ItemId group : require_items(outline, name)) {
      view.reveal(outline, group);
      view.open_through_wrappers(outline, group);
    }
  }
  return view;
}

}  // namespace tracescope::inline app
