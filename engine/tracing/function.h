#pragma once

// `tf.function` for C++:
//
//   auto scale = function("scale", {"x", "factor"}, [](Tensor x, double factor) { return x * factor; });
//   Tensor y = scale(constant(1.0), 2.0);

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "engine/tracing/trace_cache.h"

namespace tracescope::inline engine {

struct FunctionOptions {
  /// One spec for each of the first parameters.
  std::vector<TensorSpec> input_signature;
  bool reduce_retracing = false;
};

/// Describes C++ arguments to the cache, and then hands the body a placeholder for each tensor and variable.
class ArgumentBinder {
 public:
  ArgumentBinder(const std::vector<std::string>& names, const FunctionOptions& options)
      : names_(names), options_(options) {}

  void add(const Tensor& tensor);
  void add(const TensorSpec& spec);
  void add(const Variable& variable);
  void add(const std::string& text);
  void add(const char* text) { add(std::string(text)); }
  template <typename T>
  requires std::is_arithmetic_v<T>
  void add(T number) { add_value(fmt::format("{}", number), fmt::format("{}", +number)); }

  /// What the body receives in place of argument `index`.
  template <typename T>
  auto substitute(const T& argument, size_t index, const Tensors& placeholders) const {
    if constexpr (std::is_same_v<T, Variable>) {
      return Variable(placeholders[input_of_[index]], argument.type(), argument.name(), argument.trainable());
    } else if constexpr (std::is_same_v<T, Tensor> || std::is_same_v<T, TensorSpec>) {
      return placeholders[input_of_[index]];
    } else {
      return std::decay_t<const T>(argument);
    }
  }

  const CallArguments& arguments() const { return arguments_; }
  Tensors tensors() const;

 private:
  ArgumentType& add_parameter(ArgumentType::Kind kind);
  void add_tensor(TensorType type, Tensor tensor, const std::string& name);
  void add_value(std::string text, std::string identity);

  const std::vector<std::string>& names_;
  const FunctionOptions& options_;
  CallArguments arguments_;
  std::vector<size_t> input_of_;
};

TraceCache make_trace_cache(std::string name, const std::vector<std::string>& parameters,
                            const FunctionOptions& options);

/// A callable that is traced once per signature. Tensors and variables are keyed by dtype and shape, numbers and
/// strings by value. The body returns a Tensor, Tensors or nothing. Calls throw EngineError.
///
/// Several threads may call it at once. The first to bring a new signature runs the body, and the others wait for that
/// trace, so a body must not wait for another thread's call of the same function.
template <typename Body>
class Function {
 public:
  Function(TraceCache cache, std::vector<std::string> parameters, Body body, FunctionOptions options)
      : cache_(std::move(cache)),
        parameters_(std::move(parameters)),
        body_(std::move(body)),
        options_(std::move(options)) {}

  template <typename... Args>
  auto operator()(const Args&... args) {
    using Result = std::invoke_result_t<Body&, const Args&...>;
    if (functions_run_eagerly()) return body_(args...);
    ArgumentBinder binder(parameters_, options_);
    const TraceCache::Lookup found = look_up(binder, args...);
    [[maybe_unused]] Tensors outputs = found.function->call(binder.tensors(), found.traced);
    if constexpr (std::is_same_v<Result, Tensor>) {
      return Tensor(outputs.at(0));
    } else if constexpr (!std::is_void_v<Result>) {
      return outputs;
    }
  }

  /// A TensorSpec may stand in for any tensor.
  template <typename... Args>
  std::shared_ptr<const ConcreteFunction> get_concrete_function(const Args&... args) {
    ArgumentBinder binder(parameters_, options_);
    return look_up(binder, args...).function;
  }

  size_t tracing_count() const { return cache_.trace_count(); }

 private:
  template <typename... Args>
  TraceCache::Lookup look_up(ArgumentBinder& binder, const Args&... args) {
    (binder.add(args), ...);
    return cache_.find_or_trace(binder.arguments(), [&](const Tensors& placeholders) {
      const auto substituted = [&]<size_t... kIndices>(std::index_sequence<kIndices...>) {
        return std::make_tuple(binder.substitute(args, kIndices, placeholders)...);
      }
      (std::index_sequence_for<Args...>());
      using Result = decltype(std::apply(body_, substituted));
      if constexpr (std::is_void_v<Result>) {
        std::apply(body_, substituted);
        return std::vector<Operand>();
      } else {
        const Tensors results{std::apply(body_, substituted)};
        return std::vector<Operand>(results.begin(), results.end());
      }
    });
  }

  TraceCache cache_;
  std::vector<std::string> parameters_;
  Body body_;
  FunctionOptions options_;
};

template <typename Body>
Function<Body> function(std::string name, std::vector<std::string> parameters, Body body,
                        FunctionOptions options = {}) {
  TraceCache cache = make_trace_cache(std::move(name), parameters, options);
  return {std::move(cache), std::move(parameters), std::move(body), std::move(options)};
}

}  // namespace tracescope::inline engine
