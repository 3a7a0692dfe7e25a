#include "app/workspace/step_session.h"

#include "formats/text.h"

namespace tracescope {
namespace {

constexpr std::chrono::milliseconds kRunTimePerUpdate{20};

}  // namespace

void StepSession::set_graph(std::shared_ptr<const Document> document, int32_t graph) {
  cancel();
  debugger_.reset();
  problem_.clear();
  inputs_.clear();
  breakpoints_.clear();
  follow(std::move(document), graph);
  request_ = {};
  request_.keeps_outputs = true;
  request_.fill = "random";
  request_.call = replayable_.empty() ? -1 : replayable_[0];
}

void StepSession::follow(std::shared_ptr<const Document> document, int32_t graph) {
  document_ = std::move(document);
  graph_ = graph;
  replayable_ = can_run() ? replayable_calls(*document_, document_->graphs[graph]) : std::vector<int32_t>();
  if (std::ranges::count(replayable_, request_.call) == 0) request_.call = -1;
}

void StepSession::cancel() {
  if (!activity().empty()) problem_ = "Loading was cancelled.";
  loader_.cancel();
  waiting_.clear();
}

void StepSession::set_request(RunRequest request) {
  request_ = std::move(request);
  cancel();
  debugger_.reset();
  problem_.clear();
  has_moved_ = true;
  prepare();
}

void StepSession::set_feed(const std::string& name, const std::string& text) {
  RunRequest changed = request_;
  std::erase_if(changed.feeds, [&](const auto& feed) { return feed.first == name; });
  if (!text.empty()) changed.feeds.emplace_back(name, text);
  set_request(std::move(changed));
}

void StepSession::prepare() {
  if (!can_run() || debugger_ || !activity().empty() || !problem_.empty()) return;
  loader_.submit("Loading the graph and its variables", [this, document = document_, graph = graph_,
                                                         request = request_](const std::stop_token& stop) {
    auto debugger = std::make_shared<Debugger>(PreparedRun(*document, document->graphs[graph], request, stop));
    return [this, debugger] {
      debugger_ = debugger;
      inputs_ = debugger->setup().inputs;
      apply_breakpoints();
      has_moved_ = true;
    };
  });
}

void StepSession::run(Command command) {
  problem_.clear();
  waiting_.push_back(std::move(command));
  prepare();
}

void StepSession::run_to(OpId op, const std::string& path) {
  run([this, op, path](Debugger& debugger) {
    if (debugger.setup().is_needed[op] || std::ranges::count(request_.fetches, path) > 0) return debugger.run_to(op);
    RunRequest wider = request_;
    wider.fetches.push_back(path);
    set_request(std::move(wider));
    run_to(op, path);
  });
}

void StepSession::toggle_breakpoint(const std::string& text) {
  if (std::erase(breakpoints_, text) == 0) breakpoints_.push_back(text);
  problem_.clear();
  if (debugger_) apply_breakpoints();
  prepare();
}

void StepSession::apply_breakpoints() {
  debugger_->breakpoints.clear();
  for (const std::string& text : std::exchange(breakpoints_, {})) {
    try {
      debugger_->breakpoints.emplace_back(text, debugger_->flat());
      breakpoints_.push_back(text);
    } catch (const UsageError& error) {
      problem_ = printable(error.what());
    }
  }
}

bool StepSession::update() {
  try {
    loader_.finish_pending();
    // Each command gets its moment, so that quick presses of a key all count.
    while (debugger_ && (!waiting_.empty() || is_running())) {
      const std::shared_ptr<Debugger> debugger = debugger_;
      if (!waiting_.empty()) {
        const Command command = std::move(waiting_.front());
        waiting_.erase(waiting_.begin());
        command(*debugger);
      }
      debugger->advance(std::chrono::steady_clock::now() + kRunTimePerUpdate);
      has_moved_ = true;
      if (waiting_.empty()) break;
    }
  } catch (const std::exception& failure) {
    waiting_.clear();
    debugger_.reset();
    problem_ = printable(failure.what());
  }
  return !is_running() && std::exchange(has_moved_, false);
}

}  // namespace tracescope
