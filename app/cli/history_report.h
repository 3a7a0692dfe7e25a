#pragma once

#include <string>

#include "app/workspace/document/document.h"

namespace tracescope {

struct HistoryOptions {
  bool as_json = false;
  bool unfolded = false;       ///< The text has a row for every trace.
  bool with_internal = false;  ///< TensorFlow's own functions are listed too.

  bool includes(const FunctionHistory& history) const {
    return with_internal || history.function.origin != FunctionOrigin::kInternal;
  }
};

/// What `history` prints. Throws FileError if the document has no history.
std::string history_report(const Document& document, const HistoryOptions& options);

}  // namespace tracescope
