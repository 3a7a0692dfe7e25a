#pragma once

// `tf.cond` and `tf.while_loop`. Eagerly they are a plain `if` and `while`; traced, each becomes one op with function
// bodies. They throw EngineError, and whatever the callbacks throw.
//
//   Tensors doubled = while_loop([](const Tensors& v) { return v[0] < 100; },
//                                [](const Tensors& v) { return Results{v[0] * 2}; }, {x});

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/building/operand.h"

namespace tracescope::inline engine {

using Results = std::vector<Operand>;

/// Both branches must give the same number of results, of the same dtypes.
Tensors cond(const Operand& condition, const std::function<Results()>& then_branch,
             const std::function<Results()>& else_branch, std::string_view name = {});

struct LoopOptions {
  /// Empty, or for each loop variable the shapes that it may take. By default it keeps its first one.
  std::vector<std::optional<Shape>> shape_invariants;
  Operand maximum_iterations;
  int64_t parallel_iterations = 10;
  std::string_view name;
};

/// `body` gives the next value of each loop variable, in the same dtype.
Tensors while_loop(const std::function<Operand(const Tensors&)>& condition,
                   const std::function<Results(const Tensors&)>& body, const Results& initial,
                   const LoopOptions& options = {});

}  // namespace tracescope::inline engine
