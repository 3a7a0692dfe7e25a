#pragma once

// The files of one run: the program's own, and beside it one for each worker process that recorded something.

#include <filesystem>
#include <string>
#include <vector>

#include "formats/trace/trace_log.h"

namespace tracescope::inline formats {

/// An id that no other run has.
std::string new_run_id();

/// Where this process records if `path` is not its own: "run.<pid>.tftrace", and from the second attempt on
/// "run.<pid>-<attempt>.tftrace".
std::filesystem::path side_file(const std::filesystem::path& path, int attempt);

struct WorkerFiles {
  std::vector<std::filesystem::path> of_run;  ///< Sorted.
  /// Named like its workers' files, but too short or too damaged to say whose they are.
  std::vector<std::filesystem::path> unreadable;
};

/// Looks beside the file at `path`, which `run` wrote. Files of other runs are passed over. Throws FileError if the
/// folder cannot be listed.
[[nodiscard]] WorkerFiles find_worker_files(const std::filesystem::path& path, const RunIdentity& run);

/// The names of the workers' files that were there when the program ended. Throws FileError.
[[nodiscard]] std::vector<std::string> recorded_worker_files(const std::filesystem::path& path);

/// If a call was caught in the trace "run.tftrace", renames it to the first free one of "run.nan-1.tftrace",
/// "run.nan-2.tftrace" and so on, and says so on stderr. Throws FileError.
void set_aside_if_caught(const std::filesystem::path& path);

}  // namespace tracescope::inline formats
