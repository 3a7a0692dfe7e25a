#pragma once

#include <string>
#include <vector>

#include "app/workspace/debug/prepared_run.h"

namespace tracescope::inline app {

struct RunOptions {
  std::string graph;
  std::string signature;
  std::vector<std::string> feeds;    ///< "NAME=VALUE", an .npz file, or the value of the only input.
  std::vector<std::string> fetches;  ///< "NAME" or "NAME=OUT.npy".
  RunRequest request;                ///< For its fill, seed and checkpoint.
  int64_t call = 0;                  ///< Counted from 1 among the function's calls; 0 for the default.
  int64_t max_steps = 0;             ///< 0 for no limit.
  std::vector<std::string> breakpoints;
  std::vector<std::string> excused;
  bool lists_steps = false;
  bool stops_on_nonfinite = false;
  bool allows_infinity = false;
  bool as_json = false;
};

struct RunOutcome {
  std::string report;
  std::string failure;  ///< For stderr, if an op failed.
  bool has_passed = true;
};

/// The `run` command. Writes the fetched files, and warnings and whatever the graph prints to stderr.
/// Steps are printed as they run, and the outcome's report is what follows them. Throws UsageError or FileError.
RunOutcome run_graph(const Document& document, const RunOptions& options);

}  // namespace tracescope::inline app
