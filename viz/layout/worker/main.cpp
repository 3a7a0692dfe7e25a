// tracescope-layout: answers placement jobs with Graphviz's dot. Graphviz is not thread-safe, cannot be interrupted
// and can crash, so it runs here, where any of that costs one job.
//
// A message in either direction is a count and that many 32-bit words: an encoded job in, a placement out.

#include <gvc.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>

#include "viz/layout/placement.h"

namespace tracescope::inline viz {
namespace {

constexpr double kPointsPerInch = 72;
// dot rejects positions that are very far apart, so wide jobs are solved at a smaller scale.
constexpr int64_t kWidestRow = 20'000;

/// Older versions of cgraph take their strings as non-const.
Agsym_t* declare(Agraph_t* graph, int kind, std::string name, std::string value) {
  return agattr(graph, kind, name.data(), value.data());
}

void set(void* object, Agsym_t* attribute, std::string value) { agxset(object, attribute, value.data()); }

int64_t shrink_factor(const PlacementJob& job) {
  std::vector<int64_t> row_widths(job.nodes.size() + 1);
  for (const PlacementJob::Node& node : job.nodes)
    row_widths[static_cast<size_t>(node.row) % row_widths.size()] += node.width;
  return 1 + std::ranges::max(row_widths) / kWidestRow;
}

Placement place(GVC_t* context, const PlacementJob& job) {
  const auto scale = static_cast<double>(shrink_factor(job));
  std::string name = "scope";
  Agraph_t* const graph = agopen(name.data(), Agdirected, nullptr);
  declare(graph, AGRAPH, "nodesep", std::to_string(std::max(kNodeGap / scale, 2.0) / kPointsPerInch));
  // We draw the lines ourselves, and without labels dot needs no fonts.
  declare(graph, AGRAPH, "splines", "none");
  declare(graph, AGRAPH, "nslimit", "4");
  declare(graph, AGNODE, "label", "");
  declare(graph, AGNODE, "shape", "box");
  declare(graph, AGNODE, "fixedsize", "true");
  Agsym_t* const width = declare(graph, AGNODE, "width", "1");
  Agsym_t* const weight = declare(graph, AGEDGE, "weight", "1");

  std::vector<Agnode_t*> nodes;
  for (const PlacementJob::Node& node : job.nodes) {
    name = std::to_string(nodes.size());
    nodes.push_back(agnode(graph, name.data(), 1));
    set(nodes.back(), width, std::to_string(std::max(node.width / scale, 2.0) / kPointsPerInch));
  }
  for (const PlacementJob::Edge& edge : job.edges) {
    set(agedge(graph, nodes[edge.from], nodes[edge.to], nullptr, 1), weight, std::to_string(edge.weight));
  }

  Placement placement;
  if (gvLayout(context, graph, "dot") == 0) {
    for (Agnode_t* node : nodes) placement.push_back(static_cast<int32_t>(std::lround(ND_coord(node).x * scale)));
    gvFreeLayout(context, graph);
  }
  agclose(graph);
  return placement;
}

}  // namespace
}  // namespace tracescope::inline viz

int main() {
  agseterr(AGMAX);
  GVC_t* const context = gvContext();
  for (uint32_t count = 0; std::fread(&count, sizeof(count), 1, stdin) == 1;) {
    std::vector<int32_t> words(count);
    if (std::fread(words.data(), sizeof(int32_t), count, stdin) != count) return 1;
    const auto job = tracescope::PlacementJob::decode(words);
    if (!job) return 1;
    words = tracescope::place(context, *job);
    words.insert(words.begin(), static_cast<int32_t>(words.size()));
    if (std::fwrite(words.data(), sizeof(int32_t), words.size(), stdout) != words.size() || std::fflush(stdout) != 0)
      return 1;
  }
  gvFreeContext(context);
  return 0;
}
