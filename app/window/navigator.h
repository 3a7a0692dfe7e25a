#pragma once

#include <memory>
#include <string>
#include <vector>

#include "app/window/ui.h"

namespace tracescope {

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
  };

  void list_graphs(const Document& document);
  void draw_graphs(const Ui& ui);
  void draw_scopes(const Ui& ui);

  std::shared_ptr<const Document> document_;
  std::string filter_;
  std::vector<Row> rows_;
  const GraphEntry* shown_entry_ = nullptr;
  std::shared_ptr<const Scene> scene_;
  std::vector<BoxId> groups_;
};

}  // namespace tracescope
