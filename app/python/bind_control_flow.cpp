// Branches, loops, and the bodies of loops over datasets. Python has already flattened their structures.

#include <pybind11/functional.h>

#include "app/python/convert.h"
#include "engine/autodiff/tape.h"
#include "engine/building/body.h"
#include "engine/building/control_flow.h"

namespace tracescope::python {

void bind_control_flow(py::module_& module) {
  module.def("cond", [](const Operand& condition, const std::function<Results()>& then_branch,
                        const std::function<Results()>& else_branch,
                        const std::string& name) { return cond(condition, then_branch, else_branch, name); });
  module.def("trace_body", [](const std::string& label, const std::vector<std::pair<DType, Shape>>& types,
                              const std::function<Results(const Tensors&)>& run) {
    auto body = new_function_body(label);
    const GraphGuard tracing(body);
    const TapePause unrecorded;
    Tensors parameters;
    for (const auto& [dtype, shape] : types) {
      ValueInfo info;
      info.type = {dtype, shape};
      parameters.push_back(body->add_input_placeholder(fmt::format("args_{}", parameters.size()), info));
      body->parameters.push_back(parameters.back().endpoint().node);
    }
    finish_body(*body, run(parameters));
    return body;
  });
  module.def("while_loop", [](const std::function<Operand(const Tensors&)>& condition,
                              const std::function<Results(const Tensors&)>& body, const Results& initial,
                              const std::vector<std::optional<Shape>>& shape_invariants,
                              const Operand& maximum_iterations, int64_t parallel_iterations, const std::string& name) {
    return while_loop(condition, body, initial, {shape_invariants, maximum_iterations, parallel_iterations, name});
  });
}

}  // namespace tracescope::python
