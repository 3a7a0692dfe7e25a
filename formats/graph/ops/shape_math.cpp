#include "formats/graph/ops/shape_math.h"

#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <map>
#include <numeric>

#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

constexpr float kLargestFollowedFloat = 1e15F;

bool is_small(const Shape& shape) {
  return shape.element_count() >= 0 && shape.element_count() <= kLongestFollowedList;
}
bool has_integers(const TensorFact& fact) {
  return fact.integers && std::ssize(*fact.integers) == fact.type.shape.element_count();
}
bool has_floats(const TensorFact& fact) {
  return !fact.floats.empty() && std::ssize(fact.floats) == fact.type.shape.element_count();
}

TensorFact with_shape(const TensorFact& fact, Shape shape) {
  TensorFact result{{fact.type.dtype, std::move(shape)}};
  if (result.type.shape.element_count() != fact.type.shape.element_count()) return result;
  result.integers = fact.integers;
  result.floats = fact.floats;
  return result;
}

Dims index_at(int64_t place, const Dims& dims) {
  Dims index(dims.size());
  for (size_t axis = dims.size(); axis-- > 0; place /= dims[axis]) index[axis] = place % dims[axis];
  return index;
}

/// An index wraps around, and axes that `dims` lacks at the front are ignored, which is how a tensor is broadcast.
int64_t place_of(const Dims& index, const Dims& dims) {
  int64_t place = 0;
  for (size_t axis = 0; axis < dims.size(); ++axis)
    place = place * dims[axis] + index[index.size() - dims.size() + axis] % dims[axis];
  return place;
}

/// A tensor of the source's elements. `move` turns an index of the result into one of the source.
TensorFact rearranged(const TensorFact& source, Shape shape, const std::function<void(Dims&)>& move) {
  TensorFact result{{source.type.dtype, std::move(shape)}};
  const int64_t count = result.type.shape.element_count();
  if (!is_small(result.type.shape) || !(has_integers(source) || has_floats(source))) return result;
  if (count > 0 && source.type.shape.element_count() == 0) return result;
  Dims integers;
  for (int64_t place = 0; place < count; ++place) {
    Dims index = index_at(place, result.type.shape.dims());
    move(index);
    const int64_t from = place_of(index, source.type.shape.dims());
    if (source.integers && has_integers(source))
      integers.push_back((*source.integers)[from]);
    else
      result.floats.push_back(source.floats[from]);
  }
  if (has_integers(source)) result.integers = std::move(integers);
  return result;
}

int64_t checked_axis(int64_t axis, int64_t rank) {
  if (axis_among(axis, rank) < 0) throw FormatError(fmt::format("a tensor of rank {} has no axis {}", rank, axis));
  return axis_among(axis, rank);
}

std::vector<bool> marked_axes(const Dims& axes, int64_t rank) {
  std::vector<bool> marked(rank);
  for (const int64_t axis : axes) marked[checked_axis(axis, rank)] = true;
  return marked;
}

void require_fit(bool fits, const Shape& one, const Shape& other) {
  if (!fits) throw FormatError(fmt::format("the shapes {} and {} do not fit", one.to_string(), other.to_string()));
}

Shape checked_broadcast(const Shape& left, const Shape& right) {
  for (int back = 1; back <= std::min(left.rank(), right.rank()); ++back)
    require_fit(left.dim(-back) == right.dim(-back) || std::min(left.dim(-back), right.dim(-back)) <= 1, left, right);
  return broadcast_shape(left, right);
}

template <typename Number>
std::optional<bool> compare(Arithmetic how, Number one, Number other) {
  switch (how) {
    case Arithmetic::kEqual: return one == other;
    case Arithmetic::kNotEqual: return one != other;
    case Arithmetic::kLess: return one < other;
    case Arithmetic::kLessEqual: return one <= other;
    case Arithmetic::kGreater: return one > other;
    case Arithmetic::kGreaterEqual: return one >= other;
    case Arithmetic::kAnd: return one != 0 && other != 0;
    case Arithmetic::kOr: return one != 0 || other != 0;
    default: return std::nullopt;
  }
}

int64_t combine(Arithmetic how, int64_t one, int64_t other) {
  if (one == kOpenInteger || other == kOpenInteger) return kOpenInteger;
  if (const auto truth = compare(how, one, other)) return *truth ? 1 : 0;
  int64_t result = 0;
  switch (how) {
    case Arithmetic::kAdd: return __builtin_add_overflow(one, other, &result) ? kOpenInteger : result;
    case Arithmetic::kSubtract: return __builtin_sub_overflow(one, other, &result) ? kOpenInteger : result;
    case Arithmetic::kMultiply: return __builtin_mul_overflow(one, other, &result) ? kOpenInteger : result;
    case Arithmetic::kMinimum: return std::min(one, other);
    case Arithmetic::kMaximum: return std::max(one, other);
    default: break;
  }
  if (other == 0) return kOpenInteger;
  const bool was_rounded_up = one % other != 0 && (one < 0) != (other < 0);
  switch (how) {
    case Arithmetic::kDivide: return one / other;
    case Arithmetic::kRemainder: return one % other;
    case Arithmetic::kFloorDivide: return one / other - (was_rounded_up ? 1 : 0);
    case Arithmetic::kFloorModulo: return one % other + (was_rounded_up ? other : 0);
    default: return kOpenInteger;
  }
}

std::optional<float> combine(Arithmetic how, float one, float other) {
  switch (how) {
    case Arithmetic::kAdd: return one + other;
    case Arithmetic::kSubtract: return one - other;
    case Arithmetic::kMultiply: return one * other;
    case Arithmetic::kDivide: return one / other;
    case Arithmetic::kMinimum: return std::min(one, other);
    case Arithmetic::kMaximum: return std::max(one, other);
    default: return std::nullopt;
  }
}

/// The labels of an einsum's term. The axes of an ellipsis get the negative numbers, counted from its end.
Dims labels_of(std::string_view term, int64_t ellipsis_rank) {
  Dims labels;
  for (size_t place = 0; place < term.size(); ++place) {
    if (std::isalpha(static_cast<unsigned char>(term[place])) != 0) labels.push_back(term[place]);
    for (int64_t back = ellipsis_rank; place == term.find("...") && back > 0; --back) labels.push_back(-back);
  }
  return labels;
}

}  // namespace

void give(OpContext& context, const TensorFact& fact, size_t port) {
  context.give(fact.type.shape, port);
  TensorFact& output = context.output(port);
  if (output.type.dtype == DType::kInvalid) output.type.dtype = fact.type.dtype;
  if (has_integers(fact)) output.integers = fact.integers;
  if (has_floats(fact)) output.floats = fact.floats;
}

int64_t axis_among(int64_t axis, int64_t rank) {
  return axis < -rank || axis >= rank ? kNone : axis + (axis < 0 ? rank : 0);
}

Dims dims_between(const Shape& shape, int64_t first, int64_t last) {
  const int64_t rank = std::ssize(shape.dims());
  const auto place = [rank](int64_t bound) { return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank); };
  return {shape.dims().begin() + place(first), shape.dims().begin() + std::max(place(first), place(last))};
}

Shape with_size(const Shape& shape, int64_t axis, int64_t size) {
  if (axis_among(axis, shape.rank()) < 0) return shape;
  Dims dims = shape.dims();
  dims[axis_among(axis, shape.rank())] = std::max(size, kNone);
  return dims;
}

std::optional<Dims> known_integers(const TensorFact& fact) {
  if (fact.type.shape.element_count() == 0) return Dims();
  return fact.integers && std::ranges::count(*fact.integers, kOpenInteger) == 0 ? fact.integers : std::nullopt;
}

int64_t known_integer(const TensorFact& fact) {
  return fact.integers && fact.integers->size() == 1 ? fact.integers->front() : kOpenInteger;
}

TensorFact integer_list(Dims values, DType dtype) {
  TensorFact list{{dtype, Dims{std::ssize(values)}}};
  if (is_small(list.type.shape)) list.integers = std::move(values);
  return list;
}

TensorFact sizes_of(const Shape& shape, DType dtype) {
  if (!shape.has_rank()) return {{dtype, Dims{kNone}}};
  Dims sizes = shape.dims();
  std::ranges::replace(sizes, kNone, kOpenInteger);
  return integer_list(std::move(sizes), dtype);
}

Shape shape_from(const TensorFact& sizes) {
  if (!sizes.integers)
    return is_small(sizes.type.shape) ? Shape::of_rank(sizes.type.shape.element_count()) : Shape::unknown();
  Dims dims = *sizes.integers;
  for (int64_t& size : dims) size = std::max(size, kNone);
  return dims;
}

TensorFact converted(const TensorFact& fact, DType dtype) {
  TensorFact result{{dtype, fact.type.shape}};
  if (dtype == DType::kFloat32) {
    result.floats = fact.floats;
    for (const int64_t value : known_integers(fact).value_or(Dims()))
      result.floats.push_back(static_cast<float>(value));
  }
  if (dtype != DType::kInt32 && dtype != DType::kInt64 && dtype != DType::kBool) return result;
  if (!fact.integers && fact.floats.empty()) return result;
  Dims values = fact.integers.value_or(Dims());
  for (const float value : fact.floats) {
    const float whole = dtype == DType::kBool ? std::ceil(std::abs(value)) : value;
    values.push_back(std::abs(whole) < kLargestFollowedFloat ? static_cast<int64_t>(whole) : kOpenInteger);
  }
  for (int64_t& value : values) {
    if (dtype == DType::kBool) value = combine(Arithmetic::kNotEqual, value, int64_t{0});
    if (dtype == DType::kInt32 && value != static_cast<int32_t>(value)) value = kOpenInteger;
  }
  result.integers = std::move(values);
  return result;
}

TensorFact broadcast_with(const TensorFact& fact, const Shape& shape) {
  return rearranged(fact, checked_broadcast(fact.type.shape, shape), [](Dims&) {});
}

TensorFact combined(Arithmetic how, const TensorFact& left, const TensorFact& right) {
  const TensorFact one = broadcast_with(left, right.type.shape);
  const TensorFact other = broadcast_with(right, left.type.shape);
  const DType dtype = left.type.dtype != DType::kInvalid ? left.type.dtype : right.type.dtype;
  TensorFact result{{how >= Arithmetic::kEqual ? DType::kBool : dtype, one.type.shape}};
  if (one.integers && other.integers) {
    Dims values = *one.integers;
    for (size_t place = 0; place < values.size(); ++place)
      values[place] = combine(how, values[place], (*other.integers)[place]);
    result.integers = std::move(values);
  }
  for (size_t place = 0; place < std::min(one.floats.size(), other.floats.size()); ++place) {
    if (const auto value = combine(how, one.floats[place], other.floats[place])) result.floats.push_back(*value);
  }
  return result;
}

TensorFact selected(const TensorFact& condition, const TensorFact& chosen, const TensorFact& otherwise) {
  TensorFact result{combined(Arithmetic::kOther, chosen, otherwise).type};
  const Shape& shape = result.type.shape = checked_broadcast(result.type.shape, condition.type.shape);
  if (!is_small(shape) || !(chosen.integers || otherwise.integers)) return result;
  const auto values_of = [&](const TensorFact& fact) {
    return broadcast_with(fact, shape).integers.value_or(Dims(shape.element_count(), kOpenInteger));
  };
  Dims values = values_of(condition);
  const Dims one = values_of(chosen);
  const Dims other = values_of(otherwise);
  for (size_t place = 0; place < values.size(); ++place) {
    if (values[place] != kOpenInteger) values[place] = values[place] != 0 ? one[place] : other[place];
  }
  result.integers = std::move(values);
  return result;
}

TensorFact reduced(const TensorFact& fact, const std::optional<Dims>& axes, bool keeps_axes, Arithmetic how) {
  const Shape& shape = fact.type.shape;
  if (!shape.has_rank() || !axes)
    return {{fact.type.dtype, keeps_axes && shape.has_rank() ? Shape::of_rank(shape.rank()) : Shape::unknown()}};
  const std::vector<bool> is_reduced = marked_axes(*axes, shape.rank());
  Dims dims;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!is_reduced[axis] || keeps_axes) dims.push_back(is_reduced[axis] ? 1 : shape.dim(axis));
  }
  TensorFact result{{fact.type.dtype, dims}};
  if (how != Arithmetic::kOther && fact.integers && !fact.integers->empty() && result.type.shape.element_count() == 1)
    result.integers = Dims{std::accumulate(fact.integers->begin() + 1, fact.integers->end(), fact.integers->front(),
                                           [how](int64_t one, int64_t other) { return combine(how, one, other); })};
  return result;
}

TensorFact reshaped(const TensorFact& fact, const TensorFact& sizes, bool zero_copies) {
  if (!sizes.integers) return with_shape(fact, shape_from(sizes));
  Dims dims = *sizes.integers;
  // An axis that is copied drops out of both sides, so the rest is known even if that axis is open.
  Shape source = fact.type.shape;
  int64_t others = 1;
  int64_t rest = kNone;
  for (int64_t axis = 0; axis < std::ssize(dims); ++axis) {
    if (dims[axis] == 0 && zero_copies) {
      dims[axis] = source.dim(axis);
      source = with_size(source, axis, 1);
    } else if (dims[axis] == -1 && rest == kNone) {
      rest = axis;
    } else {
      others = size_product({others, dims[axis] = std::max(dims[axis], kNone)});
    }
  }
  const int64_t count = source.element_count();
  if (count > 0 && others > 0)
    require_fit(rest == kNone ? count == others : count % others == 0, fact.type.shape, dims);
  if (rest != kNone) dims[rest] = size_quotient(count, others);
  return with_shape(fact, dims);
}

TensorFact transposed(const TensorFact& fact, const std::optional<Dims>& order) {
  const Shape& shape = fact.type.shape;
  if (!shape.has_rank()) return {fact.type};
  if (!order) return {{fact.type.dtype, Shape::of_rank(shape.rank())}};
  OpContext::require(order->empty() || std::ssize(*order) == shape.rank(), "the order of axes does not fit the rank");
  Dims axes;
  Dims dims;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    axes.push_back(checked_axis(order->empty() ? -1 - axis : (*order)[axis], shape.rank()));
    dims.push_back(shape.dim(axes.back()));
  }
  return rearranged(fact, dims, [&](Dims& index) {
    const Dims own = index;
    for (size_t axis = 0; axis < own.size(); ++axis) index[axes[axis]] = own[axis];
  });
}

TensorFact squeezed(const TensorFact& fact, const std::optional<Dims>& axes) {
  const Shape& shape = fact.type.shape;
  if (!axes || (axes->empty() && !shape.is_fully_defined())) return {{fact.type.dtype}};
  if (!axes->empty()) return with_shape(fact, reduced(fact, axes, false).type.shape);
  Dims dims = shape.dims();
  std::erase(dims, 1);
  return with_shape(fact, dims);
}

TensorFact unsqueezed(const TensorFact& fact, const std::optional<Dims>& axes) {
  if (!axes || !fact.type.shape.has_rank()) return {{fact.type.dtype}};
  Dims dims(fact.type.shape.rank() + axes->size());
  const std::vector<bool> is_new = marked_axes(*axes, std::ssize(dims));
  for (int64_t axis = 0, next = 0; axis < std::ssize(dims); ++axis)
    dims[axis] = is_new[axis] ? 1 : fact.type.shape.dim(next++);
  return with_shape(fact, dims);
}

TensorFact concatenated(std::span<const TensorFact> parts, int64_t axis) {
  TensorFact result;
  Shape& shape = result.type.shape;
  int64_t total = 0;
  for (const TensorFact& part : parts) {
    if (result.type.dtype == DType::kInvalid) result.type.dtype = part.type.dtype;
    // Exporters join an empty list to tensors of any rank.
    if (part.type.shape == Shape{0} && parts.size() > 1) continue;
    const auto merged = shape.merged_with(with_size(part.type.shape, axis, kNone));
    require_fit(merged.has_value(), shape, part.type.shape);
    shape = merged.value_or(shape);
    total = size_sum({total, part.type.shape.dim(axis)});
  }
  if (!shape.has_rank()) return result;
  shape = with_size(shape, axis = checked_axis(axis, shape.rank()), total);
  if (!is_small(shape) || shape.element_count() == 0) return result;
  const int64_t rows = Shape(dims_between(shape, 0, axis)).element_count();
  Dims integers;
  for (int64_t row = 0; row < rows; ++row) {
    for (const TensorFact& part : parts) {
      const int64_t length = part.type.shape.element_count() / rows;
      for (int64_t place = row * length; place < (row + 1) * length; ++place) {
        integers.push_back(part.integers && has_integers(part) ? (*part.integers)[place] : kOpenInteger);
        if (has_floats(part)) result.floats.push_back(part.floats[place]);
      }
    }
  }
  if (!has_floats(result)) result.floats.clear();
  if (std::ranges::any_of(parts, has_integers)) result.integers = std::move(integers);
  return result;
}

TensorFact stacked(std::span<const TensorFact> parts, int64_t axis) {
  TensorFacts widened;
  for (const TensorFact& part : parts) widened.push_back(unsqueezed(part, Dims{axis}));
  TensorFact result = concatenated(widened, axis);
  result.type.shape = with_size(result.type.shape, axis, std::ssize(parts));
  return result;
}

TensorFacts split_into(const TensorFact& fact, int64_t axis, Dims sizes) {
  int64_t taken = 0;
  for (const int64_t size : sizes) taken = size_sum({taken, size == -1 ? 0 : size});
  std::ranges::replace(sizes, kNone, size_difference(fact.type.shape.dim(axis), taken));
  TensorFacts parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    const int64_t end = size_sum({start, size});
    const bool is_placed = end >= 0 && end <= fact.type.shape.dim(axis);
    parts.push_back(is_placed ? sliced(fact, axis, start, end)
                              : TensorFact{{fact.type.dtype, with_size(fact.type.shape, axis, size)}});
    start = end;
  }
  return parts;
}

TensorFact gathered(const TensorFact& fact, const TensorFact& indices, int64_t axis, int64_t batch_axes) {
  const Shape& shape = fact.type.shape;
  if (!shape.has_rank() || !indices.type.shape.has_rank() || axis == kOpenInteger) return {{fact.type.dtype}};
  axis = checked_axis(axis, shape.rank());
  const Dims inner = dims_between(indices.type.shape, batch_axes);
  Dims dims = shape.dims();
  dims.insert(dims.erase(dims.begin() + axis), inner.begin(), inner.end());
  Dims places = indices.integers && has_integers(indices) ? *indices.integers : Dims{kOpenInteger};
  for (int64_t& place : places) place = axis_among(place, shape.dim(axis));
  if (batch_axes != 0 || std::ranges::count(places, kNone) > 0) return {{fact.type.dtype, dims}};
  return rearranged(fact, dims, [&](Dims& index) {
    const auto first = index.begin() + axis;
    const int64_t place = places[place_of({first, first + std::ssize(inner)}, inner)];
    index.insert(index.erase(first, first + std::ssize(inner)), place);
  });
}

Shape gathered_nd(const Shape& shape, const Shape& indices, int64_t batch_axes) {
  const int64_t taken = size_sum({batch_axes, indices.dim(-1)});
  if (taken < 0 || taken > shape.rank()) return Shape::unknown();
  Dims dims = dims_between(indices, 0, -1);
  dims.insert(dims.end(), shape.dims().begin() + taken, shape.dims().end());
  return dims;
}

TensorFact sliced(const TensorFact& fact, int64_t axis, int64_t start, int64_t end, int64_t step) {
  if (!fact.type.shape.has_rank()) return {fact.type};
  axis = checked_axis(axis, fact.type.shape.rank());
  const int64_t size = fact.type.shape.dim(axis);
  if (size < 0 || step == 0 || start == kOpenInteger || end == kOpenInteger || step == kOpenInteger)
    return {{fact.type.dtype, with_size(fact.type.shape, axis, kNone)}};
  const int64_t lowest = step < 0 ? -1 : 0;
  for (int64_t* bound : {&start, &end}) *bound = std::clamp(*bound + (*bound < 0 ? size : 0), lowest, size + lowest);
  const int64_t count = size_quotient(std::max<int64_t>(step < 0 ? start - end : end - start, 0), std::abs(step), true);
  return rearranged(fact, with_size(fact.type.shape, axis, count),
                    [&](Dims& index) { index[axis] = start + index[axis] * step; });
}

TensorFact tiled(const TensorFact& fact, const TensorFact& repeats) {
  if (!fact.type.shape.has_rank()) return {fact.type};
  const Shape counts = shape_from(repeats);
  Dims dims = fact.type.shape.dims();
  for (int64_t axis = 0; axis < std::ssize(dims); ++axis) dims[axis] = size_product({dims[axis], counts.dim(axis)});
  return rearranged(fact, dims, [](Dims&) {});
}

Shape padded(const Shape& shape, int64_t axis, int64_t before, int64_t after) {
  if (shape.dim(axis) < 0) return shape;
  return with_size(shape, axis, combine(Arithmetic::kAdd, shape.dim(axis), combine(Arithmetic::kAdd, before, after)));
}

TensorFact range_of(const TensorFact& start, const TensorFact& limit, const TensorFact& step) {
  TensorFact result{{start.type.dtype, Dims{kNone}}};
  if (start.floats.size() == 1 && limit.floats.size() == 1 && step.floats.size() == 1) {
    const double count = std::ceil((static_cast<double>(limit.floats[0]) - start.floats[0]) / step.floats[0]);
    if (std::abs(count) < kLargestFollowedFloat) result.type.shape = {std::max<int64_t>(std::llround(count), 0)};
  }
  const int64_t shortfall = combine(Arithmetic::kSubtract, known_integer(start), known_integer(limit));
  const int64_t negative_count = combine(Arithmetic::kFloorDivide, shortfall, known_integer(step));
  if (negative_count == kOpenInteger) return result;
  result.type.shape = {std::max<int64_t>(-negative_count, 0)};
  if (!is_small(result.type.shape)) return result;
  Dims values;
  for (int64_t place = 0; place < -negative_count; ++place)
    values.push_back(known_integer(start) + place * known_integer(step));
  return integer_list(std::move(values), start.type.dtype);
}

Shape multiply_matrices(OpContext& context, const Shape& left, const Shape& right, bool transposes_left,
                        bool transposes_right) {
  Shape result = Shape::unknown();
  const int64_t left_depth = left.dim(transposes_left && left.rank() > 1 ? -2 : -1);
  const int64_t right_depth = right.dim(!transposes_right && right.rank() > 1 ? -2 : -1);
  require_fit(left_depth == right_depth || std::min(left_depth, right_depth) < 0, left, right);
  if (left.rank() > 0 && right.rank() > 0) {
    Dims dims = checked_broadcast(dims_between(left, 0, -2), dims_between(right, 0, -2)).dims();
    if (left.rank() > 1) dims.push_back(left.dim(transposes_left ? -1 : -2));
    if (right.rank() > 1) dims.push_back(right.dim(transposes_right ? -2 : -1));
    result = dims;
  }
  const Shape known = result.merged_with(context.output().type.shape).value_or(result);
  context.contract({known.element_count(), std::max(left_depth, right_depth)});
  return result;
}

Shape multiply_by_equation(OpContext& context, std::string_view equation, std::span<const TensorFact> operands) {
  const size_t arrow = equation.find("->");
  const auto terms = split(equation.substr(0, arrow), ',');
  OpContext::require(terms.size() == operands.size(), "the equation does not fit the number of operands");
  std::map<int64_t, int64_t> sizes;
  std::map<int64_t, int> uses;
  int64_t ellipsis_rank = 0;
  for (size_t index = 0; index < terms.size(); ++index) {
    const Shape& shape = operands[index].type.shape;
    if (!shape.has_rank()) {
      if (operands.size() > 1) context.contract({kNone});
      return Shape::unknown();
    }
    const int64_t spare = shape.rank() - std::ssize(labels_of(terms[index], 0));
    const Dims labels = labels_of(terms[index], spare);
    OpContext::require(std::ssize(labels) == shape.rank(), "the equation does not fit the rank of an operand");
    ellipsis_rank = std::max(ellipsis_rank, spare);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      int64_t& size = sizes.try_emplace(labels[axis], 1).first->second;
      size = checked_broadcast({size}, {shape.dim(axis)}).dim(0);
      ++uses[labels[axis]];
    }
  }
  Dims kept = arrow == std::string_view::npos ? Dims() : labels_of(equation.substr(arrow), ellipsis_rank);
  int64_t products = 1;
  for (const auto& [label, size] : sizes) {
    if (arrow == std::string_view::npos && (label < 0 || uses[label] == 1)) kept.push_back(label);
    // An axis that only one operand has, and the result lacks, is summed before the product.
    if (uses[label] > 1 || std::ranges::count(kept, label) > 0) products = size_product({products, size});
  }
  if (operands.size() == 2) context.contract({products});
  if (operands.size() > 2) context.doubt_products();
  for (int64_t& label : kept) label = sizes.contains(label) ? sizes[label] : kNone;
  return kept;
}

int64_t windowed_size(int64_t size, const WindowAxis& axis) {
  if (axis.is_same) return size_quotient(size, axis.stride, true);
  const int64_t whole = size_sum({size, axis.before, axis.after});
  const int64_t extent = window_extent(axis.window, axis.dilation);
  if (!axis.rounds_up) return window_count(whole, extent, axis.stride);
  const int64_t count = window_count(size_sum({whole, size_difference(axis.stride, 1)}), extent, axis.stride);
  return std::min(count, size_quotient(size_sum({size, axis.before}), axis.stride, true));
}

int64_t unwindowed_size(int64_t size, const WindowAxis& axis, int64_t output_padding) {
  if (axis.is_same) return size_product({size, axis.stride});
  const int64_t last_start = size_product({size_difference(size, 1), axis.stride});
  return size_difference(size_sum({last_start, window_extent(axis.window, axis.dilation), output_padding}),
                         size_sum({axis.before, axis.after}));
}

void contract_convolution(OpContext& context, const Shape& image, int64_t channel_axis, const Shape& kernel) {
  context.contract({with_size(image, channel_axis, 1).element_count(), kernel.element_count()});
}

bool relax(TensorFact& known, const TensorFact& other) {
  const TensorFact before = known;
  known.type.shape = known.type.shape.relaxed_with(other.type.shape);
  const bool is_alike = known.type.shape == before.type.shape;
  if (!is_alike || known.floats != other.floats) known.floats.clear();
  if (is_alike && known.integers && other.integers && known.integers->size() == other.integers->size()) {
    std::ranges::transform(*known.integers, *other.integers, known.integers->begin(),
                           [](int64_t ours, int64_t theirs) { return ours == theirs ? ours : kOpenInteger; });
  } else {
    known.integers.reset();
  }
  return !is_alike || known.integers != before.integers || known.floats != before.floats;
}

void flow_through_branches(OpContext& context) {
  if (!context.flow_body || context.inputs.empty()) return;
  const TensorFacts arguments(context.inputs.begin() + 1, context.inputs.end());
  TensorFacts results = context.flow_body("then_branch", arguments);
  const TensorFacts others = context.flow_body("else_branch", arguments);
  const int64_t condition = known_integer(context.input(0));
  for (size_t port = 0; port < std::min(results.size(), others.size()); ++port) {
    if (condition == kOpenInteger) relax(results[port], others[port]);
    context.output(port) = condition == 0 ? others[port] : results[port];
  }
}

}  // namespace tracescope::inline formats
