#pragma once

#include <string_view>
#include <vector>

#include "formats/trace/trace_log.h"

namespace tracescope::inline app {

struct PrintedLine {
  std::string_view text;  ///< Into the log.
  OutputPhase phase = OutputPhase::kEager;
  bool is_error = false;  ///< It is part of a traceback.
  int32_t output = 0;     ///< Index into the log's outputs; for a traceback, their count.
};

/// All that the program printed, and then any traceback.
std::vector<PrintedLine> printed_lines(const TraceLog& log);

/// Only so many lines of each run are compared.
inline constexpr size_t kMostComparedLines = 2000;

/// For each compared line of `own`, whether it is left over when as many as can be are paired, in order, with equal
/// lines of `other`.
std::vector<bool> unpaired_lines(const std::vector<PrintedLine>& own, const std::vector<PrintedLine>& other);

}  // namespace tracescope::inline app
