#pragma once

#include <memory>
#include <string>

#include "app/workspace/background_worker.h"
#include "viz/graph/search.h"
#include "viz/paint/paint.h"

namespace tracescope::inline app {

/// A query, and its hits in the graph that is shown. It searches in the background, so typing never waits.
/// For one thread.
class SearchSession {
 public:
  explicit SearchSession(std::function<void()> wake) : worker_(std::move(wake)) {}

  void set_query(std::string query, bool is_regex);
  /// Searches again if the graph is another one. Null clears the hits.
  void set_outline(std::shared_ptr<const Outline> outline);
  /// Returns whether there are new results.
  bool update();

  bool is_busy() const { return !worker_.activity().empty(); }
  const SearchResult& result() const { return result_; }
  /// Marks the boxes that hold hits, where nothing else marks them.
  void annotate(const Scene& scene, Overlay& overlay) const;

 private:
  void start();

  std::string query_;
  bool is_regex_ = false;
  std::shared_ptr<const Outline> outline_;
  SearchResult result_;
  bool has_changed_ = false;
  BackgroundWorker worker_;
};

}  // namespace tracescope::inline app
