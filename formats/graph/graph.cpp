#include "formats/graph/graph.h"

#include <bit>
#include <charconv>
#include <numeric>

#include "formats/graph/dialect.h"
#include "formats/graph/op_signature.h"
#include "formats/graph/ops/op_table.h"
#include "formats/graph/proto_convert.h"
#include "formats/system/error.h"
#include "formats/wire/graph_fields.h"

namespace tracescope::inline formats {
namespace {

// Indexing checked the framing of every node. It can break afterwards only if a mapped file changes under us, and
// then the node simply has fewer fields.
template <typename Visit>
void for_each_field(const Node& node, uint32_t number, Visit visit) {
  try {
    for (WireReader reader(node.encoded); const auto field = reader.next();) {
      if (field->holds_bytes(number)) visit(field->bytes);
    }
  } catch (const FormatError&) {
    return;
  }
}

/// StoredTensor takes packed elements to have one size, so packed strings are decoded here.
AttrValue decode_node_attr(const Bytes& encoded) {
  AttrValue value = decode_attr(encoded);
  const auto* tensor = std::get_if<StoredTensor>(&value);
  if (tensor == nullptr || tensor->type().dtype != DType::kString) return value;
  try {
    const std::string_view message = tensor->encoded().view();
    if (find_bytes_field(message, proto::TensorProto::kTensorContentFieldNumber).value_or("").empty()) return value;
    proto::TensorProto listed;
    to_proto(from_proto(parse_message<proto::TensorProto>(message)), listed);
    return StoredTensor(Bytes(serialize(listed)));
  } catch (const FormatError&) {
    return value;
  }
}

uint32_t hash_of(std::string_view name) { return static_cast<uint32_t>(std::hash<std::string_view>()(name)); }

}  // namespace

void Graph::reserve_names(size_t count) {
  nodes_.reserve(count);
  name_slots_.resize(std::bit_ceil(count + count / 2 + 1));
}

size_t Graph::slot_for(std::string_view node_name, uint32_t hash) const {
  const size_t mask = name_slots_.size() - 1;
  for (size_t index = hash & mask;; index = (index + 1) & mask) {
    const NameSlot& slot = name_slots_[index];
    if (slot.id == kNoNode || (slot.hash == hash && nodes_[slot.id].name == node_name)) return index;
  }
}

bool Graph::add_named(const Node& node) {
  const uint32_t hash = hash_of(node.name);
  NameSlot& slot = name_slots_[slot_for(node.name, hash)];
  const bool is_new = slot.id == kNoNode;
  if (is_new) slot = {hash, size()};
  nodes_.push_back(node);
  return is_new;
}

std::optional<NodeId> Graph::find(std::string_view node_name) const {
  const NodeId id = name_slots_.empty() ? kNoNode : name_slots_[slot_for(node_name, hash_of(node_name))].id;
  return id != kNoNode ? std::optional(id) : std::nullopt;
}

std::optional<Endpoint> Graph::find_tensor(std::string_view tensor_name) const {
  if (const size_t colon = tensor_name.rfind(':'); colon != std::string_view::npos) {
    int32_t port = 0;
    const char* const end = tensor_name.data() + tensor_name.size();
    const auto parsed = std::from_chars(tensor_name.data() + colon + 1, end, port);
    if (parsed.ec == std::errc() && parsed.ptr == end && port >= 0) {
      if (const auto id = find(tensor_name.substr(0, colon))) return Endpoint{*id, port};
    }
  }
  const auto id = find(tensor_name);
  return id ? std::optional(Endpoint{*id, 0}) : std::nullopt;
}

std::string Graph::input_name(Endpoint endpoint) const {
  const std::string source(nodes_[endpoint.node].name);
  if (endpoint.is_control()) return "^" + source;
  return endpoint.port == 0 ? source : source + ":" + std::to_string(endpoint.port);
}

void Graph::index_consumers() {
  traits_.reserve(nodes_.size());
  for (const Node& node : nodes_) traits_.push_back(&op_traits(node.op, dialect_));
  consumer_starts_.assign(nodes_.size() + 1, 0);
  for (const Endpoint source : inputs_) {
    if (source.node != kNoNode) ++consumer_starts_[source.node + 1];
  }
  std::partial_sum(consumer_starts_.begin(), consumer_starts_.end(), consumer_starts_.begin());
  consumers_.resize(consumer_starts_.back());
  std::vector<uint32_t> next_slot = consumer_starts_;
  for (NodeId id = 0; id < size(); ++id) {
    for (const Endpoint source : inputs(id)) {
      if (source.node != kNoNode) consumers_[next_slot[source.node]++] = {id, source.port};
    }
  }
}

Graph Graph::needed_for(std::span<const NodeId> outputs, std::span<const NodeId> feeds) const {
  std::vector<bool> is_needed(size());
  for (const NodeId feed : feeds) is_needed[feed] = true;
  for (std::vector<NodeId> pending(outputs.begin(), outputs.end()); !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (id == kNoNode || is_needed[id]) continue;
    is_needed[id] = true;
    for (const Endpoint input : inputs(id)) pending.push_back(input.node);
  }

  Graph part;
  part.bytes_ = bytes_;
  part.producer_ = producer_;
  part.dialect_ = dialect_;
  part.reserve_names(std::count(is_needed.begin(), is_needed.end(), true));
  std::vector<NodeId> new_ids(size(), kNoNode);
  for (NodeId id = 0; id < size(); ++id) {
    if (!is_needed[id]) continue;
    new_ids[id] = part.size();
    part.add_named(nodes_[id]);
  }
  part.input_starts_ = {0};
  for (NodeId id = 0; id < size(); ++id) {
    if (!is_needed[id]) continue;
    for (const Endpoint input : inputs(id))
      part.inputs_.push_back({input.node == kNoNode ? kNoNode : new_ids[input.node], input.port});
    part.input_starts_.push_back(part.inputs_.size());
  }
  part.index_consumers();
  return part;
}

std::vector<std::string_view> Graph::stored_inputs(NodeId id) const {
  std::vector<std::string_view> names;
  for_each_field(nodes_[id], fields::kNodeInput, [&](std::string_view input) { names.push_back(input); });
  return names;
}

Attrs Graph::attrs(NodeId id) const {
  std::vector<fields::MapEntry> entries;
  for_each_field(nodes_[id], fields::kNodeAttr, [&](std::string_view entry) { entries.emplace_back(entry); });
  std::ranges::stable_sort(entries, {}, &fields::MapEntry::key);
  Attrs attrs;
  for (const auto& entry : entries) attrs.set(entry.key, decode_node_attr(bytes_.slice(entry.value)));
  return attrs;
}

AttrValue Graph::attr(NodeId id, std::string_view attr_name) const {
  AttrValue value;
  for_each_field(nodes_[id], fields::kNodeAttr, [&](std::string_view encoded) {
    const fields::MapEntry entry(encoded);
    if (entry.key == attr_name) value = decode_node_attr(bytes_.slice(entry.value));
  });
  return value;
}

std::vector<TensorType> Graph::output_types(NodeId id) const {
  if (id < argument_count()) return {argument_types_[id]};
  const std::string_view op = nodes_[id].op;

  const OpSignature* signature = find_op_signature(op);
  const auto decides_outputs = [&](std::string_view key) {
    return signature != nullptr && std::ranges::any_of(signature->outputs, [&](const ArgSignature& output) {
             return key == output.type_attr || key == output.count_attr || key == output.type_list_attr;
           });
  };
  Attrs needed;
  AttrValue stored;
  std::optional<AttrValue> stated;
  for_each_field(nodes_[id], fields::kNodeAttr, [&](std::string_view encoded) {
    const fields::MapEntry entry(encoded);
    if (entry.key == "_output_shapes") stored = decode_attr(bytes_.slice(entry.value));
    if (entry.key == kOutputTypesAttr) stated = decode_attr(bytes_.slice(entry.value));
    if (decides_outputs(entry.key)) needed.set(entry.key, decode_attr(bytes_.slice(entry.value)));
  });

  std::vector<TensorType> types;
  if (stated) {
    if (const auto* dtypes = std::get_if<std::vector<DType>>(&*stated)) {
      for (const DType dtype : *dtypes) types.push_back({dtype});
    }
  } else if (signature != nullptr) {
    for (const ArgSignature& output : signature->outputs) {
      for (const std::string* attr_name : {&output.type_attr, &output.count_attr, &output.type_list_attr}) {
        const AttrValue* value = needed.find(*attr_name);
        if (!attr_name->empty() && (value == nullptr || std::holds_alternative<std::monostate>(*value)))
          needed.set(*attr_name, signature->find_attr(*attr_name)->default_value);
      }
    }
    for (const DType dtype : signature->output_dtypes(needed)) types.push_back({dtype});
  } else {
    // An unknown op has at least the outputs that are read. A port far beyond that count is taken for damage.
    constexpr int32_t kMaxUnknownOutputs = 1024;
    for (const Endpoint consumer : consumers(id)) {
      if (consumer.port >= std::ssize(types) && consumer.port < kMaxUnknownOutputs) types.resize(consumer.port + 1);
    }
  }
  if (types.empty()) return types;

  if (const auto* shapes = std::get_if<std::vector<Shape>>(&stored)) {
    for (size_t port = 0; port < std::min(types.size(), shapes->size()); ++port) types[port].shape = (*shapes)[port];
  } else if (traits(id).is_constant) {
    const AttrValue value = attr(id, "value");
    if (const auto* tensor = std::get_if<StoredTensor>(&value)) types[0] = tensor->type();
  } else if (const auto declared = declared_shape(id)) {
    types[0].shape = *declared;
  }
  return types;
}

std::optional<Shape> Graph::declared_shape(NodeId id) const {
  const OpTraits& traits = this->traits(id);
  if ((!traits.is_placeholder && !traits.is_variable) || traits.gives_handle) return std::nullopt;
  const AttrValue declared = attr(id, "shape");
  const auto* shape = std::get_if<Shape>(&declared);
  if (shape == nullptr) return std::nullopt;
  // Early TensorFlow wrote a scalar's shape for an unknown one too, and later releases still read it that way.
  constexpr int32_t kLastAmbiguousProducer = 21;
  const bool is_ambiguous = traits.has_early_shape && (traits.is_variable || producer_ <= kLastAmbiguousProducer);
  return is_ambiguous && shape->rank() == 0 ? Shape::unknown() : *shape;
}

}  // namespace tracescope::inline formats
