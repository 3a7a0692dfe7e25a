#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "app/workspace/document/document.h"
#include "viz/diff/merged_graph.h"

namespace tracescope {

/// Throws FileError.
GraphDiff diff_graphs(const GraphEntry& before, const GraphEntry& after);

/// The graph of the closest earlier trace of the same function, or -1.
int32_t closest_earlier_graph(const Document& document, int32_t graph);

/// The graph to set beside one of that name: the one asked for, or else its namesake, or else the first to show.
/// Throws as Document::find_graph does.
int32_t counterpart_in(const Document& document, const std::string& asked_for, const std::string& namesake);

/// How to call two graphs so that they can be told apart: by file, by name, or by both. Printable.
std::array<std::string, 2> comparison_labels(const Document& before, int32_t before_graph, const Document& after,
                                             int32_t after_graph);

/// A diff that can be drawn. Immutable, so any thread may read it.
struct Comparison {
  Comparison(GraphDiff differences, const std::array<std::string, 2>& labels);

  GraphDiff diff;
  MergedGraph merged;
  GraphEntry entry;  ///< Of the merged graph, which belongs to no document.
};

}  // namespace tracescope
