// Checkpoints and SavedModels. Python walks its own objects, and hands over their tensors and functions.

#include "app/python/convert.h"
#include "engine/loading/function_library.h"
#include "engine/loading/model_writer.h"
#include "formats/checkpoint/checkpoint.h"
#include "formats/checkpoint/checkpoint_writer.h"

namespace tracescope::python {
namespace {

using Names = std::vector<std::string>;

std::map<std::string, Array> values_by_key(const std::map<std::string, Tensor>& tensors) {
  std::map<std::string, Array> values;
  for (const auto& [key, tensor] : tensors) values.emplace(key, tensor.value());
  return values;
}

void save_model(const py::bytes& folder, const std::vector<std::pair<Tensor, std::string>>& values,
                const std::vector<std::shared_ptr<OpGraph>>& functions,
                const std::vector<std::tuple<std::string, std::shared_ptr<OpGraph>, Names, Names>>& signatures,
                const py::bytes& object_graph, const std::map<std::string, Tensor>& checkpoint) {
  ModelParts parts{{}, functions, {}, object_graph, values_by_key(checkpoint)};
  for (const auto& [tensor, name] : values) parts.values.push_back({tensor, name});
  for (const auto& [name, body, inputs, outputs] : signatures)
    parts.signatures.push_back({name, body, inputs, outputs});
  write_saved_model(std::string(folder), parts);
}

}  // namespace

void bind_saving(py::module_& module) {
  py::class_<Checkpoint>(module, "Checkpoint")
      .def(py::init([](const py::bytes& prefix) { return std::make_unique<Checkpoint>(std::string(prefix)); }))
      .def("keys", &Checkpoint::keys)
      .def("type_of",
           [](const Checkpoint& self, const std::string& key) {
             const TensorType type = self.type_of(key);
             return std::pair(type.dtype, type.shape);
           })
      .def("read", [](Checkpoint& self, const std::string& key) { return Tensor(self.read(key)); });
  module.def("write_checkpoint", [](const py::bytes& prefix, const std::map<std::string, Tensor>& tensors) {
    write_together(checkpoint_files(std::string(prefix), values_by_key(tensors)));
  });
  py::class_<FunctionLibrary>(module, "FunctionLibrary")
      .def(py::init(
          [](const py::bytes& graph_def) { return std::make_unique<FunctionLibrary>(Bytes(std::string(graph_def))); }))
      .def("call", &FunctionLibrary::call)
      .def("constant",
           [](const FunctionLibrary& self, const std::string& name) { return Tensor(self.constant(name)); });
  module.def("write_saved_model", save_model);
}

}  // namespace tracescope::python
