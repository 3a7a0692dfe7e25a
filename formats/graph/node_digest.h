#pragma once

// Hashes for telling whether nodes or whole graphs are alike without decoding them. They are for use within one
// process only.

#include <cstdint>
#include <string_view>

#include "formats/graph/module.h"

namespace tracescope::inline formats {

/// Depends on the order of its arguments.
inline uint64_t mix(uint64_t seed, uint64_t value) {
  uint64_t bits = (seed ^ (seed >> 31)) * 0x9e3779b97f4a7c15 + value;
  bits = (bits ^ (bits >> 29)) * 0xbf58476d1ce4e5b9;
  return bits ^ (bits >> 32);
}

uint64_t digest_of(std::string_view bytes);

/// Whether an op of this type makes a lookup table.
bool declares_table(std::string_view op);

/// Whether an attribute has no bearing on what a node computes: its name starts with `_`, or its value, as text or
/// encoded, only repeats the node's name, or it is a table's shared name, which TensorFlow makes up anew in each
/// export.
bool is_annotation(const Node& node, std::string_view name, std::string_view value);

/// It leaves out annotations, and the names of functions, which end in a number that differs from run to run.
struct NodeDigest {
  uint64_t kind = 0;      ///< The op type.
  uint64_t settings = 0;  ///< The device, and all attributes but these:
  uint64_t value = 0;     ///< A constant's.
  uint64_t shapes = 0;    ///< The stored output shapes; 0 if there are none.
  bool calls = false;     ///< Whether an attribute names a function.
};

NodeDigest digest_node(const Node& node);

struct GraphDigest {
  uint64_t whole = 0;
  uint64_t without_constants = 0;
};

/// Of the nodes and their wiring in stored order, whatever their names.
GraphDigest digest_graph(const Graph& graph);
/// Of the top-level graph and every function.
GraphDigest digest_module(const Module& module);

}  // namespace tracescope::inline formats
