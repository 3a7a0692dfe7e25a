#pragma once

// What a recorder has read in a function's source, or seen it do. app/python/tracescope/_study writes these.

#include <cstdint>
#include <string>

#include "formats/trace/trace_log.h"

namespace tracescope {

/// Its texts may hold any bytes. A path names an argument or a place in one, as a Cause's does.
struct FunctionNote {
  enum class Topic : uint8_t {
    // The body uses the argument at the path `subject` in the expression `text`:
    kPythonUse,    ///< in a way that a tensor cannot serve; `detail` says why.
    kArithmetic,   ///< with another operand, whose dtype it takes.
    kOtherUse,     ///< as an argument or an index, where its own dtype may matter.
    kControl,      ///< to steer a branch or loop that AutoGraph can convert.
    kStaticShape,  ///< for the sizes of the axes from `first` up to `last`, or to the end if that is 0. Negative ones
                   ///< count from the end. `detail` is what would do instead, if that is known.
    kAttribute,    ///< for a plain value that the object holds.

    /// With the option `subject` set, the `first` lines that make the tf.function are `text`, the option, and `detail`.
    kWrapping,
    kArgument,    ///< A call passes the parameter `subject` in the bytes from `first` to `last` of its line.
    kLoopAround,  ///< The line lies in the loop at line `first`, or with 0 in none.
    kUnrolled,    ///< The Python loop made `last` ops in `first` rounds.
    kFrozen,      ///< `subject` was `text` when it was traced, and `detail` at a later call. Either may be empty.
    kDrawn,       ///< `subject`, a random function or a clock of Python's, is called while tracing.
    /// The cure of the kind `subject` and the path `text` left `last` traces of `first`, or raised the error `detail`.
    kTrial,
  };

  std::string function;
  SourceLine defined_at;
  Topic topic = Topic::kPythonUse;
  SourceLine at;
  std::string subject;
  std::string text;
  std::string detail;
  int64_t first = 0;
  int64_t last = 0;
};

}  // namespace tracescope
