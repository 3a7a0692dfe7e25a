#pragma once

#include <string>
#include <vector>

#include "formats/trace_log.h"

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
  std::string detail;  ///< Such as "axis 0: 32 → 7".

  /// A sentence for people.
  std::string to_string() const;
};

/// What differs between two signatures, one cause per leaf and kind.
std::vector<Cause> differences(const Signature& before, const Signature& after);

struct TraceHistory {
  int32_t trace = 0;     ///< Index into TraceLog::traces.
  int32_t closest = -1;  ///< Position, in the same function's list, of the earlier trace it is compared with.
  int64_t calls = 0;
  std::vector<Cause> causes;
};

/// All the `tf.function` objects made from one piece of code count as one function.
struct FunctionHistory {
  FunctionRecord function;
  std::vector<TraceHistory> traces;
  std::vector<int32_t> calls;  ///< Indices into TraceLog::calls.
};

/// Explains every trace in a log, whoever recorded it. Functions come in the order of their first record.
std::vector<FunctionHistory> explain_traces(const TraceLog& log);

}  // namespace tracescope
