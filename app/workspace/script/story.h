#pragma once

// The words of the replay, shared by the window, the HTML page and `history --replay`. All are printable.

#include <stop_token>
#include <string>
#include <vector>

#include "app/workspace/script/call_values.h"
#include "app/workspace/script/timeline.h"

namespace tracescope::inline app {

/// All there is to say at one moment.
struct Telling {
  enum class Tone : uint8_t { kPlain, kTraceTime, kRunTime, kError };
  struct CachedKey {
    std::string text;   ///< "#1 x: float32[2]".
    bool fits = false;  ///< It is the graph in use.
  };
  struct Variable {
    std::string name;
    std::string value;
    std::string earlier;  ///< If it has just changed.
  };

  Tone tone = Tone::kPlain;
  std::string heading;
  std::string text;
  std::string key;       ///< Of a lookup.
  std::string function;  ///< Whose cache that is; empty if none is in use.
  std::vector<CachedKey> cache;
  std::vector<std::string> causes;  ///< Of a miss.
  std::vector<Variable> variables;
  CallValues values;  ///< Of a run.
};

/// A run may be computed again, which takes up to two seconds, unless `with_values` is off. Any thread may call this.
/// Throws FileError or Cancelled.
Telling tell_moment(const Document& document, const Timeline& timeline, size_t index, bool with_values = true,
                    const std::stop_token& stop = {});

}  // namespace tracescope::inline app
