#include "formats/onnx/onnx_shapes.h"

#include <cmath>
#include <map>
#include <numeric>

#include "formats/graph/dialect.h"
#include "formats/graph/ops/sizes.h"
#include "formats/onnx/onnx_messages.h"
#include "formats/system/text.h"

namespace tracescope {
namespace {

constexpr int64_t kLargestFollowedInteger = int64_t{1} << 31;

Shape shape_from(const std::optional<Dims>& integers) {
  if (!integers) return Shape::unknown();
  Dims dims = *integers;
  for (int64_t& size : dims) size = std::max(size, kNone);
  return dims;
}

/// One op. Its first output starts with the dtype of its first input and no shape, and a rule adds what it knows.
class OnnxRules {
 public:
  OnnxRules(std::string_view op, const std::vector<OnnxFact>& inputs, const Attrs& attrs, size_t output_count)
      : op_(op), inputs_(inputs), attrs_(attrs), outcome_{std::vector<OnnxFact>(std::max<size_t>(output_count, 1))} {}

  OnnxOutcome run() {
    const auto found = rules().find(op_);
    if (found != rules().end()) {
      out().type.dtype = in(0).type.dtype;
      (this->*found->second)();
    }
    for (const std::string_view word : {"Einsum", "Attention", "MatMulN", "Fused", "QGemm", "QuantizeLSTM", "Linear"}) {
      if (found == rules().end() && op_.find(word) != std::string_view::npos)
        outcome_.multiply_adds = kProductsWithoutRule;
    }
    return std::move(outcome_);
  }

 private:
  using Rule = void (OnnxRules::*)();

  static const std::map<std::string_view, Rule>& rules() {
    static const auto table = [] {
      const std::initializer_list<std::pair<Rule, std::string_view>> lists = {
          {&OnnxRules::same,
           "Abs Acos Asin Atan BatchNormalization Ceil Celu Clip Cos Cosh CumSum Dropout Elu Erf Exp Floor Gelu "
           "GroupNormalization HardSigmoid HardSwish Hardmax InstanceNormalization LRN LayerNormalization LeakyRelu "
           "Log "
           "LogSoftmax LpNormalization Mish Neg Not PRelu Reciprocal Relu Round ScatterElements ScatterND Selu Sigmoid "
           "Sign Sin Sinh Softmax Softplus Softsign Sqrt Tan Tanh ThresholdedRelu Trilu"},
          {&OnnxRules::convert,
           "Cast CastLike Identity IsInf IsNaN QuantizeLinear DequantizeLinear DynamicQuantizeLinear"},
          {&OnnxRules::arithmetic, "Add Sub Mul Div Mod Pow Max Min Sum Mean And Or Xor Where"},
          {&OnnxRules::compare, "Equal Greater GreaterOrEqual Less LessOrEqual"},
          {&OnnxRules::convolve, "Conv ConvInteger QLinearConv ConvTranspose"},
          {&OnnxRules::pool, "MaxPool AveragePool LpPool"},
          {&OnnxRules::pool_all, "GlobalAveragePool GlobalMaxPool"},
          {&OnnxRules::multiply, "MatMul MatMulInteger QLinearMatMul"},
          {&OnnxRules::gemm, "Gemm"},
          {&OnnxRules::recur, "LSTM GRU RNN"},
          {&OnnxRules::reduce,
           "ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum"},
          {&OnnxRules::reshape, "Reshape"},
          {&OnnxRules::flatten, "Flatten"},
          {&OnnxRules::transpose, "Transpose"},
          {&OnnxRules::squeeze, "Squeeze"},
          {&OnnxRules::unsqueeze, "Unsqueeze"},
          {&OnnxRules::concat, "Concat"},
          {&OnnxRules::split_up, "Split"},
          {&OnnxRules::slice, "Slice"},
          {&OnnxRules::gather, "Gather"},
          {&OnnxRules::measure, "Shape"},
          {&OnnxRules::fill, "ConstantOfShape"},
          {&OnnxRules::expand, "Expand"},
          {&OnnxRules::stretch, "Pad Tile Resize Upsample"}};
      std::map<std::string_view, Rule> by_op;
      for (const auto& [rule, ops] : lists) {
        for (const std::string_view op : split(ops, ' ')) by_op.emplace(op, rule);
      }
      return by_op;
    }();
    return table;
  }

  const OnnxFact& in(size_t index) const {
    static const OnnxFact absent{.is_given = false};
    return index < inputs_.size() && inputs_[index].type.shape.rank() <= kLongestFollowedList ? inputs_[index] : absent;
  }
  const Shape& shape(size_t index = 0) const { return in(index).type.shape; }
  OnnxFact& out() { return outcome_.outputs[0]; }
  void give(Shape result) { out().type.shape = std::move(result); }

  int64_t integer(std::string_view name, int64_t absent) const {
    const auto* value = attrs_.find_as<int64_t>(name);
    return value != nullptr ? *value : absent;
  }
  int64_t entry(std::string_view name, size_t index, int64_t absent) const {
    const auto* values = attrs_.find_as<Dims>(name);
    return values != nullptr && index < values->size() ? (*values)[index] : absent;
  }
  /// Later versions of many ops take as an input what was an attribute. Empty if it is neither; nothing if unknown.
  std::optional<Dims> list(std::string_view name, size_t input) const {
    std::optional<Dims> values = in(input).is_given ? in(input).integers : attrs_.list<int64_t>(name);
    const bool is_usable =
        values && std::ssize(*values) <= kLongestFollowedList && std::ranges::count(*values, kOpenInteger) == 0;
    return is_usable ? values : std::nullopt;
  }
  /// From 0 up, or kNone if there is no such axis.
  static int64_t axis_among(int64_t axis, int64_t rank) {
    return axis < -rank || axis >= rank ? kNone : axis + (axis < 0 ? rank : 0);
  }
  static bool lists_axis(const Dims& axes, int64_t axis, int64_t rank) {
    return std::ranges::any_of(axes, [&](int64_t each) { return axis_among(each, rank) == axis; });
  }

  void same() { give(shape()); }

  void convert() {
    same();
    DType& dtype = out().type.dtype;
    if (op_ == "Cast") dtype = onnx_dtype(integer("to", 0));
    if (op_ == "CastLike" || op_ == "DequantizeLinear") dtype = in(1).type.dtype;
    if (op_.starts_with("Is")) dtype = DType::kBool;
    if (op_.ends_with("QuantizeLinear")) dtype = in(2).is_given ? in(2).type.dtype : DType::kUInt8;
    if (dtype == DType::kInt32 || dtype == DType::kInt64) out().integers = in(0).integers;
    if (op_ == "Identity") out().floats = in(0).floats;
  }

  void arithmetic() {
    same();
    for (size_t index = 1; index < inputs_.size(); ++index) give(broadcast_shape(out().type.shape, shape(index)));
    // Before version 7, the second input could be stretched along any axis.
    if (attrs_.find("broadcast") != nullptr) same();
    if (op_ == "Where") out().type.dtype = in(1).type.dtype;
    const Dims left = in(0).integers.value_or(Dims());
    const Dims right = in(1).integers.value_or(Dims());
    if (left.empty() || right.empty() || inputs_.size() > 2) return;
    Dims values(std::max(left.size(), right.size()), kOpenInteger);
    for (size_t index = 0; index < values.size(); ++index) {
      const int64_t one = left[index % left.size()];
      const int64_t other = right[index % right.size()];
      if (std::min(one, other) < -kLargestFollowedInteger || std::max(one, other) > kLargestFollowedInteger) continue;
      if (op_ == "Add") values[index] = one + other;
      if (op_ == "Sub") values[index] = one - other;
      if (op_ == "Mul") values[index] = one * other;
      if (op_ == "Div" && other != 0) values[index] = one / other;
    }
    out().integers = values;
  }

  void compare() { out().type = {DType::kBool, broadcast_shape(shape(), shape(1))}; }

  /// The sizes after the batch and the channels.
  Dims slide(const Dims& window, int64_t channels) const {
    const auto* padding = attrs_.find_as<std::string>("auto_pad");
    const bool keeps_size = padding != nullptr && padding->starts_with("SAME");
    Dims dims = {shape().dim(0), channels};
    for (size_t axis = 0; axis < window.size(); ++axis) {
      const int64_t size = shape().dim(static_cast<int64_t>(axis) + 2);
      const int64_t stride = entry("strides", axis, 1);
      const int64_t extent = window_extent(window[axis], entry("dilations", axis, 1));
      const int64_t before = entry("pads", axis, 0);
      const int64_t pads = size_sum({before, entry("pads", axis + window.size(), 0)});
      if (op_ == "ConvTranspose") {
        const int64_t whole =
            size_sum({size_product({size_difference(size, 1), stride}), extent, entry("output_padding", axis, 0)});
        dims.push_back(std::max(
            entry("output_shape", axis, keeps_size ? size_product({size, stride}) : size_difference(whole, pads)),
            kNone));
        continue;
      }
      const int64_t count = window_count(size_sum({size, pads}), extent, stride, integer("ceil_mode", 0) != 0);
      // A window that would start in the padding at the end does not count.
      const int64_t most = op_.ends_with("Pool") ? size_quotient(size_sum({size, before}), stride, true) : count;
      dims.push_back(keeps_size ? size_quotient(size, stride, true) : std::min(count, most));
    }
    return dims;
  }

  /// The quantised forms of an op have their second operand, and the zero point of their result, further back.
  const Shape& second_operand() {
    const bool is_quantised = op_.starts_with("QLinear");
    if (is_quantised) out().type.dtype = in(7).type.dtype;
    if (op_.ends_with("Integer")) out().type.dtype = DType::kInt32;
    outcome_.multiply_adds = kProductsOfUnknownSize;
    return shape(is_quantised ? 3 : 1);
  }

  void convolve() {
    const Shape& filter = second_operand();
    if (filter.rank() < 3) return;
    const bool is_transposed = op_ == "ConvTranspose";
    give(slide({filter.dims().begin() + 2, filter.dims().end()},
               is_transposed ? size_product({filter.dim(1), integer("group", 1)}) : filter.dim(0)));
    outcome_.multiply_adds = size_product({(is_transposed ? shape() : out().type.shape).element_count(),
                                           size_quotient(filter.element_count(), filter.dim(0))});
  }

  void pool() {
    const Dims window = attrs_.list<int64_t>("kernel_shape");
    if (std::ssize(window) <= kLongestFollowedList) give(slide(window, shape().dim(1)));
  }

  void pool_all() {
    if (shape().rank() < 2) return;
    Dims dims(shape().rank(), 1);
    std::copy_n(shape().dims().begin(), 2, dims.begin());
    give(dims);
  }

  void multiply() {
    const Shape& right = second_operand();
    if (shape().rank() < 1 || right.rank() < 1) return;
    const auto batch_of = [](const Shape& operand) {
      return Dims(operand.dims().begin(), operand.dims().end() - std::min(operand.rank(), 2));
    };
    Dims dims = broadcast_shape(batch_of(shape()), batch_of(right)).dims();
    if (shape().rank() > 1) dims.push_back(shape().dim(-2));
    if (right.rank() > 1) dims.push_back(right.dim(-1));
    give(dims);
    outcome_.multiply_adds = size_product({Shape(dims).element_count(), right.dim(right.rank() > 1 ? -2 : 0)});
  }

  void gemm() {
    const int64_t rows = shape().dim(integer("transA", 0) != 0 ? 1 : 0);
    give(Dims{rows, shape(1).dim(integer("transB", 0) != 0 ? 0 : 1)});
    outcome_.multiply_adds = size_product({rows, shape(1).element_count()});
  }

  void recur() {
    outcome_.multiply_adds =
        size_product({shape().dim(0), shape().dim(1), size_sum({shape(1).element_count(), shape(2).element_count()})});
    if (integer("layout", 0) != 0) return;
    const Dims state = {shape(1).dim(0), shape().dim(1), shape(2).dim(2)};
    for (OnnxFact& output : outcome_.outputs) output.type = {in(0).type.dtype, state};
    give(Dims{shape().dim(0), state[0], state[1], state[2]});
  }

  void reduce() {
    const bool gives_index = op_.starts_with("Arg");
    if (gives_index) out().type.dtype = DType::kInt64;
    const auto axes = gives_index ? Dims{integer("axis", 0)} : list("axes", 1);
    if (!axes || !shape().has_rank()) return;
    const bool takes_all = axes->empty() && integer("noop_with_empty_axes", 0) == 0;
    Dims dims;
    for (int axis = 0; axis < shape().rank(); ++axis) {
      const bool is_reduced = takes_all || lists_axis(*axes, axis, shape().rank());
      if (!is_reduced || integer("keepdims", 1) != 0) dims.push_back(is_reduced ? 1 : shape().dim(axis));
    }
    give(dims);
  }

  void reshape() {
    const auto wanted = in(1).is_given ? in(1).integers : list("shape", 1);
    if (!wanted)
      return give(shape(1).dim(0) > 0 && shape(1).dim(0) <= kLongestFollowedList ? Shape::of_rank(shape(1).dim(0))
                                                                                 : Shape::unknown());
    Dims dims = *wanted;
    int64_t others = 1;
    for (int64_t axis = 0; axis < std::ssize(dims); ++axis) {
      if (dims[axis] == 0 && integer("allowzero", 0) == 0) dims[axis] = shape().dim(axis);
      if ((*wanted)[axis] != -1) others = size_product({others, dims[axis]});
    }
    if (const auto rest = std::ranges::find(*wanted, -1); rest != wanted->end())
      dims[rest - wanted->begin()] = size_quotient(shape().element_count(), others);
    give(shape_from(dims));
    out().integers = in(0).integers;
  }

  void flatten() {
    const int64_t axis =
        integer("axis", 1) == shape().rank() ? shape().rank() : axis_among(integer("axis", 1), shape().rank());
    if (axis < 0) return give(Shape::of_rank(2));
    const Dims& dims = shape().dims();
    give(Dims{Shape(Dims(dims.begin(), dims.begin() + axis)).element_count(),
              Shape(Dims(dims.begin() + axis, dims.end())).element_count()});
  }

  void transpose() {
    if (!shape().has_rank()) return;
    Dims dims;
    for (int axis = 0; axis < shape().rank(); ++axis)
      dims.push_back(shape().dim(axis_among(entry("perm", axis, shape().rank() - 1 - axis), shape().rank())));
    give(dims);
  }

  void squeeze() {
    const auto axes = list("axes", 1);
    out().integers = in(0).integers;
    if (!axes || !shape().has_rank() || (axes->empty() && !shape().is_fully_defined())) return;
    Dims dims;
    for (int axis = 0; axis < shape().rank(); ++axis) {
      if (axes->empty() ? shape().dim(axis) != 1 : !lists_axis(*axes, axis, shape().rank()))
        dims.push_back(shape().dim(axis));
    }
    give(dims);
  }

  void unsqueeze() {
    const auto axes = list("axes", 1);
    out().integers = in(0).integers;
    if (!axes || !shape().has_rank()) return;
    Dims dims(shape().rank() + axes->size());
    for (int64_t axis = 0, next = 0; axis < std::ssize(dims); ++axis)
      dims[axis] = lists_axis(*axes, axis, std::ssize(dims)) ? 1 : shape().dim(next++);
    give(dims);
  }

  void concat() {
    const int64_t axis = axis_among(integer("axis", 0), shape().rank());
    if (axis < 0) return;
    Dims dims = shape().dims();
    dims[axis] = 0;
    Dims values;
    for (size_t index = 0; index < inputs_.size(); ++index) {
      dims[axis] = size_sum({dims[axis], shape(index).dim(axis)});
      if (dims.size() > 1 || dims[0] < 0 || dims[0] > kLongestFollowedList) continue;
      const Dims own = in(index).integers.value_or(Dims(shape(index).dim(0), kOpenInteger));
      values.insert(values.end(), own.begin(), own.end());
    }
    give(dims);
    if (dims == Dims{std::ssize(values)} && is_integer(out().type.dtype)) out().integers = values;
  }

  void split_up() {
    const int64_t axis = axis_among(integer("axis", 0), shape().rank());
    const auto sizes = list("split", 1);
    const int64_t share = size_quotient(shape().dim(axis), std::ssize(outcome_.outputs), true);
    for (int64_t index = 0; axis >= 0 && index < std::ssize(outcome_.outputs); ++index) {
      Dims dims = shape().dims();
      dims[axis] = std::min(share, size_difference(dims[axis], size_product({share, index})));
      if (!sizes || !sizes->empty()) dims[axis] = shape_from(sizes).dim(index);
      outcome_.outputs[index].type = {in(0).type.dtype, dims};
    }
  }

  void slice() {
    if (!shape().has_rank()) return;
    give(Shape::of_rank(shape().rank()));
    const auto starts = list("starts", 1);
    const auto ends = list("ends", 2);
    const auto axes = list("axes", 3);
    const auto steps = list("steps", 4);
    if (!axes || (axes->empty() && !starts)) return;
    Dims dims = shape().dims();
    for (size_t index = 0; index < (axes->empty() ? starts.value_or(Dims()) : *axes).size(); ++index) {
      const int64_t axis = axis_among(axes->empty() ? static_cast<int64_t>(index) : (*axes)[index], shape().rank());
      if (axis < 0) return;
      const int64_t size = std::exchange(dims[axis], kNone);
      if (!starts || !ends || !steps || size < 0 || index >= std::min(starts->size(), ends->size())) continue;
      const auto place = [size](int64_t bound) {
        return std::clamp<int64_t>(bound < 0 ? bound + size : bound, 0, size);
      };
      const int64_t start = place((*starts)[index]);
      const int64_t step = index < steps->size() ? (*steps)[index] : 1;
      dims[axis] = size_quotient(std::max<int64_t>(place((*ends)[index]) - start, 0), step, true);
      const Dims values = in(0).integers.value_or(Dims());
      if (dims.size() == 1 && step == 1 && std::ssize(values) == size)
        out().integers = Dims(values.begin() + start, values.begin() + start + dims[axis]);
    }
    give(dims);
  }

  void gather() {
    const int64_t axis = axis_among(integer("axis", 0), shape().rank());
    if (axis < 0 || !shape(1).has_rank()) return;
    Dims dims = shape().dims();
    dims.insert(dims.erase(dims.begin() + axis), shape(1).dims().begin(), shape(1).dims().end());
    give(dims);
    const Dims values = in(0).integers.value_or(Dims());
    Dims picked = in(1).integers.value_or(Dims());
    for (int64_t& index : picked) {
      const int64_t place = axis_among(index, std::ssize(values));
      index = place < 0 ? kOpenInteger : values[place];
    }
    if (shape().rank() == 1 && !values.empty() && !picked.empty()) out().integers = picked;
  }

  void measure() {
    out().type = {DType::kInt64, Dims{kNone}};
    if (!shape().has_rank()) return;
    const int64_t rank = shape().rank();
    const auto place = [rank](int64_t bound) { return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank); };
    Dims values;
    for (int64_t axis = place(integer("start", 0)); axis < place(integer("end", rank)); ++axis)
      values.push_back(shape().dim(axis) == kNone ? kOpenInteger : shape().dim(axis));
    give(Dims{std::ssize(values)});
    out().integers = values;
  }

  void fill() {
    const auto* value = attrs_.find_as<StoredTensor>("value");
    out().type = {value != nullptr ? value->type().dtype : DType::kFloat32, shape_from(in(0).integers)};
  }

  void expand() { give(broadcast_shape(shape(), shape_from(in(1).integers))); }

  /// Each of these keeps the rank, and changes each size by an entry of a list.
  void stretch() {
    if (!shape().has_rank()) return;
    const size_t rank = shape().dims().size();
    const Dims counts = list("pads", 1).value_or(Dims());
    std::vector<float> scales = attrs_.list<float>("scales");
    if (scales.empty()) scales = in(inputs_.size() == 2 ? 1 : 2).floats;
    Dims dims(rank, kNone);
    for (size_t axis = 0; axis < rank; ++axis) {
      const int64_t size = shape().dims()[axis];
      if (op_ == "Pad" && counts.size() == 2 * rank) dims[axis] = size_sum({size, counts[axis], counts[axis + rank]});
      if (op_ == "Tile" && counts.size() == rank) dims[axis] = size_product({size, counts[axis]});
      const double scaled = scales.size() == rank ? std::floor(static_cast<double>(size) * scales[axis]) : -1;
      if (op_ != "Pad" && size >= 0 && scaled >= 0 && scaled < kLargestFollowedInteger)
        dims[axis] = static_cast<int64_t>(scaled);
    }
    const Shape wanted = shape_from(in(3).integers);
    give(op_ == "Resize" && wanted.rank() == shape().rank() ? wanted : Shape(dims));
  }

  std::string_view op_;
  const std::vector<OnnxFact>& inputs_;
  const Attrs& attrs_;
  OnnxOutcome outcome_;
};

}  // namespace

OnnxOutcome infer_onnx(std::string_view op, const std::vector<OnnxFact>& inputs, const Attrs& attrs,
                       size_t output_count) {
  return OnnxRules(op, inputs, attrs, output_count).run();
}

}  // namespace tracescope
