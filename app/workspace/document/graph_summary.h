#pragma once

#include <map>
#include <string>
#include <vector>

#include "app/workspace/document/document.h"
#include "app/workspace/document/model_report.h"
#include "engine/analysis/checkpoint_surplus.h"

namespace tracescope::inline app {

/// Whether the entry is a traced function as a call runs it, and not an explicit graph or a function of a library.
bool is_traced_call(const Document& document, const GraphEntry& entry);

/// What `info` prints.
struct FileSummary {
  int64_t node_count = 0;
  std::map<std::string, int64_t> op_counts;
  int64_t function_count = 0;
  int64_t function_node_count = 0;
  std::vector<std::string> signatures;
  std::string graph_name;  ///< Of the graph that `model` describes.
  ModelReport model;
  std::optional<CheckpointSurplus> surplus;
};

/// Counts the named graph, or without a name the first one that the file stores. Throws UsageError or FileError.
FileSummary summarize_file(const Document& document, const std::string& graph_name);

}  // namespace tracescope::inline app
