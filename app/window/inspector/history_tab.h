#pragma once

#include <set>

#include "app/window/context/ui.h"

namespace tracescope::inline app {

/// Why the shown function was traced each time, what that cost and what would cure it.
class HistoryTab {
 public:
  /// The shown graph must be a trace.
  void draw(const Ui& ui);

 private:
  /// One of the history's rows, or one trace of a row that has been unfolded.
  struct Card {
    std::span<const int32_t> positions;
    float height = 0;  ///< When it was last drawn, so that cards out of sight cost nothing.
  };

  void list_cards(const FunctionHistory& history);
  void draw_cards(const Ui& ui, const FunctionHistory& history, bool scrolls_to_shown);

  /// Keeps alive what the cards point into.
  std::shared_ptr<const Document> document_;
  const FunctionHistory* history_ = nullptr;
  std::string heading_;
  std::string shown_name_;
  std::string cost_;
  std::vector<size_t> shown_calls_;
  std::vector<Card> cards_;
  std::set<int32_t> unfolded_;  ///< Rows, by their first position.
};

}  // namespace tracescope::inline app
