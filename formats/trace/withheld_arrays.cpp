#include "formats/trace/withheld_arrays.h"

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "formats/graph/node_digest.h"
#include "formats/graph/op_signature.h"
#include "formats/graph/proto_convert.h"
#include "formats/system/error.h"
#include "formats/values/array_statistics.h"

namespace tracescope::inline formats {
namespace {

constexpr int64_t kLongestLayout = 16;

using NodeDefs = google::protobuf::RepeatedPtrField<proto::NodeDef>;

bool takes_layout(const proto::NodeDef& node, int port) {
  const OpSignature* signature = find_op_signature(node.op());
  if (signature == nullptr || std::ssize(signature->inputs) !=
                                  node.input_size() - std::ranges::count_if(node.input(), [](const std::string& input) {
                                    return input.starts_with('^');
                                  }))
    return false;
  return std::ranges::count(layout_inputs(), signature->inputs[port].name) > 0;
}

/// For each node that others read, whether all of them take it as a layout.
std::map<std::string, bool> find_layouts(const NodeDefs& nodes) {
  std::map<std::string, bool> layouts;
  for (const proto::NodeDef& node : nodes) {
    for (int port = 0; port < node.input_size() && !node.input(port).starts_with('^'); ++port) {
      const std::string& input = node.input(port);
      bool& is_layout = layouts.try_emplace(input.substr(0, input.find(':')), true).first->second;
      is_layout = is_layout && takes_layout(node, port);
    }
  }
  return layouts;
}

bool holds_data(const proto::TensorProto& tensor, bool is_layout) {
  try {
    const Array array = tracescope::from_proto(tensor);
    if (!is_numeric(array)) return array.size() > 0;
    if (array.rank() == 0 || array.size() == 0) return false;
    if (is_layout && is_integer(array.dtype()) && array.size() <= kLongestLayout) return false;
    const double first = array.number_at(0);
    if (first != 0 && first != 1) return true;
    for (int64_t index = 1; index < array.size(); ++index) {
      if (array.number_at(index) != first) return true;
    }
    return false;
  } catch (const FormatError&) {
    return true;
  }
}

void withhold(proto::TensorProto& tensor) {
  // The salt is in no file, so nobody can test a guess at the elements against the digest.
  static const std::string kSalt = [] {
    std::random_device entropy;
    return std::to_string(entropy()) + std::to_string(entropy()) + std::to_string(entropy());
  }();
  const bool is_packed = !tensor.tensor_content().empty();
  const uint64_t digest = digest_of(kSalt + (is_packed ? tensor.tensor_content() : serialize(tensor)) + kSalt);
  std::string content = std::string(kWithheldMark) + std::to_string(digest);
  const auto width = static_cast<int64_t>(dtype_size(dtype_from_number(tensor.dtype())));
  if (std::ssize(content) == width * tracescope::from_proto(tensor.tensor_shape()).element_count()) content += ' ';
  proto::TensorProto bare;
  bare.set_dtype(tensor.dtype());
  *bare.mutable_tensor_shape() = tensor.tensor_shape();
  bare.set_tensor_content(content);
  tensor = std::move(bare);
}

void withhold_in(NodeDefs& nodes) {
  std::map<std::string, bool> layouts = find_layouts(nodes);
  for (proto::NodeDef& node : nodes) {
    for (auto& [name, value] : *node.mutable_attr()) {
      if (value.has_tensor() && holds_data(value.tensor(), layouts[node.name()])) withhold(*value.mutable_tensor());
    }
  }
}

}  // namespace

std::span<const std::string_view> layout_inputs() {
  static constexpr auto kNames = std::to_array<std::string_view>({"axis",     "begin",        "block_shape",
                                                                  "crops",    "dims",         "element_shape",
                                                                  "end",      "filter_sizes", "input_sizes",
                                                                  "ksize",    "multiples",    "orig_input_shape",
                                                                  "paddings", "perm",         "reduction_indices",
                                                                  "s0",       "s1",           "shape",
                                                                  "size",     "size_splits",  "strides"});
  return kNames;
}

void withhold_arrays(proto::GraphDef& graph) {
  withhold_in(*graph.mutable_node());
  if (!graph.has_library()) return;
  for (proto::FunctionDef& function : *graph.mutable_library()->mutable_function())
    withhold_in(*function.mutable_node_def());
}

}  // namespace tracescope::inline formats
