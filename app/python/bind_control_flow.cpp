// Branches and loops. Python has already flattened their structures.

#include <pybind11/functional.h>

#include "app/python/convert.h"
#include "engine/building/control_flow.h"

namespace tracescope::python {

void bind_control_flow(py::module_& module) {
  module.def("cond", [](const Operand& condition, const std::function<Results()>& then_branch,
                        const std::function<Results()>& else_branch,
                        const std::string& name) { return cond(condition, then_branch, else_branch, name); });
  module.def("while_loop", [](const std::function<Operand(const Tensors&)>& condition,
                              const std::function<Results(const Tensors&)>& body, const Results& initial,
                              const std::vector<std::optional<Shape>>& shape_invariants,
                              const Operand& maximum_iterations, int64_t parallel_iterations, const std::string& name) {
    return while_loop(condition, body, initial, {shape_invariants, maximum_iterations, parallel_iterations, name});
  });
}

}  // namespace tracescope::python
