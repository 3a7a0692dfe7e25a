#include "formats/graph/ops/op_context.h"

#include "formats/graph/dialect.h"
#include "formats/system/error.h"

namespace tracescope::inline formats {

OpContext::OpContext(std::string_view op_type, const Attrs& op_attrs, TensorFacts given, TensorFacts known_outputs)
    : op(op_type), attrs(op_attrs), inputs(std::move(given)), outputs(std::move(known_outputs)) {
  for (const int64_t position : attrs.list<int64_t>(kAbsentInputsAttr)) {
    if (position >= 0 && position <= std::ssize(inputs)) inputs.insert(inputs.begin() + position, {.is_given = false});
  }
  for (TensorFact& input : inputs) {
    if (input.type.shape.rank() > kLongestFollowedList) input.type.shape = Shape::unknown();
  }
}

const TensorFact& OpContext::input(size_t index) const {
  static const TensorFact absent{.is_given = false};
  return index < inputs.size() ? inputs[index] : absent;
}

TensorFact& OpContext::output(size_t port) { return port < outputs.size() ? outputs[port] : spare_output_; }

void OpContext::give(const Shape& shape, size_t port) {
  Shape& known = output(port).type.shape;
  if (port >= outputs.size()) known = Shape::unknown();
  known = known.merged_with(shape).value_or(known);
}

int64_t OpContext::integer(std::string_view name, int64_t absent) const {
  if (const auto* flag = attrs.find_as<bool>(name)) return *flag ? 1 : 0;
  const auto* value = attrs.find_as<int64_t>(name);
  return value != nullptr ? *value : absent;
}

std::string_view OpContext::text(std::string_view name) const {
  const auto* value = attrs.find_as<std::string>(name);
  return value != nullptr ? std::string_view(*value) : std::string_view();
}

void OpContext::contract(std::initializer_list<int64_t> sizes) {
  Amount product{1};
  for (const int64_t size : sizes) product = product * Amount::of_size(size);
  multiply_adds += product;
}

void OpContext::require(bool fits, std::string_view problem) {
  if (!fits) throw FormatError(std::string(problem));
}

}  // namespace tracescope::inline formats
