#pragma once

// The sentences of a function's history, shared by the window and the `history` command. All are printable.

#include <span>
#include <string>
#include <vector>

#include "app/workspace/document/document.h"

namespace tracescope::inline app {

struct TraceCost {
  int64_t calls = 0;
  int64_t ops = 0;
  double seconds = 0;
};

/// Of the traces at these positions in the history.
TraceCost cost_of(const Document& document, const FunctionHistory& history, std::span<const int32_t> positions);
/// Of every trace after the first.
TraceCost retracing_cost(const Document& document, const FunctionHistory& history);
/// "Retracing cost 1.2 s and 900 ops", and whose time that is if not TensorFlow's; empty if there was none, or the file
/// does not say.
std::string retracing_cost_text(const Document& document, const FunctionHistory& history);

/// Of one call after the warm-up, on real TensorFlow; 0 if unknown.
double run_seconds(const Document& document, int32_t trace);
/// What is to be said of a function with jit_compile whose compilations are unknown; otherwise empty.
std::string unseen_compilations_text(const Document& document, const FunctionHistory& history);

/// One trace, or many like ones.
struct HistoryRow {
  std::string numbers;    ///< "#2", or "#2 to #300".
  std::string cost;       ///< Calls, ops and time.
  std::string signature;  ///< Of its first trace.
  std::vector<std::string> causes;
  std::string likeness;  ///< If its graph repeats an earlier one.
  std::string harmless;  ///< Why, if it is a retrace that needs no cure.
  std::string cures;     ///< Otherwise, which of the function's cures apply.
  SourceLine called_at;
  std::vector<std::string> compilations;  ///< XLA's, each with its cost and cause.
};

HistoryRow describe_row(const Document& document, const FunctionHistory& history, std::span<const int32_t> positions);

/// Its `cost` is the error, and `called_at` the line that raised it.
HistoryRow describe_failure(const Document& document, const FailureHistory& failed);

}  // namespace tracescope::inline app
