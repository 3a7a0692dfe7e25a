#include "tests/engine/ops/op_probe.h"

#include <cmath>

#include "app/workspace/debug/prepared_run.h"
#include "engine/core/evaluate.h"
#include "engine/core/tensor_list.h"
#include "engine/kernels/rules.h"
#include "engine/run/executor.h"
#include "formats/graph/attr_observer.h"
#include "formats/system/file_io.h"
#include "formats/values/narrow_types.h"
#include "formats/values/npy.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

constexpr int kMostRecordedTries = 40;
constexpr int kMostMadeUpTries = 5000;
constexpr int kChangesPerInput = 5;

struct ForeignState {
  static constexpr std::string_view kKind = "a resource that no op knows";
};

std::set<std::string>* names_not_looked_up = nullptr;

/// Equal for equal values. The recursion is as deep as lists lie within lists.
std::string fingerprint(const Array& value) {
  std::string text = value.type().to_string();
  if (const auto* list = find_state<TensorList>(value)) {
    text += fmt::format("{} {}", list->element.to_string(), list->capacity);
    for (int64_t index = 0; index < list->size(); ++index) text += fingerprint(list->at(index));
  } else if (const Resource* resource = find_resource(value)) {
    for (const Array& held : resource->held_values()) text += fingerprint(held);
  } else if (value.dtype() == DType::kString) {
    for (const std::string& element : value.elements<std::string>()) text += element + '\0';
  } else if (value.has_value()) {
    text.append(static_cast<const char*>(value.data()), value.byte_size());
  }
  return text;
}

/// All that can be seen of one run; nothing if it fails.
std::optional<std::string> outcome_of(const OpNode& node, const Arrays& inputs, Runtime& runtime) {
  const Runtime::Snapshot before = runtime.snapshot();
  std::optional<std::string> seen = "";
  runtime.print = [&](std::string_view text, bool /*to_stderr*/) { *seen += text; };
  try {
    for (const Array& output : run_kernel(node, inputs, runtime)) *seen += fingerprint(output);
    for (const Array& input : inputs) {
      if (input.dtype() == DType::kResource || input.dtype() == DType::kReference) *seen += fingerprint(input);
    }
  } catch (const EngineError&) {
    seen.reset();
  }
  runtime.print = nullptr;
  runtime.restore(before);
  return seen;
}

}  // namespace

std::set<std::string>& OpProbe::unheeded(const std::string& type) {
  const auto [entry, is_new] = unheeded_.try_emplace(type);
  if (const OpSignature* signature = is_new ? find_op_signature(type) : nullptr) {
    for (const AttrSignature& attr : signature->attrs) entry->second.insert(attr.name);
    for (const ArgSignature& input : signature->inputs) entry->second.insert("input " + input.name);
  }
  return entry->second;
}

void OpProbe::try_node(const OpNode& node, const Arrays& inputs, Runtime& runtime) {
  std::set<std::string>& names = unheeded(node.type);
  names_not_looked_up = &names;
  observe_attr_lookups([](std::string_view name) { names_not_looked_up->erase(std::string(name)); });
  const auto usual = outcome_of(node, inputs, runtime);
  observe_attr_lookups(nullptr);
  // An op whose runs differ anyway would seem to heed every input.
  if (!usual || usual != outcome_of(node, inputs, runtime)) return;

  size_t end = 0;
  for (const ArgSignature& arg : node.signature->inputs) {
    const size_t first = std::exchange(end, end + arg.dtypes(node.attrs).size());
    const std::string name = "input " + arg.name;
    for (int attempt = 0; attempt < kChangesPerInput && names.contains(name); ++attempt) {
      Arrays changed = inputs;
      for (size_t index = first; index < end; ++index) changed[index] = other_than(inputs[index], attempt);
      if (outcome_of(node, changed, runtime) != usual) names.erase(name);
    }
  }
}

void OpProbe::try_recorded_case(const std::filesystem::path& folder) {
  RunRequest request{.feeds = {{"", (folder / "feeds.npz").string()}}};
  for (const auto& [name, value] : read_npz(read_file(folder / "expected.npz").view())) request.fetches.push_back(name);
  const auto document = open_document(folder / (exists(folder / "model") ? "model" : "model.meta"));
  PreparedRun run(*document, document->graphs[document->first_graph], request);

  Step step;
  for (Executor executor(plan_of(*run.graph), {}, run.runtime); !executor.finished();) {
    const Runtime::Snapshot before = run.runtime.snapshot();
    executor.step(&step);
    const OpNode& node = step.graph->node(step.node);
    if (node.def == nullptr || node.def->kernel == nullptr || unheeded(node.type).empty()) continue;
    if (++recorded_tries_[node.type] > kMostRecordedTries) continue;
    const Runtime::Snapshot after = run.runtime.snapshot();
    run.runtime.restore(before);
    try_node(node, step.inputs, run.runtime);
    run.runtime.restore(after);
  }
}

void OpProbe::try_made_up_nodes(const std::string& type, const OpDef& def) {
  OpNode node{.type = type, .signature = find_op_signature(type), .def = &def};
  // Afresh for each op, so that adding one does not change what the others are tried on.
  random_.seed();
  const std::vector<Shape> shapes = {{}, {2}, {1}, {4}, {2, 2}, {2, 2, 2}, {2, 2, 2, 2}};
  for (int count = 0; count < kMostMadeUpTries && !unheeded(type).empty(); ++count) {
    for (const AttrSignature& attr : node.signature->attrs) node.attrs.set(attr.name, made_up_attr(attr));
    // Many ops want all their floats in one shape, and their integers as scalars or short vectors.
    const Shape& common = shapes[pick(static_cast<int>(shapes.size()))];
    Runtime runtime;
    runtime.replay_seed = 0;
    Arrays inputs;
    for (const ArgSignature& arg : node.signature->inputs) {
      for (const DType dtype : arg.dtypes(node.attrs)) {
        const Shape& shape = pick(4) < (is_integer(dtype) ? 1 : 3) ? common : shapes[pick(5)];
        if (dtype == DType::kResource) {
          inputs.push_back(runtime.add_variable({"", {DType::kFloat32, shape}, made_up_value(DType::kFloat32, shape)}));
        } else {
          inputs.push_back(made_up_value(dtype, shape));
        }
      }
    }
    try_node(node, inputs, runtime);
  }
}

AttrValue OpProbe::made_up_attr(const AttrSignature& attr) {
  if (attr.kind == "type") {
    for (const DType dtype : {DType::kFloat32, DType::kInt32, DType::kInt64}) {
      if (attr.allowed_dtypes.empty() || std::ranges::count(attr.allowed_dtypes, dtype) > 0) return dtype;
    }
    return attr.allowed_dtypes[0];
  }
  if (attr.name == "padding") return std::string(pick(4) == 0 ? "EXPLICIT" : "VALID");
  if (attr.name == "explicit_paddings" && pick(4) == 0) return Dims(8, 0);
  if (attr.kind == "bool") return pick(2) == 0;
  if (!std::holds_alternative<std::monostate>(attr.default_value)) return attr.default_value;
  if (attr.kind == "int") return int64_t{1} + pick(2);
  if (attr.kind == "string") return std::string();
  if (attr.kind == "shape") return Shape::unknown();
  if (attr.kind == "list(int)") return Dims(4, 1);
  if (attr.kind == "list(type)") return std::vector{DType::kFloat32};
  return {};
}

Array OpProbe::made_up_value(DType dtype, const Shape& shape) {
  if (dtype == DType::kVariant) {
    TensorList list;
    list.element = {DType::kFloat32, Shape::unknown()};
    list.resize(1 + pick(2));
    return list.to_variant();
  }
  if (!is_storable(dtype)) return {};
  Array values(dtype == DType::kString ? dtype : DType::kFloat64, shape);
  const bool is_real = is_floating(wide_type(dtype));
  const int same = pick(2) == 0 ? pick(3) : -1;
  for (int64_t index = 0; index < values.size(); ++index) {
    if (dtype == DType::kString) {
      values.elements<std::string>()[index] = std::string(1 + pick(3), static_cast<char>('1' + pick(9)));
    } else {
      values.elements<double>()[index] = is_real ? (pick(40) - 12) / 8.0 : (same >= 0 ? same : pick(3));
    }
  }
  return values.converted(dtype);
}

Array OpProbe::other_than(const Array& value, int attempt) {
  if (!is_storable(value.dtype())) return make_handle(ForeignState(), value.dtype());
  if (is_floating(wide_type(value.dtype())) && attempt >= kChangesPerInput - 2) {
    const double extreme = attempt % 2 == 0 ? INFINITY : NAN;
    return filled_with(Array::scalar(extreme), value.dims()).converted(value.dtype());
  }
  if (attempt > 0 || value.dtype() == DType::kString) return made_up_value(value.dtype(), value.shape());
  Array shifted(DType::kFloat64, value.shape());
  for (int64_t index = 0; index < value.size(); ++index) shifted.elements<double>()[index] = value.number_at(index) - 1;
  return shifted.converted(value.dtype());
}

TEST_CASE("the probe of signatures notices a kernel that overlooks an attribute or an input") {
  const OpDef hands_on_first{same_as_first_input, pass_through};
  OpProbe probe;
  probe.try_made_up_nodes("LeakyReluGrad", hands_on_first);
  CHECK(probe.unheeded("LeakyReluGrad") == std::set<std::string>{"alpha", "input features"});
  probe.try_made_up_nodes("LeakyReluGrad", *find_op("LeakyReluGrad"));
  CHECK(probe.unheeded("LeakyReluGrad").empty());
}

}  // namespace tracescope::testing
