#pragma once

// Finds Python loops in recorded source text, by indentation. Nothing is parsed or run, so odd layouts can mislead it.

#include <string_view>
#include <vector>

#include "formats/trace/trace_log.h"

namespace tracescope {

/// The log must outlive it.
class SourceLoops {
 public:
  explicit SourceLoops(const TraceLog& log);

  /// The innermost loop or comprehension around a line, within the same function; unknown if there is none.
  SourceLine loop_around(SourceLine place) const;
  /// The first loop in the body of the function that is defined at a line.
  SourceLine first_loop_in(SourceLine definition) const;

 private:
  std::vector<std::vector<std::string_view>> lines_;
};

}  // namespace tracescope
