// Einstein summation.

#include "engine/autodiff/gradient_rule.h"
#include "engine/kernels/matrix_product.h"
#include "engine/kernels/rules.h"
#include "engine/ops.h"
#include "engine/ops/families.h"

namespace tracescope::inline engine {
namespace {

constexpr std::string_view kEllipsis = "...";

struct Equation {
  explicit Equation(std::string_view text) {
    const size_t arrow = text.find("->");
    require(arrow != std::string_view::npos, "the equation '{}' has no '->'", text);
    output = text.substr(arrow + 2);
    inputs.emplace_back();
    for (const char letter : text.substr(0, arrow)) {
      if (letter == ',') inputs.emplace_back();
      if (letter != ',') inputs.back() += letter;
    }
  }

  std::vector<std::string> inputs;
  std::string output;
};

bool has(std::string_view subscripts, char label) { return subscripts.find(label) != std::string_view::npos; }

/// One number per axis: a letter's code, or for the axes under "..." their distance from its end, negated.
std::vector<int> axis_labels(std::string_view subscripts, int ellipsis_rank) {
  std::vector<int> labels;
  const size_t ellipsis = subscripts.find(kEllipsis);
  for (size_t index = 0; index < subscripts.size(); ++index) {
    if (index != ellipsis) {
      require(subscripts[index] > '.', "'{}' is no valid list of subscripts", subscripts);
      labels.push_back(subscripts[index]);
      continue;
    }
    for (int distance = ellipsis_rank; distance > 0; --distance) labels.push_back(-distance);
    index += kEllipsis.size() - 1;
  }
  return labels;
}

struct Labelling {
  std::vector<std::vector<int>> inputs;
  std::vector<int> output;
  std::map<int, int64_t> sizes;

  Dims dims_of(const std::vector<int>& labels) const {
    Dims dims;
    for (const int label : labels) dims.push_back(sizes.at(label));
    return dims;
  }
};

/// Nothing if a rank that matters is unknown.
std::optional<Labelling> label_axes(const ShapeContext& context) {
  const Equation equation(context.attrs.get<std::string>("equation"));
  require(equation.inputs.size() == context.size() && context.size() <= 2, "the equation does not have {} inputs",
          context.size());
  Labelling result;
  int widest_ellipsis = 0;
  for (size_t input = 0; input < context.size(); ++input) {
    const std::string& subscripts = equation.inputs[input];
    const auto letters = static_cast<int>(axis_labels(subscripts, 0).size());
    if (has(subscripts, '.') && !context.shape(input).has_rank()) return std::nullopt;
    const Shape shape = has(subscripts, '.') ? context.shape(input) : context.with_rank(input, letters);
    require(shape.rank() >= letters, "input {} has fewer axes than subscripts", input);
    widest_ellipsis = std::max(widest_ellipsis, shape.rank() - letters);
    for (int axis = 0; const int label : result.inputs.emplace_back(axis_labels(subscripts, shape.rank() - letters))) {
      const int64_t dim = shape.dim(axis++);
      int64_t& size = result.sizes.emplace(label, dim).first->second;
      size = label < 0 ? broadcast_shapes({size}, {dim}).dim(0) : merge_dims(size, dim);
    }
  }
  require(widest_ellipsis == 0 || has(equation.output, '.'), "the output needs a '...' for the broadcast axes");
  result.output = axis_labels(equation.output, widest_ellipsis);
  for (const int label : result.output)
    require(result.sizes.contains(label), "the output has a subscript that no input has");
  return result;
}

ValueInfos einsum_shape(const ShapeContext& context) {
  const auto labelling = label_axes(context);
  return {labelling ? Shape(labelling->dims_of(labelling->output)) : Shape::unknown()};
}

/// An array whose axes have `labels`, seen with the axes `order`. A label that it repeats runs along the diagonal.
View labelled_view(const Dims& dims, const std::vector<int>& labels, const std::vector<int>& order) {
  const Dims strides = broadcast_view(dims, dims.size()).strides;
  View view{0, Dims(order.size())};
  for (size_t place = 0; place < order.size(); ++place) {
    for (size_t axis = 0; axis < labels.size(); ++axis)
      view.strides[place] += labels[axis] == order[place] ? strides[axis] : 0;
  }
  return view;
}

/// The array with the axes `order`, which may be fewer than it has only where it repeats a label.
Array with_axes(const Array& x, const std::vector<int>& labels, const std::vector<int>& order, const Labelling& all) {
  return extract_box(x, labelled_view(x.dims(), labels, order), all.dims_of(order));
}

/// The result, from an array whose elements are in the order of `labels`.
Array as_output(const KernelContext& context, const Array& x, const std::vector<int>& labels, const Labelling& all) {
  Array result = context.allocate();
  const Dims dims = all.dims_of(labels);
  copy_box(result, labelled_view(result.dims(), all.output, labels), x, dense_view(dims), dims);
  return result;
}

/// Sums an input over the labels that nothing else has, and takes them from `all`. TensorFlow does so before it
/// multiplies, and for infinities that is not the same as afterwards.
Array without_own_axes(const KernelContext& context, size_t input, Labelling& all) {
  std::vector<int>& labels = all.inputs[input];
  std::vector<int> order;
  std::vector<int> kept;
  Dims summed_axes;
  for (const int label : labels) {
    if (std::ranges::count(order, label) > 0) continue;
    if (std::ranges::count(all.output, label) + std::ranges::count(all.inputs[1 - input], label) > 0) {
      kept.push_back(label);
    } else {
      summed_axes.push_back(std::ssize(order));
    }
    order.push_back(label);
  }
  if (summed_axes.empty()) return context.inputs[input];
  const Arrays inputs = {with_axes(context.inputs[input], labels, order, all), Array::of(summed_axes)};
  ValueInfo sum;
  sum.type = {inputs[0].dtype(), all.dims_of(kept)};
  labels = kept;
  for (const int64_t axis : summed_axes) all.sizes.erase(order[axis]);
  return find_op("Sum")->kernel({context.attrs, inputs, {&sum, 1}, context.runtime, context.node_id})[0];
}

/// An equation of two inputs is a batched matrix product, once they are rearranged.
Arrays einsum_kernel(const KernelContext& context) {
  Labelling labels = label_axes(ShapeContext(context.attrs, context.inputs)).value_or(Labelling());
  labels.inputs.resize(2);
  const Array left = without_own_axes(context, 0, labels);
  if (context.inputs.size() == 1) {
    std::vector<int> axes;
    for (const auto& entry : labels.sizes) axes.push_back(entry.first);
    return {as_output(context, with_axes(left, labels.inputs[0], axes, labels), axes, labels)};
  }
  const Array right = without_own_axes(context, 1, labels);
  enum Role { kBatch, kRow, kSummed, kColumn };
  std::array<std::vector<int>, 4> roles;
  for (const auto& entry : labels.sizes) {
    const auto is_in = [&](const std::vector<int>& some) { return std::ranges::count(some, entry.first) > 0; };
    const Role kept_role = !is_in(labels.inputs[1]) ? kRow : (is_in(labels.inputs[0]) ? kBatch : kColumn);
    roles[is_in(labels.output) ? kept_role : kSummed].push_back(entry.first);
  }
  const auto order = [&](Role second, Role third) {
    std::vector<int> all = roles[kBatch];
    for (const Role role : {second, third}) all.insert(all.end(), roles[role].begin(), roles[role].end());
    return all;
  };
  const auto matrices = [&](Role second, Role third) {
    const auto count = [&](Role role) { return Shape(labels.dims_of(roles[role])).element_count(); };
    return Shape{count(kBatch), count(second), count(third)};
  };
  const auto arranged = [&](const Array& x, size_t input, Role second, Role third) {
    return with_axes(x, labels.inputs[input], order(second, third), labels).reshaped(matrices(second, third));
  };
  Array product(left.dtype(), matrices(kRow, kColumn));
  multiply_matrices(arranged(left, 0, kRow, kSummed), arranged(right, 1, kSummed, kColumn), false, false, product);
  return {as_output(context, product, order(kRow, kColumn), labels)};
}

Tensor einsum_op(const std::string& equation, const Tensors& inputs) {
  return op("Einsum", {inputs}, Attrs().set("equation", equation));
}

/// The label's axis, counted from the end if it follows the "...".
int64_t axis_of(const std::string& subscripts, char label) {
  const auto place = static_cast<int64_t>(subscripts.find(label));
  return subscripts.find('.') < static_cast<size_t>(place) ? place - std::ssize(subscripts) : place;
}

/// Spreads a gradient, whose axes are `present`, along the axes of the input that were summed away.
Tensor spread(const Tensor& gradient, const std::string& present, const std::string& subscripts, const Tensor& dims,
              const std::string& summed) {
  Dims axes;
  std::vector<Operand> sizes;
  for (const char label : summed) sizes.emplace_back(element(dims, axes.emplace_back(axis_of(subscripts, label))));
  const Tensor summed_dims = stack(Operand::list(sizes));
  std::string remaining = subscripts;
  std::erase_if(remaining, [&](char label) { return has(summed, label); });
  const bool repeats =
      std::ranges::any_of(subscripts, [&](char label) { return std::ranges::count(subscripts, label) > 1; });
  if (!repeats && remaining == present)
    return op("BroadcastTo", {reshape(gradient, kept_shape(dims, convert(axes))), dims});
  const Tensor wide = concat({summed_dims, shape_of(gradient)}, 0);
  const Tensor narrow = concat({ones(Dims{std::ssize(summed)}, DType::kInt32), shape_of(gradient)}, 0);
  return einsum_op(summed + present + "->" + subscripts, {op("BroadcastTo", {reshape(gradient, narrow), wide})});
}

/// The letters of `subscripts` that are not among `others`, each once.
std::string only_in(const std::string& subscripts, const std::string& others) {
  std::string own;
  for (const char label : subscripts) {
    if (label != '.' && !has(others, label) && !has(own, label)) own += label;
  }
  return own;
}

Tensors einsum_gradient(const GradientContext& context) {
  Equation equation(context.attrs.get<std::string>("equation"));
  const std::string& output = equation.output;
  Tensors dims;
  for (const Tensor& input : context.inputs) dims.push_back(shape_of(input));
  if (context.inputs.size() == 1) {
    const std::string summed = only_in(equation.inputs[0], output);
    return {summed.empty() ? einsum_op(output + "->" + equation.inputs[0], {context.gradient()})
                           : spread(context.gradient(), output, equation.inputs[0], dims[0], summed)};
  }

  for (std::string& subscripts : equation.inputs)
    subscripts += has(output, '.') && !has(subscripts, '.') ? kEllipsis : "";
  Tensors gradients;
  for (size_t input = 0; input < 2; ++input) {
    const std::string& own = equation.inputs[input];
    const std::string& other = equation.inputs[1 - input];
    const std::string summed = only_in(own, output + other);
    std::string kept = own;
    std::erase_if(kept, [&](char label) { return has(summed, label); });
    const Tensor product =
        einsum_op(output + "," + other + "->" + kept, {context.gradient(), context.inputs[1 - input]});
    gradients.push_back(summed.empty() ? product : spread(product, kept, own, dims[input], summed));
  }
  const auto fits = [&](size_t input) {
    return context.inputs[input].shape().is_fully_defined() &&
           gradients[input].shape() == context.inputs[input].shape();
  };
  if (!has(output, '.') || (fits(0) && fits(1))) return gradients;

  const auto start = [&](size_t input) { return static_cast<int64_t>(equation.inputs[input].find('.')); };
  const auto broadcast_dims = [&](size_t input) {
    const int64_t after = std::ssize(equation.inputs[input]) - start(input) - std::ssize(kEllipsis);
    return elements(dims[input], start(input), after > 0 ? Operand(-after) : Operand());
  };
  const Tensors axes = apply_op("BroadcastGradientArgs", {broadcast_dims(0), broadcast_dims(1)}).outputs;
  for (size_t input = 0; input < 2; ++input) {
    gradients[input] = reshape(reduce_sum(gradients[input], start(input) + axes[input]), dims[input]);
  }
  return gradients;
}

/// Without "->", the output has whatever appears once: a "...", and then the letters, sorted.
std::string with_output(std::string equation) {
  if (has(equation, '>')) return equation;
  std::string once;
  for (const char label : equation) {
    if (label != ',' && std::ranges::count(equation, label) == 1) once += label;
  }
  std::ranges::sort(once);
  return equation + "->" + (std::ranges::count(equation, '.') == 3 ? "..." : "") + once;
}

}  // namespace

void register_einsum_ops(OpRegistry& ops) { ops["Einsum"] = {einsum_shape, einsum_kernel, einsum_gradient}; }

Tensor einsum(const std::string& equation, const std::vector<Operand>& inputs, Name name) {
  const NameScope scope(name, "einsum");
  std::string text = equation;
  std::erase(text, ' ');
  text = with_output(text);
  const Equation parts(text);
  if (parts.inputs.size() != inputs.size()) {
    fail(ErrorKind::kValue, "The equation '{}' has {} inputs, but {} were given", equation, parts.inputs.size(),
         inputs.size());
  }
  if (inputs.size() <= 2) return op("Einsum", {Operand::list(inputs)}, Attrs().set("equation", text));

  // From left to right, keeping only the axes that are still needed.
  Tensor product = convert(inputs[0]);
  std::string axes = parts.inputs[0];
  for (size_t next = 1; next < inputs.size(); ++next) {
    std::string needed = parts.output;
    for (size_t later = next + 1; later < inputs.size(); ++later) needed += parts.inputs[later];
    const std::string both = axes + parts.inputs[next];
    const std::string kept =
        next + 1 == inputs.size() ? parts.output : (has(both, '.') ? "..." : "") + only_in(both, only_in(both, needed));
    product = einsum_op(axes + "," + parts.inputs[next] + "->" + kept, {product, convert(inputs[next])});
    axes = kept;
  }
  return product;
}

}  // namespace tracescope::inline engine
