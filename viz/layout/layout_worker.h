#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "formats/support/file_io.h"
#include "viz/layout/placement.h"

namespace tracescope {

/// One running tracescope-layout process, which dies with this object. Not thread-safe.
class LayoutWorker {
 public:
  /// If the program cannot be started, the first `send` fails.
  explicit LayoutWorker(const std::filesystem::path& program);
  ~LayoutWorker();
  LayoutWorker(const LayoutWorker&) = delete;
  LayoutWorker& operator=(const LayoutWorker&) = delete;

  [[nodiscard]] bool send(std::span<const int32_t> encoded_job);
  /// Readable when there is something for `receive`.
  int descriptor() const { return socket_.get(); }
  /// Takes what has arrived. Gives nothing while the answer is incomplete, and an empty placement if the worker died.
  std::optional<Placement> receive();

 private:
  pid_t process_ = -1;
  Descriptor socket_;
  std::string received_;
};

}  // namespace tracescope
