#include "app/workspace/workspace.h"

#include "app/workspace/script/script_runner.h"
#include "formats/support/text.h"
#include "formats/values/npy.h"

namespace tracescope {
namespace {

std::shared_ptr<const Document> load_any(const std::filesystem::path& path, const std::stop_token& stop) {
  return is_script(path) ? trace_and_open({path}, stop) : open_document(path);
}

std::string loading_activity(const std::filesystem::path& path) {
  return (is_script(path) ? "Running " : "Opening ") + printable(path.filename().string());
}

/// A trace file may be still growing. A script's trace is complete when it is opened.
bool may_grow(const Document& document) { return document.file.kind == FileKind::kTrace && !is_script(document.path); }

std::shared_ptr<const Comparison> compare(const Document& later, int32_t graph, const Baseline& baseline,
                                          const std::stop_token& stop) {
  const auto other = baseline.path.empty() ? nullptr : load_any(baseline.path, stop);
  const Document& earlier = other ? *other : later;
  const int32_t earlier_graph = counterpart_in(earlier, baseline.graph, later.graphs[graph].name);
  return std::make_shared<Comparison>(diff_graphs(earlier.graphs[earlier_graph], later.graphs[graph]),
                                      comparison_labels(earlier, earlier_graph, later, graph));
}

/// A focus and input shapes name ops, which another graph or a reloaded file may not have.
Presentation without_focus(const Presentation& presentation) {
  return {presentation.simplifications, presentation.color_by, {}};
}

}  // namespace

Workspace::Workspace(std::function<void()> wake)
    : wake_(std::move(wake)),
      search_(wake_),
      steps_(wake_),
      worker_(wake_),
      exporter_(wake_),
      follower_(wake_),
      eager_runner_(wake_) {}

const GraphEntry* Workspace::entry() const {
  if (!scene_) return nullptr;
  return comparison_ ? &comparison_->entry : &document_->graphs[graph_];
}

SourceLine Workspace::line_of(OpId op) const {
  const FlatGraph& flat = comparison_ ? comparison_->diff.side(kAfter).flat() : scene_->outline->flat();
  if (comparison_) op = comparison_->merged.later_ops[op];
  return op == kNoOp ? SourceLine{} : document_->line_of(document_->graphs[graph_], flat.graph(op), flat.node_id(op));
}

std::string Workspace::activity() const {
  if (!worker_.activity().empty()) return worker_.activity() + (is_changing_graph_ ? stage_.load() : "");
  if (!eager_runner_.activity().empty()) return eager_runner_.activity();
  if (!steps_.activity().empty()) return steps_.activity();
  return search_.is_busy() && exporter_.activity().empty() ? "Searching" : exporter_.activity();
}

void Workspace::update() {
  for (BackgroundWorker* worker : {&worker_, &exporter_, &follower_, &eager_runner_}) {
    try {
      worker->finish_pending();
    } catch (const std::exception& failure) {
      error_ = printable(failure.what(), true);
      if (worker == &worker_) cancel();
    }
  }
  if (search_.update() && scene_) refresh_overlay();
  if (watcher_ && !is_changing_graph_ && follower_.activity().empty() && watcher_->take_change()) follow_file();
  if (steps_.update() && scene_) follow_step();
}

void Workspace::cancel() {
  steps_.cancel();
  eager_runner_.cancel();
  (worker_.activity().empty() && !is_changing_graph_ ? exporter_ : worker_).cancel();
  is_changing_graph_ = false;
  if (scene_) view_ = scene_->view;
}

void Workspace::draw(std::string activity, Load load, ViewRequest request, bool keep_view) {
  is_changing_graph_ = true;
  stage_ = "";
  const auto earlier = keep_view ? last_scene_ : nullptr;
  ColorBy& color_by = request.presentation.color_by;
  color_by = request.baseline ? ColorBy::kChange : (color_by == ColorBy::kChange ? ColorBy::kFamily : color_by);
  const Picture shown{document_, graph_, nullptr, {}, {}, kNoItem, comparison_, baseline_};
  worker_.submit(std::move(activity), [this, load = std::move(load), request = std::move(request), earlier, shown,
                                       keep_view](const std::stop_token& stop) {
    placer_.warm_up();
    Picture picture{load(stop), -1, nullptr, request.presentation, {}};
    picture.is_reload = keep_view;
    stage_ = ": grouping";
    const auto& graphs = picture.document->graphs;
    if (!graphs.empty()) {
      const bool is_gone = keep_view && std::ranges::find(graphs, request.graph, &GraphEntry::name) == graphs.end();
      picture.graph = picture.document->find_graph(is_gone ? "" : request.graph);
      picture.baseline = request.baseline;
      const bool is_as_shown =
          picture.document == shown.document && picture.graph == shown.graph && picture.baseline == shown.baseline;
      if (request.baseline)
        picture.comparison =
            is_as_shown ? shown.comparison : compare(*picture.document, picture.graph, *request.baseline, stop);
      const auto outline =
          outline_of(picture.comparison ? picture.comparison->entry : graphs[picture.graph], request.presentation);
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

void Workspace::redraw(ViewRequest request, bool keep_view) {
  draw(
      "Drawing", [document = document_](const std::stop_token&) { return document; }, std::move(request), keep_view);
}

void Workspace::follow_file() {
  if (script_) return follow_script();
  if (!may_grow(*document_)) return reload();
  follower_.submit("Following", [this, earlier = document_](const std::stop_token&) {
    return [this, earlier, grown = reopen_trace(*earlier)] {
      if (document_->path == earlier->path) adopt_grown(grown);
    };
  });
}

/// If the shown graph is still there as it was, the picture, the selection and the stepping all stay.
void Workspace::adopt_grown(const std::shared_ptr<const Document>& document) {
  if (is_changing_graph_) return follow_file();
  const auto& graphs = document->graphs;
  const auto same =
      scene_ ? std::ranges::find(graphs, document_->graphs[graph_].module, &GraphEntry::module) : graphs.end();
  const bool has_only_grown = same != graphs.end() && document->log()->calls.size() >= document_->log()->calls.size() &&
                              document->log()->sources.size() >= document_->log()->sources.size();
  if (!has_only_grown) return reload();
  const size_t known_errors = document_->log()->errors.size();
  document_ = document;
  timeline_.reset();
  moment_ = -1;
  graph_ = static_cast<int32_t>(same - graphs.begin());
  steps_.follow(document_, comparison_ ? -1 : graph_);
  if (document_->log()->errors.size() != known_errors) note_script_error();
  refresh_overlay();
}

void Workspace::note_script_error() {
  const TraceLog* log = document_->log();
  const bool script_failed = log != nullptr && !log->errors.empty();
  error_ = script_failed ? "The script failed: " + printable(log->errors.back().summary, true) : "";
  shown_line_ = script_failed ? log->errors.back().raised_at : SourceLine{};
}

void Workspace::adopt(const Picture& picture) {
  const bool is_new_file =
      !document_ || document_->path != picture.document->path || may_grow(*document_) != may_grow(*picture.document);
  if (is_new_file) watcher_ = std::make_unique<FileWatcher>(picture.document->path, may_grow(*picture.document), wake_);
  const bool is_same_graph =
      document_ == picture.document && graph_ == picture.graph && comparison_ == picture.comparison;
  const bool is_new_document = std::exchange(document_, picture.document) != picture.document;
  if (is_new_document) note_script_error();
  graph_ = picture.graph;
  comparison_ = picture.comparison;
  baseline_ = picture.comparison ? picture.baseline : std::nullopt;
  selected_change_ = -1;
  scene_ = picture.scene;
  presentation_ = picture.presentation;
  search_.set_outline(scene_ ? scene_->outline : nullptr);
  is_changing_graph_ = false;
  selection_ = {};
  item_to_show_ = picture.item_to_show;
  notice_.clear();
  if (!is_same_graph) steps_.set_graph(document_, comparison_ ? -1 : graph_);
  if (!picture.is_reload) {
    last_scene_.reset();
    last_graph_name_.clear();
  }
  if (is_new_document) {
    timeline_.reset();
    moment_ = -1;
  }
  if (scene_) adopt_scene(picture);
  if (is_new_document) adopt_script(picture.is_reload);
}

void Workspace::adopt_scene(const Picture& picture) {
  last_graph_name_ = document_->graphs[graph_].name;
  view_ = scene_->view;
  if (entry()->trace >= 0 && error_.empty()) {
    const TraceRecord& trace = document_->log()->traces[entry()->trace];
    const SourceLine defined_at = document_->log()->functions[trace.function].defined_at;
    shown_line_ = defined_at.is_known() ? defined_at : trace.called_at;
  }
  show(scene_, picture.coloring);
  const InferredShapes& inferred = scene_->outline->flat().inferred();
  if (inferred.replaces_stored && inferred.failed_op != kNoOp) go_to_op(inferred.failed_op);
  if (moment() != nullptr) follow_moment();
  if (!presentation_.focus.empty()) go_to_op(require_op(scene_->outline->flat(), presentation_.focus[0]));
}

void Workspace::show(std::shared_ptr<const Scene> scene, const Coloring& coloring) {
  last_scene_ = scene_ = std::move(scene);
  coloring_ = coloring;
  refresh_overlay();
}

void Workspace::open(const std::filesystem::path& path, const ViewRequest& request) {
  after_saving([this, path, request] {
    draw(
        loading_activity(path), [path](const std::stop_token& stop) { return load_any(path, stop); }, request, false);
  });
}

void Workspace::reload_with(Load load) {
  draw(loading_activity(document_->path), std::move(load),
       {last_graph_name_, {}, {}, without_focus(presentation_), baseline_}, true);
}

void Workspace::reload() {
  if (script_) return run_script();
  if (document_) reload_with([path = document_->path](const std::stop_token&) { return open_document(path); });
}

void Workspace::show_graph(int32_t graph) {
  const GraphEntry& wanted = document_->graphs[graph];
  // Traces of one function have much the same scopes, so the view carries over from one to the next.
  const bool is_sibling = scene_ && wanted.history >= 0 && wanted.history == entry()->history;
  redraw({wanted.name, {}, {}, without_focus(presentation_)}, is_sibling);
}

void Workspace::set_presentation(const Presentation& presentation) {
  if (!scene_) return;
  redraw({document_->graphs[graph_].name, {}, {}, presentation, baseline_},
         presentation.focus.empty() && presentation_.focus.empty());
}

void Workspace::compare_with(const Baseline& baseline) {
  if (scene_) redraw({document_->graphs[graph_].name, {}, {}, without_focus(presentation_), baseline}, false);
}

void Workspace::compare_with_closest(int32_t graph) {
  const int32_t earlier = closest_earlier_graph(*document_, graph);
  if (earlier < 0) return;
  redraw({document_->graphs[graph].name,
          {},
          {},
          without_focus(presentation_),
          Baseline{"", document_->graphs[earlier].name}},
         false);
}

void Workspace::go_to_change(int direction) {
  const int64_t count = comparison_ ? std::ssize(comparison_->diff.changes()) : 0;
  if (count == 0) return;
  const int64_t change =
      selected_change_ < 0 && direction < 0 ? count - 1 : (selected_change_ + direction + count) % count;
  go_to_op(comparison_->merged.changed_nodes[change]);
}

void Workspace::focus_on(const std::vector<OpId>& ops) {
  Presentation focused = presentation_;
  focused.focus.clear();
  for (const OpId op : ops) focused.focus.push_back(scene_->outline->flat().path(op));
  set_presentation(focused);
}

void Workspace::export_view(const std::filesystem::path& path, ExportOptions options) {
  if (!scene_) return;
  options.document = document_;
  options.title = document_->title_of(*entry());
  notice_.clear();
  exporter_.submit("Exporting", [this, path, options = std::move(options), scene = scene_,
                                 source = document_->path](const std::stop_token& stop) {
    check_export_target(path, source);
    Placer placer;
    export_file(path, scene->outline, scene->view, options, placer, stop);
    return [this, path] { notice_ = "Wrote " + printable(path.string()); };
  });
}

void Workspace::save_tensor(const std::filesystem::path& path, const Array& value) {
  notice_.clear();
  exporter_.submit("Saving", [this, path, value](const std::stop_token&) {
    write_file(path, write_npy(value));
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
  if (selection.op != kNoOp) shown_line_ = line_of(selection.op);
  if (comparison_) {
    const std::vector<NodeId>& changed = comparison_->merged.changed_nodes;
    const auto found = std::ranges::find(changed, selection.op);
    selected_change_ = found != changed.end() ? found - changed.begin() : -1;
  }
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
  mark_run();
  mark_moment();
}

}  // namespace tracescope
