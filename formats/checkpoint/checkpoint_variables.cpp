#include "formats/checkpoint/checkpoint_variables.h"

#include <algorithm>

#include "formats/system/error.h"
#include "formats/wire/wire.h"

namespace tracescope::inline formats {
namespace {

constexpr std::string_view kObjectGraphKey = "_CHECKPOINTABLE_OBJECT_GRAPH";
constexpr std::string_view kValueKeyEnding = "/.ATTRIBUTES/VARIABLE_VALUE";

// Field numbers in a TrackableObjectGraph.
constexpr uint32_t kTrackedObject = 1;
constexpr uint32_t kTrackedTensor = 2;
constexpr uint32_t kTrackedFullName = 2;
constexpr uint32_t kTrackedKey = 3;

std::map<std::string, std::string> full_names_by_key(Checkpoint& checkpoint) {
  std::map<std::string, std::string> names;
  if (!checkpoint.contains(kObjectGraphKey)) return names;
  try {
    const Array graph = checkpoint.read(kObjectGraphKey);
    if (graph.dtype() != DType::kString || graph.size() != 1) return names;
    for (WireReader objects(graph.elements<std::string>()[0]); const auto object = objects.next();) {
      if (!object->holds_bytes(kTrackedObject)) continue;
      for (WireReader tensors(object->bytes); const auto tensor = tensors.next();) {
        if (!tensor->holds_bytes(kTrackedTensor)) continue;
        names.emplace(find_bytes_field(tensor->bytes, kTrackedKey).value_or(""),
                      find_bytes_field(tensor->bytes, kTrackedFullName).value_or(""));
      }
    }
  } catch (const FileError&) {
    return {};
  } catch (const FormatError&) {
    return {};
  }
  return names;
}

}  // namespace

std::vector<CheckpointVariable> list_checkpoint_variables(Checkpoint& checkpoint) {
  std::map<std::string, std::string> names = full_names_by_key(checkpoint);
  std::vector<CheckpointVariable> variables;
  for (const std::string& key : checkpoint.keys()) {
    if (key == kObjectGraphKey || key.ends_with("/OBJECT_CONFIG_JSON")) continue;
    std::string& name = names[key];
    if (name.empty()) name = key.substr(0, key.rfind(kValueKeyEnding));
    variables.push_back({key, std::move(name)});
  }
  return variables;
}

bool is_optimizer_key(std::string_view key) {
  constexpr std::string_view kSlots[] = {"Adam",     "Momentum", "RMSProp",     "Adagrad",
                                         "Adadelta", "Ftrl",     "beta1_power", "beta2_power"};
  if (key.find(".OPTIMIZER_SLOT/") != std::string_view::npos || key.find("optimizer/") != std::string_view::npos)
    return true;
  // TensorFlow 1 names a slot after its optimiser: "dense/kernel/Adam_1".
  const std::string_view last = key.substr(key.rfind('/') + 1);
  return std::ranges::any_of(kSlots, [&](std::string_view slot) { return last.starts_with(slot); });
}

}  // namespace tracescope::inline formats
