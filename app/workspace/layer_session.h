#pragma once

#include <memory>

#include "app/workspace/background_worker.h"
#include "app/workspace/picture.h"

namespace tracescope::inline app {

struct ModelSummary;

/// The layers and costs of the picture's graph, counted in the background once someone asks. For one thread. The
/// picture must outlive it.
class LayerSession {
 public:
  LayerSession(const Picture& picture, std::function<void()> wake) : picture_(picture), worker_(std::move(wake)) {}

  /// Null until it is ready. The picture must have a scene.
  const std::shared_ptr<const ModelSummary>& summary();
  /// Throws whatever the background work threw.
  void update() { worker_.finish_pending(); }
  const std::string& activity() const { return worker_.activity(); }

 private:
  const Picture& picture_;
  std::weak_ptr<const Outline> counted_;
  std::shared_ptr<const ModelSummary> summary_;
  BackgroundWorker worker_;
};

}  // namespace tracescope::inline app
