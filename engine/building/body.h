#pragma once

// What the bodies of functions, branches and loops have in common.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/building/operand.h"
#include "engine/core/op_graph.h"

namespace tracescope::inline engine {

/// "stem_12suffix", unique in the process and valid in a library. Thread-safe.
std::string unique_function_name(std::string_view stem, std::string_view suffix = {});

/// An empty body for a function, enclosed by the current graph.
std::shared_ptr<OpGraph> new_function_body(const std::string& label);
/// The same for a branch or loop. As in TensorFlow, within a function its ops are named inside the current name scope.
std::shared_ptr<OpGraph> new_control_flow_body(const std::string& label, std::string_view suffix = {});

/// Makes `results` the outputs of `body`, which must be the current graph, and orders its effects.
/// Throws EngineError.
void finish_body(OpGraph& body, std::vector<Operand> results);

std::vector<DType> output_dtypes(const OpGraph& body);
std::vector<Shape> output_shapes(const OpGraph& body);
/// The tensors from outside that `body` uses, in the order of its placeholders.
Tensors captured_tensors(const OpGraph& body);

}  // namespace tracescope::inline engine
