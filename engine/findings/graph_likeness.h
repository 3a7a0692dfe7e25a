#pragma once

// What the graphs of two traces say about a retrace. A graph that cannot be read is like no other.

#include <set>

#include "formats/trace/trace_log.h"

namespace tracescope::inline engine {

/// Worked out once for a trace and all its copies, so a file that grows costs only its new graphs. Thread-safe.
const GraphMemo& memo_of(const TraceRecord& trace);

/// From the least difference to the most.
enum class Likeness : uint8_t { kSame, kOtherValues, kOtherVariables, kOtherOps };

/// Values are constants and captured tensors.
Likeness likeness_of(const TraceRecord& one, const TraceRecord& other);

/// The dtypes of the constants, made on one of these lines, whose values differ between the two. A Python number takes
/// the dtype of the tensor that it meets, so this tells what that was.
std::set<DType> dtypes_of_changed_constants(const TraceRecord& one, const TraceRecord& other,
                                            const std::vector<SourceLine>& lines);

}  // namespace tracescope::inline engine
