#pragma once

#include <functional>
#include <string>

#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

/// Stands between an executor and the ops whose outputs come from outside or from chance, to record those outputs or
/// to feed recorded ones back. It is called on the executor's thread.
class OutsideOps {
 public:
  virtual ~OutsideOps() = default;

  /// Asked for every kernel that runs, so it must be quick.
  virtual bool may_concern(const OpNode& node) const = 0;
  /// The op's outputs, or nothing if the executor is to compute them as usual. `place` is as in OutsideOp, and
  /// `earlier_runs` counts the op's runs at that place. Throws EngineError.
  virtual std::optional<Arrays> outputs_of(const OpNode& node, const std::string& place, int64_t earlier_runs,
                                           const std::function<Arrays()>& compute) = 0;
};

}  // namespace tracescope::inline engine
