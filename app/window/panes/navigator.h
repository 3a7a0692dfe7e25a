#pragma once

#include <memory>
#include <string>
#include <vector>

#include "app/window/context/ui.h"

namespace tracescope::inline app {

/// The left pane: the document's functions and graphs, and the scopes of the one that is shown.
class Navigator {
 public:
  void draw(const Ui& ui);

 private:
  /// A heading, or the graph of that index.
  struct Row {
    std::string text;
    std::string detail;
    int32_t graph = -1;
    std::span<const int32_t> positions;  ///< In its function's history, of the like traces that it stands for.
    bool is_internal_switch = false;
  };

  void list_graphs(const Document& document);
  void list_traces(const Document& document, const FunctionHistory& history);
  void draw_graphs(const Ui& ui);
  void draw_scopes(const Ui& ui);

  std::shared_ptr<const Document> document_;
  std::string filter_;
  std::vector<Row> rows_;
  bool shows_internal_ = false;
  int32_t shown_graph_ = -1;
  std::shared_ptr<const Scene> scene_;
  std::vector<BoxId> groups_;
};

}  // namespace tracescope::inline app
