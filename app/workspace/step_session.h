#pragma once

#include <functional>
#include <memory>

#include "app/workspace/background_worker.h"
#include "app/workspace/debugger.h"

namespace tracescope {

/// The window's debugging of one graph: what to feed it, where to stop, and the run itself. Loading happens in the
/// background, and a command that comes before it has finished waits for it. For one thread.
class StepSession {
 public:
  using Command = std::function<void(Debugger&)>;

  /// `wake` is called from another thread when `update` has something to do.
  explicit StepSession(std::function<void()> wake) : loader_(std::move(wake)) {}

  /// Forgets everything. With -1, there is nothing to run.
  void set_graph(std::shared_ptr<const Document> document, int32_t graph);
  /// The same graph, in a file that has grown.
  void follow(std::shared_ptr<const Document> document, int32_t graph);
  /// Loads or runs for a moment. Returns whether the run has come to rest at another place.
  bool update();
  void cancel();

  bool can_run() const { return graph_ >= 0; }
  bool is_running() const { return debugger_ && debugger_->is_running(); }
  const std::string& activity() const { return loader_.activity(); }
  /// Null until it is loaded, and while it is loaded anew.
  const Debugger* debugger() const { return debugger_.get(); }
  /// Why it could not be loaded, or a breakpoint not be set. Printable.
  const std::string& problem() const { return problem_; }
  const std::vector<int32_t>& replayable() const { return replayable_; }
  /// As of the last load that worked.
  const std::vector<PreparedRun::Input>& inputs() const { return inputs_; }

  const RunRequest& request() const { return request_; }
  /// Starts the run anew.
  void set_request(RunRequest request);
  /// With an empty text, the tensor is no longer fed.
  void set_feed(const std::string& name, const std::string& text);
  /// Loads the graph, unless that has been done or tried.
  void prepare();
  void run(Command command);
  /// If the run does not include the op, it starts anew with it.
  void run_to(OpId op, const std::string& path);

  const std::vector<std::string>& breakpoints() const { return breakpoints_; }
  /// Adds it, or removes it if it is there.
  void toggle_breakpoint(const std::string& text);

 private:
  void apply_breakpoints();

  std::shared_ptr<const Document> document_;
  int32_t graph_ = -1;
  std::vector<int32_t> replayable_;
  RunRequest request_;
  std::vector<PreparedRun::Input> inputs_;
  std::vector<std::string> breakpoints_;
  std::shared_ptr<Debugger> debugger_;
  std::vector<Command> waiting_;
  std::string problem_;
  bool has_moved_ = false;
  BackgroundWorker loader_;
};

}  // namespace tracescope
