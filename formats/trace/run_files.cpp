#include "formats/trace/run_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <random>

#include "formats/support/error.h"
#include "formats/support/system.h"

namespace tracescope {
namespace {

/// Room for the first record, whose longest part is a path.
constexpr std::streamsize kOpeningSize = 32768;

/// "run.tftrace" for "run.12.tftrace", and "run" for "run.12-2". Nothing if it is not named like a side file.
std::optional<std::string> main_name_of(const std::filesystem::path& path) {
  const auto is_number = [](const std::string& extension) {
    return extension.size() > 1 && extension.find_first_not_of("0123456789-", 1) == std::string::npos;
  };
  if (is_number(path.stem().extension().string())) return path.stem().stem().string() + path.extension().string();
  if (is_number(path.extension().string())) return path.stem().string();
  return std::nullopt;
}

/// Nothing if it cannot be told. An empty file, or one that is no trace, belongs to no run.
std::optional<RunIdentity> run_that_wrote(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::string opening(kOpeningSize, '\0');
  opening.resize(file.read(opening.data(), kOpeningSize).gcount());
  if (opening.empty() || !kTraceMagic.starts_with(opening.substr(0, kTraceMagic.size()))) return RunIdentity();
  try {
    const TraceLog log = read_trace_log(Bytes(std::move(opening)));
    return log.engine.empty() ? std::nullopt : std::optional(log.run);
  } catch (const FormatError&) {
    return std::nullopt;
  }
}

}  // namespace

std::string new_run_id() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", entropy(), entropy(), entropy(), entropy());
}

std::filesystem::path side_file(const std::filesystem::path& path, int attempt) {
  std::error_code unresolved;
  std::filesystem::path side = std::filesystem::weakly_canonical(path, unresolved);
  if (unresolved) side = path;
  return side.replace_filename(fmt::format("{}.{}{}{}", side.stem().string(), process_id(),
                                           attempt > 1 ? fmt::format("-{}", attempt) : "", side.extension().string()));
}

WorkerFiles find_worker_files(const std::filesystem::path& path, const RunIdentity& run) {
  namespace fs = std::filesystem;
  WorkerFiles found;
  if (run.id.empty() || run.is_worker) return found;
  try {
    const fs::path main_file = fs::is_symlink(path) ? fs::canonical(path) : path;
    for (const fs::directory_entry& entry : fs::directory_iterator(main_file.parent_path() / ".")) {
      const fs::path candidate = main_file.parent_path() / entry.path().filename();
      const std::optional<std::string> main_name = main_name_of(candidate);
      std::error_code gone;
      if (!main_name || !entry.is_regular_file(gone)) continue;
      // The id decides, not the name, so the program's file may have been renamed.
      const std::optional<RunIdentity> writer = run_that_wrote(candidate);
      if (writer && writer->is_worker && writer->id == run.id) found.of_run.push_back(candidate);
      if (!writer && *main_name == main_file.filename().string()) found.unreadable.push_back(candidate);
    }
  } catch (const fs::filesystem_error& error) {
    throw FileError(path.string(), "cannot look for its workers' files: " + error.code().message());
  }
  std::ranges::sort(found.of_run);
  std::ranges::sort(found.unreadable);
  return found;
}

}  // namespace tracescope
