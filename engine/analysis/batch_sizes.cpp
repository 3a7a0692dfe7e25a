#include "formats/facts/batch_sizes.h"

#include <fmt/format.h>

#include "formats/graph/ops/op_table.h"
#include "formats/graph/scope_names.h"
#include "formats/system/text.h"

namespace tracescope {
namespace {

constexpr int64_t kNotFollowed = -2;
constexpr int64_t kBeingFollowed = -3;

bool brings_data(const FlatGraph& flat, OpId op) {
  const std::string_view type = flat.node(op).op;
  return (op_traits(type).is_input && flat.instance_index(op) == 0) || type == "PlaceholderWithDefault" ||
         type.starts_with("IteratorGetNext") || type.starts_with("QueueDequeue") || type == "OptionalGetValue";
}

/// Whether an unknown size of its output may be another than its input's.
bool makes_own_size(std::string_view type) {
  return type.starts_with("NonMaxSuppression") || type.starts_with("Unique") || type.starts_with("Sparse") ||
         type.starts_with("Ragged") || type.starts_with("StringSplit") || type.find("Segment") != type.npos ||
         is_one_of(type, {"Where", "Range", "DynamicPartition", "DynamicStitch", "ListDiff", "SpaceToBatchND",
                          "BatchToSpaceND", "SpaceToBatch", "BatchToSpace", "CropAndResize", "Tile", "Bincount",
                          "TensorListConcatV2", "TensorArrayConcatV3"});
}

int64_t product_of_known(const Shape& shape) {
  Dims known = shape.dims();
  std::erase(known, kNone);
  return Shape(known).element_count();
}

}  // namespace

BatchSizes::BatchSizes(const FlatGraph& flat) : flat_(flat), followed_(flat.size(), kNotFollowed) {
  for (OpId op = 0; op < flat.size(); ++op) {
    if (brings_data(flat, op)) note_input(op);
  }
}

void BatchSizes::note_input(OpId op) {
  const TensorType type = flat_.output_type(op, 0);
  if (type.dtype == DType::kResource) return;
  Dims dims = type.shape.dims();
  has_batch_ |= !type.shape.has_rank();
  if (!dims.empty() && dims[0] == kNone) {
    has_batch_ = true;
    dims[0] = 1;
    inputs_[op] = dims;
  }
  const auto axis = std::ranges::find(dims, kNone) - dims.begin();
  if (axis == std::ssize(dims) || !open_size_.empty()) return;
  const bool is_sequence = axis == 1 && (dims.size() == 3 || (dims.size() == 2 && is_integer(type.dtype)));
  open_size_ = fmt::format("{} (axis {} of {})", is_sequence ? "the sequence length" : "a size", axis,
                           printable(shortened(flat_.node(op).name, 60)));
}

void BatchSizes::learn(InferredShapes inferred) {
  inferred_ = std::move(inferred);
  followed_.assign(flat_.size(), kNotFollowed);
}

Shape BatchSizes::inferred_shape(OpId op, int32_t port, const Shape& stored) const {
  if (inferred_.starts.empty() || inferred_.starts[op] + port >= inferred_.starts[op + 1]) return stored;
  return stored.merged_with(inferred_.shapes[inferred_.starts[op] + port]).value_or(stored);
}

Shape BatchSizes::with_followed_size(OpId op, int32_t port, const Shape& stored) const {
  Shape shape = inferred_shape(op, port, stored);
  if (!stored.has_rank() || followed_[op] < 0) return shape;
  const auto axis = std::ranges::find(stored.dims(), kNone) - stored.dims().begin();
  // Among several unknown sizes, only one on the first axis can be told from the others.
  if (axis == stored.rank() || shape.dim(axis) != kNone || (axis > 0 && std::ranges::count(stored.dims(), kNone) > 1))
    return shape;
  Dims dims = shape.dims();
  dims[axis] = followed_[op];
  return dims;
}

/// What its inputs say, which have been followed.
int64_t BatchSizes::first_unknown_size(OpId op) const {
  const Shape own = flat_.output_type(op, 0).shape;
  const auto axis = std::ranges::find(own.dims(), kNone) - own.dims().begin();
  if (const int64_t size = inferred_shape(op, 0, own).dim(axis); size != kNone && own.has_rank()) return size;
  const std::string_view type = flat_.node(op).op;
  const bool may_start_with_batch = has_batch_ && (axis == 0 || own.is_fully_defined());
  if (brings_data(flat_, op)) return may_start_with_batch ? 1 : kNone;
  if (makes_own_size(type)) return kNone;

  int64_t size = kNotFollowed;
  for (const FlatGraph::Edge& edge : flat_.inputs(op)) {
    if (edge.is_control() || followed_[edge.from] == kBeingFollowed) continue;
    const TensorType input = flat_.output_type(edge.from, edge.port);
    if (type == "Reshape") {
      if (!input.shape.has_rank()) return brings_data(flat_, edge.from) && axis == 0 ? 1 : kNone;
      const int64_t count = with_followed_size(edge.from, edge.port, input.shape).element_count();
      const bool is_settled = count != kNone && std::ranges::count(own.dims(), kNone) == 1 && product_of_known(own) > 0;
      return is_settled ? count / product_of_known(own) : kNone;
    }
    if (input.shape.is_fully_defined() || input.dtype == DType::kResource || input.dtype == DType::kVariant) continue;
    // Joining or splitting along the unknown axis leaves the other sizes as they are.
    const bool changes_size = is_one_of(type, {"ConcatV2", "Concat", "Split", "SplitV"}) && input.shape == own;
    if (followed_[edge.from] < 0 || changes_size) return kNone;
    size = std::max(size, followed_[edge.from]);
  }
  // An op such as Fill makes its output from a shape, which starts with the batch if there is one.
  return size != kNotFollowed ? size : (may_start_with_batch ? 1 : kNone);
}

void BatchSizes::follow_to(OpId op) {
  for (std::vector<OpId> waiting = {op}; !waiting.empty();) {
    const OpId next = waiting.back();
    if (followed_[next] == kNotFollowed) {
      followed_[next] = kBeingFollowed;
      for (const FlatGraph::Edge& edge : flat_.inputs(next)) {
        if (!edge.is_control() && followed_[edge.from] == kNotFollowed &&
            !flat_.output_type(edge.from, edge.port).shape.is_fully_defined())
          waiting.push_back(edge.from);
      }
      continue;
    }
    if (followed_[next] == kBeingFollowed) followed_[next] = first_unknown_size(next);
    waiting.pop_back();
  }
}

Shape BatchSizes::shape(OpId op, int32_t port, const Shape& stored) {
  if (stored.is_fully_defined() || !has_batch_) return stored;
  follow_to(op);
  return with_followed_size(op, port, stored);
}

}  // namespace tracescope
