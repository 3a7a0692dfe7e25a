#include "app/workspace/workspace.h"

#include "app/workspace/script_runner.h"
#include "formats/text.h"

namespace tracescope {
namespace {

constexpr std::chrono::milliseconds kRunTimePerUpdate{10};

std::shared_ptr<const Document> load_any(const std::filesystem::path& path, const std::stop_token& stop) {
  return is_script(path) ? trace_and_open(path, stop) : open_document(path);
}

std::string loading_activity(const std::filesystem::path& path) {
  return (is_script(path) ? "Running " : "Opening ") + printable(path.filename().string());
}

/// A focus names ops, which another graph or a reloaded file may not have.
Presentation without_focus(const Presentation& presentation) {
  return {presentation.simplifications, presentation.color_by, {}};
}

}  // namespace

Workspace::Workspace(std::function<void()> wake)
    : wake_(std::move(wake)), search_(wake_), worker_(wake_), exporter_(wake_) {}

std::string Workspace::activity() const {
  if (!worker_.activity().empty()) return worker_.activity() + (is_changing_graph_ ? stage_.load() : "");
  return search_.is_busy() && exporter_.activity().empty() ? "Searching" : exporter_.activity();
}

void Workspace::update() {
  for (BackgroundWorker* worker : {&worker_, &exporter_}) {
    try {
      worker->finish_pending();
    } catch (const std::exception& failure) {
      error_ = printable(failure.what(), true);
      if (worker == &worker_) cancel();
    }
  }
  if (search_.update() && scene_) refresh_overlay();
  if (watcher_ && !is_changing_graph_ && watcher_->take_change()) reload();
  if (is_running_) {
    steps_->run_for(kRunTimePerUpdate);
    is_running_ = !steps_->stepper().at_end();
    if (!is_running_) follow_step();
  }
}

void Workspace::cancel() {
  (worker_.activity().empty() && !is_changing_graph_ ? exporter_ : worker_).cancel();
  is_changing_graph_ = false;
  if (scene_) view_ = scene_->view;
}

void Workspace::draw(std::string activity, Load load, ViewRequest request, bool keep_view) {
  is_changing_graph_ = true;
  stage_ = "";
  const auto earlier = keep_view ? scene_ : nullptr;
  worker_.submit(std::move(activity), [this, load = std::move(load), request = std::move(request),
                                       earlier](const std::stop_token& stop) {
    placer_.warm_up();
    Picture picture{load(stop), -1, nullptr, request.presentation, {}};
    stage_ = ": grouping";
    const auto& graphs = picture.document->graphs;
    if (!graphs.empty()) {
      const bool is_gone = earlier && std::ranges::find(graphs, request.graph, &GraphEntry::name) == graphs.end();
      picture.graph = picture.document->find_graph(is_gone ? "" : request.graph);
      const auto outline = outline_of(graphs[picture.graph], request.presentation);
      const ViewState view = earlier ? ViewState::carried_over(*outline, *earlier->outline, earlier->view)
                                     : requested_view(*outline, request);
      if (!request.expand.empty()) picture.item_to_show = require_groups(*outline, request.expand.back())[0];
      stage_ = ": laying out";
      picture.scene = std::make_shared<Scene>(build_scene(outline, view, placer_, stop));
      picture.coloring = color_boxes(*picture.scene, request.presentation.color_by);
    }
    return [this, picture] { adopt(picture); };
  });
}

void Workspace::adopt(const Picture& picture) {
  if (!document_ || document_->path != picture.document->path)
    watcher_ = std::make_unique<FileWatcher>(picture.document->path, wake_);
  const bool is_same_graph = document_ == picture.document && graph_ == picture.graph;
  if (document_ != picture.document) {
    const TraceLog* log = picture.document->log();
    const bool script_failed = log != nullptr && !log->errors.empty();
    error_ = script_failed ? "The script failed: " + printable(log->errors.back().summary, true) : "";
    shown_line_ = script_failed ? log->errors.back().raised_at : SourceLine{};
  }
  document_ = picture.document;
  graph_ = picture.graph;
  scene_ = picture.scene;
  presentation_ = picture.presentation;
  search_.set_outline(scene_ ? scene_->outline : nullptr);
  is_changing_graph_ = false;
  selection_ = {};
  item_to_show_ = picture.item_to_show;
  notice_.clear();
  if (!is_same_graph) {
    steps_.reset();
    is_running_ = false;
    replayable_ = scene_ ? replayable_calls(*document_, *entry()) : std::vector<int32_t>();
  }
  if (!scene_) return;
  view_ = scene_->view;
  if (entry()->trace >= 0 && error_.empty()) {
    const TraceRecord& trace = document_->log()->traces[entry()->trace];
    shown_line_ = document_->log()->functions[trace.function].defined_at;
  }
  show(scene_, picture.coloring);
  if (!presentation_.focus.empty()) go_to_op(require_op(scene_->outline->flat(), presentation_.focus[0]));
}

void Workspace::show(std::shared_ptr<const Scene> scene, const Coloring& coloring) {
  scene_ = std::move(scene);
  overlay_.hues = coloring.hues;
  legend_ = coloring.legend;
  refresh_overlay();
}

void Workspace::open(const std::filesystem::path& path, const ViewRequest& request) {
  draw(
      loading_activity(path), [path](const std::stop_token& stop) { return load_any(path, stop); }, request, false);
}

void Workspace::reload() {
  if (!document_) return;
  draw(
      loading_activity(document_->path),
      [path = document_->path](const std::stop_token& stop) { return load_any(path, stop); },
      {scene_ ? entry()->name : "", {}, {}, without_focus(presentation_)}, true);
}

void Workspace::show_graph(int32_t graph) {
  const GraphEntry& wanted = document_->graphs[graph];
  // Traces of one function have much the same scopes, so the view carries over from one to the next.
  const bool is_sibling = scene_ && wanted.history >= 0 && wanted.history == entry()->history;
  draw(
      "Drawing", [document = document_](const std::stop_token&) { return document; },
      {wanted.name, {}, {}, without_focus(presentation_)}, is_sibling);
}

void Workspace::set_presentation(const Presentation& presentation) {
  if (!scene_) return;
  draw(
      "Drawing", [document = document_](const std::stop_token&) { return document; },
      {entry()->name, {}, {}, presentation}, presentation.focus.empty() && presentation_.focus.empty());
}

void Workspace::focus_on(const std::vector<OpId>& ops) {
  Presentation focused = without_focus(presentation_);
  for (const OpId op : ops) focused.focus.push_back(scene_->outline->flat().path(op));
  set_presentation(focused);
}

void Workspace::export_view(const std::filesystem::path& path, const ExportOptions& options) {
  if (!scene_) return;
  notice_.clear();
  exporter_.submit("Exporting",
                   [this, path, options, scene = scene_, source = document_->path](const std::stop_token& stop) {
                     check_export_target(path, source);
                     Placer placer;
                     export_file(path, scene->outline, scene->view, options, placer, stop);
                     return [this, path] { notice_ = "Wrote " + printable(path.string()); };
                   });
}

void Workspace::set_view(const ViewState& view) {
  if (!scene_ || is_changing_graph_ || view == view_) return;
  view_ = view;
  worker_.submit("Laying out", [this, outline = scene_->outline, view,
                                color_by = presentation_.color_by](const std::stop_token& stop) {
    const auto scene = std::make_shared<const Scene>(build_scene(outline, view, placer_, stop));
    return [this, scene, coloring = color_boxes(*scene, color_by)] { show(scene, coloring); };
  });
}

void Workspace::toggle(ItemId group) {
  if (!scene_) return;
  ViewState view = view_;
  if (view.is_open(group)) {
    view.set_open(*scene_->outline, group, false);
  } else {
    view.open_through_wrappers(*scene_->outline, group);
  }
  set_view(view);
}

void Workspace::open_to_depth(int depth) {
  if (scene_) set_view(ViewState::to_depth(*scene_->outline, depth));
}

void Workspace::select(const Selection& selection) {
  selection_ = selection;
  if (!scene_) return;
  const FlatGraph& flat = scene_->outline->flat();
  if (selection.op != kNoOp)
    shown_line_ = document_->line_of(*entry(), flat.graph(selection.op), flat.node_id(selection.op));
  refresh_overlay();
}

void Workspace::go_to_op(OpId op) {
  const ItemId item = scene_->outline->item_of(op);
  go_to_item(item);
  select({item, op});
}

void Workspace::go_to_item(ItemId item) {
  ViewState view = view_;
  view.reveal(*scene_->outline, item);
  set_view(view);
  item_to_show_ = item;
  select({item, scene_->outline->item(item).op});
}

ItemId Workspace::take_item_to_show() {
  return scene_ && scene_->view == view_ ? std::exchange(item_to_show_, kNoItem) : kNoItem;
}

void Workspace::refresh_overlay() {
  highlight_selection(*scene_, selection_, overlay_);
  search_.annotate(*scene_, overlay_);
  overlay_.progress.clear();
  overlay_.values.clear();
  if (steps_) steps_->annotate(*scene_, overlay_);
}

void Workspace::start_stepping(int32_t call) {
  is_running_ = false;
  try {
    steps_ = std::make_unique<StepSession>(*document_, *entry(), call);
  } catch (const std::exception& failure) {
    steps_.reset();
    error_ = "This call cannot be replayed: " + printable(failure.what());
  }
  select({});
}

bool Workspace::ensure_stepping() {
  if (!steps_ && !replayable_.empty()) start_stepping(replayable_[0]);
  is_running_ = false;
  return steps_ != nullptr;
}

void Workspace::follow_step() {
  const OpId op =
      steps_->current() != nullptr ? StepSession::op_of(scene_->outline->flat(), steps_->current()->step) : kNoOp;
  if (op != kNoOp) {
    go_to_op(op);
  } else {
    select({});
  }
}

void Workspace::step_forward() {
  if (ensure_stepping() && steps_->stepper().forward()) follow_step();
}

void Workspace::step_back() {
  if (ensure_stepping() && steps_->stepper().back()) follow_step();
}

void Workspace::seek_step(size_t position) {
  if (!ensure_stepping()) return;
  steps_->stepper().seek(position);
  follow_step();
}

void Workspace::set_running(bool running) {
  if (!ensure_stepping()) return;
  is_running_ = running;
  if (!running) follow_step();
}

}  // namespace tracescope
