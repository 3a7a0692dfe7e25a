#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "formats/system/child_process.h"
#include "viz/layout/placement.h"

namespace tracescope::inline viz {

/// One running tracescope-layout process, which dies with this object. Not thread-safe.
class LayoutWorker {
 public:
  /// If the program cannot be started, the first `send` fails.
  explicit LayoutWorker(const std::filesystem::path& program);

  [[nodiscard]] bool send(std::span<const int32_t> encoded_job);
  /// To wait on. Null if the program could not be started.
  const ChildProcess* process() const { return process_.get(); }
  /// Takes what has arrived. Gives nothing while the answer is incomplete, and an empty placement if the worker died.
  std::optional<Placement> receive();

 private:
  std::unique_ptr<ChildProcess> process_;
  std::string received_;
};

}  // namespace tracescope::inline viz
