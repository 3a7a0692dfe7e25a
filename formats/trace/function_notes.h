#pragma once

// What a recorder has read in a function's source, or seen it do. app/python/tracescope/_study writes these. Their
// texts may hold any bytes. A path names an argument or a place in one, as a Cause's does.

#include <cstdint>
#include <string>
#include <variant>

#include "formats/trace/trace_log.h"

namespace tracescope::inline formats {

/// An expression of the body that uses an argument.
struct ArgumentUse {
  enum class Kind : uint8_t {
    kPython,       ///< A tensor cannot serve there.
    kArithmetic,   ///< The argument meets another operand, whose dtype it takes.
    kOther,        ///< It is an argument or an index, where its own dtype may matter.
    kControl,      ///< It steers a branch or loop that AutoGraph can convert.
    kStaticShape,  ///< The expression reads some of its sizes.
    kAttribute,    ///< The expression reads a plain value that the object holds.
  };

  Kind kind = Kind::kPython;
  std::string path;
  std::string expression;
  std::string obstacle;     ///< For kPython: why a tensor cannot serve.
  bool is_key = false;      ///< For kPython: it picks an item of a Python container.
  std::string replacement;  ///< For kStaticShape: an expression that reads the sizes at run time, if one is known.
  /// For kStaticShape: the axes that are read. Negative ones count from the end, and an end of 0 means all the rest.
  int64_t first_axis = 0;
  int64_t end_axis = 0;
};

/// How the lines that make the tf.function read with one more option.
struct DecoratorLines {
  std::string option;
  std::string before;  ///< The text before the option.
  std::string after;
  int64_t line_count = 0;
};

/// The bytes of its line in which a call passes a parameter.
struct PassedArgument {
  std::string parameter;
  int64_t start = 0;
  int64_t end = 0;
};

struct EnclosingLoop {
  int64_t line = 0;  ///< It is 0 if the noted line lies in no loop.
};

struct UnrolledLoop {
  int64_t rounds = 0;
  int64_t op_count = 0;
};

/// A Python value that the graph took, and that has changed since. Either value's text may be empty.
struct FrozenValue {
  std::string name;
  std::string when_traced;
  std::string later;
};

/// A random function or a clock of Python's that is called while tracing.
struct PythonDraw {
  std::string function;
  bool is_clock = false;
};

struct CureTrial {
  std::string kind;  ///< The cure's, as is the path.
  std::string path;
  std::string error;  ///< It is empty unless tracing raised.
  int64_t traces_before = 0;
  int64_t traces_after = 0;
};

struct FunctionNote {
  using Fact = std::variant<ArgumentUse, DecoratorLines, PassedArgument, EnclosingLoop, UnrolledLoop, FrozenValue,
                            PythonDraw, CureTrial>;

  std::string function;
  SourceLine defined_at;
  SourceLine at;
  Fact fact;
};

}  // namespace tracescope::inline formats
