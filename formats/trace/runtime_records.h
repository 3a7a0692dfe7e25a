#pragma once

// What `trace --profile` records of how real TensorFlow ran a trace.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "formats/system/bytes.h"

namespace tracescope::inline formats {

/// A trace's graph after Grappler, TensorFlow's optimiser. Its parameters have the names of the trace's placeholders.
struct OptimizedRecord {
  int32_t trace = 0;
  Bytes graph_def;
};

struct ProfileRecord {
  int32_t call = 0;
  double seconds = 0;       ///< The whole call, as Python saw it.
  Bytes xspace;             ///< See profile.h.
  bool is_warm_up = false;  ///< It was the trace's first call, or XLA compiled during it.
};

struct CompilationRecord {
  int32_t call = 0;     ///< During which it happened.
  int32_t trace = 0;    ///< The program's own compiled function, or else the one that was called.
  int64_t program = 0;  ///< By which a profile names the result.
  double seconds = 0;
  bool is_estimate = false;  ///< The call was not profiled, so this is how much longer it took than the fastest.
  /// Each name with its type, such as "int32[2]", and for a few integers their value after " = ".
  std::vector<std::pair<std::string, std::string>> arguments;
  Bytes hlo_module;  ///< Empty after a trace's first 16.
};

struct RuntimeRecords {
  std::vector<OptimizedRecord> optimized;
  std::vector<ProfileRecord> profiles;
  std::vector<CompilationRecord> compilations;
  std::vector<std::string> gaps;  ///< What could not be recorded, and why.
};

}  // namespace tracescope::inline formats
