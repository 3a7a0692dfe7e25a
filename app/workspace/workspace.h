#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "app/workspace/background_worker.h"
#include "app/workspace/document/comparison.h"
#include "app/workspace/document/highlights.h"
#include "app/workspace/document/view_request.h"
#include "app/workspace/export/export_file.h"
#include "app/workspace/file_watcher.h"
#include "app/workspace/script/script_buffer.h"
#include "app/workspace/script/timeline.h"
#include "app/workspace/search_session.h"
#include "app/workspace/step_session.h"

namespace tracescope {

/// All that the window shows and every command that it offers, without the window. Commands return at once; slow
/// work happens in the background, and `update` takes up its results. A failure becomes `error()` and leaves the last
/// good picture in place. All methods are for one thread.
class Workspace {
 public:
  /// `wake` is called from other threads when `update` has something to do.
  explicit Workspace(std::function<void()> wake);

  void update();

  /// Null until a file is open.
  const std::shared_ptr<const Document>& document() const { return document_; }
  /// Null if no graph is shown. In a comparison, the merged graph.
  const GraphEntry* entry() const;
  /// Among the document's graphs; -1 if none is shown. In a comparison, the later graph.
  int32_t graph_index() const { return graph_; }
  /// Null unless the picture is one.
  const Comparison* comparison() const { return comparison_.get(); }
  /// The line that made an op of the picture.
  SourceLine line_of(OpId op) const;
  const std::shared_ptr<const Scene>& scene() const { return scene_; }
  const Presentation& presentation() const { return presentation_; }
  SearchSession& search() { return search_; }
  const Overlay& overlay() const { return overlay_; }
  const Selection& selection() const { return selection_; }
  /// The source line of the selection, or of whatever was pointed at last.
  SourceLine shown_line() const { return shown_line_; }
  /// What is happening in the background; empty when idle.
  std::string activity() const;
  const std::string& error() const { return error_; }
  const std::string& notice() const { return notice_; }
  /// An item that the canvas should bring into view, once.
  ItemId take_item_to_show();

  /// A script is traced first.
  void open(const std::filesystem::path& path, const ViewRequest& request = {});
  /// Opens the file again, keeping the graph and the open scopes.
  void reload();
  void cancel();
  void dismiss_error() { error_.clear(); }
  void show_graph(int32_t graph);
  void set_presentation(const Presentation& presentation);
  /// One op for its neighbourhood, two for the paths between them, or none to see everything again.
  void focus_on(const std::vector<OpId>& ops);
  void export_view(const std::filesystem::path& path, ExportOptions options);

  /// `show_graph` leaves a comparison.
  void compare_with(const Baseline& baseline);
  void compare_with_closest(int32_t graph);
  /// Index into the comparison's changes; -1 unless a changed op is selected.
  int64_t selected_change() const { return selected_change_; }
  /// To the next change, or with -1 the previous, around the ends.
  void go_to_change(int direction);

  void toggle(ItemId group);
  void open_to_depth(int depth);
  void select(const Selection& selection);
  /// Selects the op, opens the way to it and brings it into view.
  void go_to_op(OpId op);
  void go_to_item(ItemId item);
  void show_line(SourceLine line) { shown_line_ = line; }

  /// Null unless the open file is a script.
  ScriptBuffer* script() { return script_.get(); }
  /// Opens a script without running it.
  void show_script(const std::filesystem::path& path);
  /// As it is in the editor.
  void run_script();
  /// Returns whether it worked.
  bool save_script(const std::filesystem::path& path);
  /// Does it now, or if the script has edits, once the question of saving them is answered.
  void after_saving(std::function<void()> action);
  bool has_save_question() const { return static_cast<bool>(waiting_for_save_); }
  void answer_save_question(bool goes_on);
  /// While on, each run is followed by one in which no function is traced.
  void compare_eagerly(bool is_on);
  bool compares_eagerly() const { return compares_eagerly_; }
  const std::shared_ptr<const Document>& eager_run() const { return eager_run_; }
  const std::optional<Lesson>& lesson() const { return lesson_; }
  const std::vector<CheckResult>& exercise() const { return exercise_; }
  void show_solution();

  /// Null unless the document is a trace. Made on first use.
  const Timeline* timeline();
  /// Null, and -1, unless the program is being replayed.
  const Moment* moment() const;
  int64_t moment_index() const { return moment_; }
  void go_to_moment(int64_t index);

  StepSession& steps() { return steps_; }
  bool is_running() const { return steps_.is_running(); }
  /// The picture follows the run to wherever the command leaves it, and opens the scopes there.
  void debug(StepSession::Command command);
  /// These two leave closed scopes closed.
  void step_over();
  void step_out();
  void run_to_selection();
  void toggle_breakpoint(const std::string& text);
  void save_tensor(const std::filesystem::path& path, const Array& value);

 private:
  /// What a background job hands over. The scene is null for a document without graphs.
  struct Picture {
    std::shared_ptr<const Document> document;
    int32_t graph = -1;
    std::shared_ptr<const Scene> scene;
    Presentation presentation;
    Coloring coloring;
    ItemId item_to_show = kNoItem;
    std::shared_ptr<const Comparison> comparison;
    std::optional<Baseline> baseline;
    bool is_reload = false;
  };
  using Load = std::function<std::shared_ptr<const Document>(const std::stop_token&)>;

  /// With `keep_view`, the scopes that are open now stay open, by name, and the graph is the one of the same name.
  void draw(std::string activity, Load load, ViewRequest request, bool keep_view);
  void redraw(ViewRequest request, bool keep_view);
  void adopt(const Picture& picture);
  void adopt_scene(const Picture& picture);
  void note_script_error();
  void follow_file();
  void adopt_grown(const std::shared_ptr<const Document>& document);
  void show(std::shared_ptr<const Scene> scene, const Coloring& coloring);
  void set_view(const ViewState& view);
  void refresh_overlay();
  void reload_with(Load load);
  void follow_script();
  void adopt_script(bool is_rerun);
  void follow_moment();
  void mark_moment();
  void mark_run();
  void follow_step();

  std::function<void()> wake_;
  std::shared_ptr<const Document> document_;
  int32_t graph_ = -1;
  std::shared_ptr<const Comparison> comparison_;
  std::optional<Baseline> baseline_;
  int64_t selected_change_ = -1;
  std::shared_ptr<const Scene> scene_;
  /// The view that the user has asked for, which the scene catches up with.
  ViewState view_;
  bool is_changing_graph_ = false;
  Presentation presentation_;
  Coloring coloring_;
  Selection selection_;
  SourceLine shown_line_;
  ItemId item_to_show_ = kNoItem;
  Overlay overlay_;
  std::string error_;
  std::string notice_;
  /// The last scene and its graph's name, which outlast a run that made no graph.
  std::shared_ptr<const Scene> last_scene_;
  std::string last_graph_name_;
  std::unique_ptr<ScriptBuffer> script_;
  std::function<void()> waiting_for_save_;
  std::optional<Lesson> lesson_;
  std::vector<CheckResult> exercise_;
  bool compares_eagerly_ = false;
  std::shared_ptr<const Document> eager_run_;
  std::unique_ptr<Timeline> timeline_;
  int64_t moment_ = -1;
  bool reveals_step_ = true;
  std::unique_ptr<FileWatcher> watcher_;
  // The workers come last, so that their jobs end before what they use is destroyed.
  std::atomic<const char*> stage_ = "";
  Placer placer_;
  SearchSession search_;
  StepSession steps_;
  BackgroundWorker worker_;
  BackgroundWorker exporter_;
  BackgroundWorker follower_;
  BackgroundWorker eager_runner_;
};

}  // namespace tracescope
