#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>

namespace tracescope::inline engine {

/// Which exception TensorFlow raises in the same place. It often depends on the moment: a dtype mismatch is
/// kInvalidArgument when run eagerly and kType while tracing.
enum class ErrorKind {
  kType,
  kValue,
  kRuntime,
  kInvalidArgument,
  kFailedPrecondition,
  kInaccessibleTensor,
  kLookup,       ///< An op has no gradient rule.
  kUnsupported,  ///< TensorFlow can do this and the built-in engine cannot.
  kOutOfRange,   ///< An iterator has ended.
};

/// Every failure of the engine.
class EngineError : public std::runtime_error {
 public:
  EngineError(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

[[noreturn]] void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args args);

template <typename FormatString>
fmt::string_view text_of_format(const FormatString& format) {
#if FMT_VERSION >= 100000
  return format.get();
#else
  return format;
#endif
}

template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw_formatted(kind, text_of_format(format), fmt::make_format_args(args...));
}

/// For shape rules and kernels. The caller adds the op and its inputs to the message.
template <typename... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) throw_formatted(ErrorKind::kInvalidArgument, text_of_format(format), fmt::make_format_args(args...));
}

}  // namespace tracescope::inline engine
