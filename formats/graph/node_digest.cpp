#include "formats/graph/node_digest.h"

#include "formats/graph/ops/op_table.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline formats {
namespace {

bool names_function(std::string_view attr_value) {
  const auto field = WireReader(attr_value).next();
  return field &&
         (field->holds_bytes(fields::kAttrFunction) ||
          (field->holds_bytes(fields::kAttrList) && find_bytes_field(field->bytes, fields::kListFunction).has_value()));
}

}  // namespace

uint64_t digest_of(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

bool declares_table(std::string_view op) { return op_traits(op).container == ContainerUse::kMakeTable; }

bool is_annotation(const Node& node, std::string_view name, std::string_view value) {
  return name.starts_with('_') || name == "debug_name" ||
         (name == "shared_name" && (value.ends_with(node.name) || declares_table(node.op)));
}

NodeDigest digest_node(const Node& node) {
  NodeDigest digest{digest_of(node.op), digest_of(node.device)};
  for (WireReader reader(node.encoded); const auto field = reader.next();) {
    if (!field->holds_bytes(fields::kNodeAttr)) continue;
    const fields::MapEntry attr(field->bytes);
    if (attr.key == "_output_shapes") digest.shapes = digest_of(attr.value);
    if (is_annotation(node, attr.key, attr.value)) continue;
    if (names_function(attr.value)) {
      digest.calls = true;
    } else if (attr.key == "value" && op_traits(node.op).is_constant) {
      digest.value = digest_of(attr.value);
    } else {
      // A sum, because a map's entries are stored in any order.
      digest.settings += mix(digest_of(attr.key), digest_of(attr.value));
    }
  }
  return digest;
}

GraphDigest digest_graph(const Graph& graph) {
  GraphDigest digest;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const NodeDigest node = digest_node(graph.node(id));
    uint64_t wiring = mix(mix(node.kind, node.settings), node.shapes);
    uint64_t control = 0;
    for (const Endpoint input : graph.inputs(id)) {
      if (input.is_control()) {
        control += mix(1, input.node);
      } else {
        wiring = mix(mix(wiring, input.node), input.port);
      }
    }
    digest.without_constants = mix(digest.without_constants, wiring + control);
    digest.whole = mix(digest.whole, mix(wiring + control, node.value));
  }
  return digest;
}

GraphDigest digest_module(const Module& module) {
  GraphDigest digest = digest_graph(module.main());
  for (const Graph& function : module.functions()) {
    const GraphDigest part = digest_graph(function);
    digest.whole += mix(1, part.whole);
    digest.without_constants += mix(1, part.without_constants);
  }
  return digest;
}

}  // namespace tracescope::inline formats
