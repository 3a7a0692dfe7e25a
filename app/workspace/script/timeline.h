#pragma once

#include <string>
#include <vector>

#include "app/workspace/document/document.h"
#include "formats/graph/flat_graph.h"

namespace tracescope {

/// One step in the replay of a program.
struct Moment {
  enum class Kind {
    kPrint,  ///< Outside any trace.
    kMiss,   ///< A key was looked up in vain, so a trace begins.
    kHit,    ///< It was found, so Python skips the body.
    kOp,     ///< While tracing, a line made an op.
    kTracePrint,
    kRun,  ///< The graph runs.
    kRunPrint,
  };

  Kind kind = Kind::kPrint;
  SourceLine line;
  int32_t trace = -1;  ///< Whose graph is on show.
  int32_t call = -1;   ///< For a lookup that a call made.
  OpId op = kNoOp;
  int32_t made_count = -1;   ///< How many of the trace's ops exist; -1 for all.
  int32_t output_count = 0;  ///< How many of the log's outputs have been printed.
};

/// A recorded run, in the order in which a person would tell it. Immutable, so any thread may read it.
struct Timeline {
  /// A longer run is cut off.
  static constexpr size_t kMostMoments = 100'000;

  /// The document must be a trace. Throws FileError.
  explicit Timeline(const Document& document);

  std::vector<Moment> moments;
  /// Per trace, and op of its graph with calls opened: how many ops were made before it.
  std::vector<std::vector<int32_t>> birth_order;
};

/// The key that a lookup used: the trace's signature, with the call's real shapes where they were recorded.
Signature key_of(const TraceLog& log, const Moment& lookup);

/// The lines of a function's body, as [first, end), judged by their indentation.
std::pair<int32_t, int32_t> body_lines(const TraceLog& log, SourceLine definition);

}  // namespace tracescope
