// Python's `x[...]`.

#include "engine/core/context.h"
#include "engine/core/op_graph.h"
#include "engine/ops.h"

namespace tracescope::inline engine {
namespace {

/// The three index vectors and five masks that stand for `x[...]`.
class SliceSpec {
 public:
  explicit SliceSpec(const std::vector<Index>& indices) {
    if (indices.size() > kMostIndices) fail(ErrorKind::kValue, "There are too many indices");
    for (const Index& index : indices) add(index);
    for (const auto& [name, mask] : masks_) attrs.set(name, mask);
  }

  /// To be called inside the op's scope.
  std::vector<Operand> pack() const {
    std::vector<Operand> vectors;
    for (const auto& entries : entries_) {
      Dims literal;
      for (const Operand& entry : entries) {
        if (entry.is_literal()) literal.push_back(entry.literal().to_integers()[0]);
      }
      vectors.emplace_back(entries.empty()
                               ? constant(literal, DType::kInt32)
                               : stack(literal.size() == entries.size() ? Operand(literal) : Operand::list(entries)));
    }
    if (Operand::list(vectors).fixed_dtype() == DType::kInt64 || vectors[1].fixed_dtype() == DType::kInt64 ||
        vectors[2].fixed_dtype() == DType::kInt64) {
      for (Operand& vector : vectors) vector = cast(vector, DType::kInt64);
    }
    return vectors;
  }

  Attrs attrs;

 private:
  void add(const Index& index) {
    const int64_t bit = int64_t{1} << entries_[0].size();
    DType dtype = DType::kInvalid;
    for (const Operand* part : {&index.start, &index.stop, &index.step}) {
      if (part->is_tensor() && dtype != DType::kInt64) dtype = part->fixed_dtype();
    }
    const auto filler = [&](int value) {
      return dtype == DType::kInvalid ? Operand(value) : Operand(constant(value, dtype));
    };

    if (index.kind == Index::Kind::kRange) {
      entries_[0].push_back(index.start.exists() ? index.start : filler(0));
      entries_[1].push_back(index.stop.exists() ? index.stop : filler(0));
      entries_[2].push_back(index.step.exists() ? index.step : filler(1));
      if (!index.start.exists()) masks_["begin_mask"] |= bit;
      if (!index.stop.exists()) masks_["end_mask"] |= bit;
    } else if (index.kind == Index::Kind::kSingle) {
      entries_[0].push_back(index.start);
      entries_[1].push_back(index.start.is_literal() ? Operand(index.start.literal().to_integers()[0] + 1)
                                                     : Operand(apply_operator(Operator::kAdd, index.start, 1)));
      entries_[2].push_back(dtype == DType::kInt64 ? filler(1) : Operand(1));
      masks_["shrink_axis_mask"] |= bit;
    } else {
      entries_[0].emplace_back(0);
      entries_[1].emplace_back(0);
      entries_[2].emplace_back(1);
      masks_[index.kind == Index::Kind::kEllipsis ? "ellipsis_mask" : "new_axis_mask"] |= bit;
    }
  }

  std::array<std::vector<Operand>, 3> entries_;
  std::map<std::string, int64_t> masks_;
};

}  // namespace

Tensor subscript(const Operand& x, const std::vector<Index>& indices) {
  const Tensor whole = convert(x);
  const SliceSpec spec(indices);
  const NameScope scope({}, "strided_slice");
  std::vector<Operand> inputs = spec.pack();
  inputs.insert(inputs.begin(), whole);
  return op("StridedSlice", inputs, spec.attrs, scope.name());
}

Tensor element(const Tensor& x, const Operand& index) { return subscript(x, {{Index::Kind::kSingle, index, {}, {}}}); }

Tensor elements(const Tensor& x, const Operand& start, const Operand& stop) {
  return subscript(x, {{Index::Kind::kRange, start, stop, {}}});
}

Variable assign_slice(const Variable& variable, const Tensor& slice, const std::vector<Index>& indices,
                      const Operand& value) {
  const SliceSpec spec(slice.is_symbolic() ? std::vector<Index>() : indices);
  Attrs attrs = spec.attrs;
  std::vector<Operand> inputs;
  std::string name;
  if (slice.is_symbolic()) {
    // The node that read the slice already has its bounds.
    const OpNode& node = slice.graph()->node(slice.endpoint().node);
    const Tensors bounds = slice.graph()->inputs_of(slice.endpoint().node);
    inputs.assign(bounds.begin() + 1, bounds.end());
    attrs = node.attrs;
    name = node.name + "/_assign/";
  } else {
    inputs = spec.pack();
  }
  inputs.emplace_back(convert(value, {.dtype = variable.type().dtype}));
  return variable.update("ResourceStridedSliceAssign", std::move(inputs), std::move(attrs), name);
}

}  // namespace tracescope::inline engine
