#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "app/workspace/document.h"
#include "engine/stepper.h"
#include "viz/paint.h"

namespace tracescope {

/// The calls of a trace whose inputs were kept, as indices into the log's calls.
std::vector<int32_t> replayable_calls(const Document& document, const GraphEntry& entry);

/// Stepping through one recorded call, tied to the picture of its graph. For one thread.
class StepSession {
 public:
  /// Throws EngineError, FormatError or FileError if the call cannot be replayed.
  StepSession(const Document& document, const GraphEntry& entry, int32_t call);

  int32_t call() const { return call_; }
  Stepper& stepper() { return stepper_; }
  const Stepper& stepper() const { return stepper_; }
  /// The step that was taken last; null before the first.
  const Stepper::Entry* current() const;

  /// Steps forward until the end, or until `budget` has passed.
  void run_for(std::chrono::milliseconds budget);

  /// The op that a step ran, or the innermost call around it that the graph has opened; kNoOp if it ran none.
  static OpId op_of(const FlatGraph& flat, const Step& step);
  /// Marks the boxes as done, current or waiting, and puts the values beside them.
  void annotate(const Scene& scene, Overlay& overlay) const;

 private:
  int32_t call_;
  Stepper stepper_;
};

}  // namespace tracescope
