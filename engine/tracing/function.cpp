#include "engine/tracing/function.h"

namespace tracescope::inline engine {

using Kind = ArgumentType::Kind;

ArgumentType& ArgumentBinder::add_parameter(Kind kind) {
  const size_t index = arguments_.signature.size();
  if (index >= names_.size()) fail(ErrorKind::kType, "The function takes only {} arguments", names_.size());
  input_of_.push_back(arguments_.inputs.size());
  return arguments_.signature.emplace_back(ArgumentType{kind, names_[index]});
}

void ArgumentBinder::add_tensor(TensorType type, Tensor tensor, const std::string& name) {
  const size_t index = arguments_.signature.size();
  ArgumentType& parameter = add_parameter(Kind::kTensor);
  parameter.tensor = std::move(type);
  const std::string& chosen = index < options_.input_signature.size() ? options_.input_signature[index].name : name;
  arguments_.inputs.push_back({std::move(tensor), chosen.empty() ? parameter.name : chosen});
}

void ArgumentBinder::add(const Tensor& tensor) { add_tensor(tensor.type(), tensor, {}); }

void ArgumentBinder::add(const TensorSpec& spec) { add_tensor({spec.dtype, spec.shape}, {}, spec.name); }

void ArgumentBinder::add(const Variable& variable) {
  ArgumentType& parameter = add_parameter(Kind::kVariable);
  parameter.tensor = variable.type();
  auto& inputs = arguments_.inputs;
  const auto earlier = std::ranges::find_if(inputs, [&](const CallInput& input) {
    return input.tensor.exists() && input.tensor.id() == variable.handle().id();
  });
  input_of_.back() = earlier - inputs.begin();
  parameter.identity = std::to_string(input_of_.back());
  if (earlier == inputs.end()) inputs.push_back({variable.handle(), parameter.name});
}

void ArgumentBinder::add(const std::string& text) { add_value('"' + text + '"', '"' + text); }

void ArgumentBinder::add_value(std::string text, std::string identity) {
  ArgumentType& parameter = add_parameter(Kind::kValue);
  parameter.text = std::move(text);
  parameter.identity = std::move(identity);
}

Tensors ArgumentBinder::tensors() const {
  Tensors all;
  for (const CallInput& input : arguments_.inputs) all.push_back(input.tensor);
  return all;
}

TraceCache make_trace_cache(std::string name, const std::vector<std::string>& parameters,
                            const FunctionOptions& options) {
  ArgumentBinder declared(parameters, options);
  for (const TensorSpec& spec : options.input_signature) declared.add(spec);
  FunctionRecord description{std::move(name)};
  description.has_input_signature = !options.input_signature.empty();
  description.reduce_retracing = options.reduce_retracing;
  return {std::move(description), declared.arguments().signature};
}

}  // namespace tracescope::inline engine
