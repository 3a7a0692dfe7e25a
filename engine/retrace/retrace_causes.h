#pragma once

#include <string>
#include <vector>

#include "formats/trace/trace_log.h"

namespace tracescope {

enum class CauseKind { kFirst, kShape, kDType, kValue, kStructure, kType, kObject, kVariables, kNewFunction };

/// "first", "shape", "new-function" and so on, as in the JSON of `history`.
std::string_view cause_name(CauseKind kind);

/// One reason why no earlier trace could serve a call.
struct Cause {
  CauseKind kind = CauseKind::kFirst;
  std::string argument;  ///< The parameter's name.
  std::string path;      ///< The place inside it, such as "batch['ids']".
  std::string before;
  std::string after;
  std::string detail;     ///< Such as "axis 0: 32 → 7".
  std::vector<int> axes;  ///< Those that differ, for shapes of one rank.

  /// A sentence for people.
  std::string to_string() const;
};

/// What differs between two signatures, one cause per leaf and kind.
std::vector<Cause> differences(const Signature& before, const Signature& after);

/// A change to the program that stops retraces. Its texts are printable.
struct Cure {
  std::string kind;  ///< As in the JSON of `history`.
  std::string path;  ///< The argument that it is about, if it is about one.
  std::string text;
  std::string code;  ///< Python to paste, if there is any.
  SourceLine place;
};

/// Something that counting traces does not show. Its text is printable.
struct Finding {
  std::string kind;  ///< As in the JSON of `history`.
  std::string text;
  SourceLine place;
};

struct TraceHistory {
  int32_t trace = 0;     ///< Index into TraceLog::traces.
  int32_t closest = -1;  ///< Position, in the same function's list, of the earlier trace it is compared with.
  int64_t calls = 0;
  std::vector<Cause> causes;   ///< Never empty.
  std::vector<int32_t> cures;  ///< Indices into the function's cures.
  std::string harmless_because;
  int32_t like = -1;  ///< Position of the earliest trace with the same graph, or the same but for constants.
  bool differs_in_constants = false;

  bool is_harmless() const { return cures.empty(); }
};

/// All the `tf.function` objects made from one piece of code count as one function.
struct FunctionHistory {
  FunctionRecord function;
  std::vector<TraceHistory> traces;
  std::vector<int32_t> calls;       ///< Indices into TraceLog::calls.
  std::vector<int32_t> rejections;  ///< Indices into TraceLog::rejections.
  std::vector<Cure> cures;
  std::vector<Finding> findings;
  /// The positions of all traces, with many like ones together, in the order of each row's first.
  std::vector<std::vector<int32_t>> rows;
};

/// Explains every trace in a log, whoever recorded it. Functions come in the order of their first record. One
/// has no trace only if all of its calls were rejected.
std::vector<FunctionHistory> explain_traces(const TraceLog& log);

}  // namespace tracescope
