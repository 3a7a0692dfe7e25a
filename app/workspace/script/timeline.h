#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "app/workspace/document/document.h"
#include "formats/graph/flat_graph.h"

namespace tracescope::inline app {

/// One step in the replay of a program.
struct Moment {
  enum class Kind {
    kPrint,  ///< Outside any trace.
    kMiss,   ///< A key was looked up in vain, so a trace begins.
    kHit,    ///< It was found, so Python skips the body.
    kOp,     ///< While tracing, a line made an op.
    kTracePrint,
    kChange,   ///< Tracing has changed a Python variable.
    kFailure,  ///< The trace raised an error.
    kRefusal,  ///< The call did not fit the function's signature.
    kRun,      ///< The graph runs.
    kRunPrint,
    kError,  ///< The script ended in failure.
  };

  Kind kind = Kind::kPrint;
  SourceLine line;
  int32_t graph = -1;   ///< Which of the document's is on show.
  int32_t record = -1;  ///< The log's call, for a lookup or run that a call made; its rejection, for a refusal.
  OpId op = kNoOp;
  int32_t made_count = -1;   ///< How many of the graph's ops exist; -1 for all.
  int32_t output_count = 0;  ///< How many of the log's outputs have been printed.
  int32_t state = -1;        ///< The log's latest Python variables.
  std::string_view op_type;  ///< Into the document.
};

/// A recorded run, in the order in which a person would tell it. Immutable, so any thread may read it.
struct Timeline {
  /// A longer run is cut off.
  static constexpr size_t kMostMoments = 100'000;

  /// The document must be a trace. Throws FileError or Cancelled.
  explicit Timeline(const Document& document, const std::stop_token& stop = {});

  /// Whether the op has been made by that moment.
  bool exists(const Moment& moment, OpId op) const {
    return moment.made_count < 0 || birth_order[moment.graph][op] < moment.made_count;
  }

  std::vector<Moment> moments;
  /// Per graph of the document, and op of it with calls opened: how many ops were made before it.
  std::vector<std::vector<int32_t>> birth_order;
};

/// The trace, whole or failed, that a graph of a trace file comes from.
const TraceRecord& trace_of(const Document& document, int32_t graph);

/// The lines of a function's body, as [first, end), judged by their indentation.
std::pair<int32_t, int32_t> body_lines(const TraceLog& log, SourceLine definition);

}  // namespace tracescope::inline app
