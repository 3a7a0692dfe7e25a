#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "formats/system/file_io.h"

namespace tracescope::inline formats {

/// A program that this one started. If it still runs when the object dies, it is killed. Not thread-safe.
class ChildProcess {
 public:
  /// A standard stream that is not asked for here leads to /dev/null.
  struct Options {
    bool has_channel = false;         ///< `send` writes to its standard input, and `receive` reads its output.
    std::filesystem::path error_log;  ///< The file that takes its standard error.
    /// Whatever it started then ends with it, and the terminal's Ctrl+C does not reach it.
    bool leads_group = false;
  };

  /// `command` is the program, as a path or a name on the PATH, and its arguments; no shell reads it. Throws
  /// std::system_error.
  ChildProcess(std::vector<std::string> command, const Options& options);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  /// Never waits. False if the child is gone, or if the channel's buffer had no room for all of `bytes`.
  [[nodiscard]] bool send(std::string_view bytes);
  /// Appends some of what has arrived, and never waits. False once the child has closed its output and all is read.
  [[nodiscard]] bool receive(std::string& received);
  /// Returns when one of them has something for `receive`, or at the latest after `limit`.
  static void wait_for_output(std::span<const ChildProcess* const> children, std::chrono::milliseconds limit);

  /// Waits for the child's end, and kills it if a stop is requested. Gives the signal that ended it, if one did.
  /// A second call gives nothing.
  std::optional<int> wait(const std::stop_token& stop);

 private:
  void kill() const;

  int id_ = 0;  ///< 0 once it has been waited for.
  bool leads_group_;
  Descriptor channel_;
};

/// Runs `command` as if it had replaced this process, which must have only one thread: it gets the same streams and
/// signals, and this one ends as it does. But if it was told to end, or a signal ended it, nothing that it started is
/// left running. Throws std::system_error if it cannot be started.
[[noreturn]] void become_program(std::vector<std::string> command);

}  // namespace tracescope::inline formats
