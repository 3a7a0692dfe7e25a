#include "engine/core/error.h"

namespace tracescope::inline engine {

void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  throw EngineError(kind, fmt::vformat(format, args));
}

}  // namespace tracescope::inline engine
