// No op may overlook an attribute or input that TensorFlow declares for it. Each must be used, or be looked at and
// refused, or be listed here with the reason why not.

#include <fmt/ranges.h>

#include <regex>

#include "tests/engine/ops/op_probe.h"
#include "tests/support.h"

namespace tracescope {
namespace {

/// `ops` and `names` are regular expressions.
struct Excuse {
  const char* ops;
  const char* names;
  const char* reason;
};

constexpr auto kExcuses = std::to_array<Excuse>({
    {".*", "use_locking|parallel_iterations|is_async", "one op runs at a time"},
    {".*", "use_cudnn_on_gpu|swap_memory|allowed_devices", "there is one device"},
    {".*", "debug_name|tensor_array_name|stack_name", "it is only a label"},
    {".*MatMul.*", "grad_[abxy]", "it is a hint to compilers"},
    {".*PartitionedCall", "config|config_proto|executor_type", "it tunes TensorFlow's own executor"},
    {"(Resource)?Gather", "validate_indices", "TensorFlow too checks the indices whatever it says"},
    {"(Ref)?Enter", "frame_name|is_constant", "the plan of a run reads it"},
    {"TensorArray.*", "input flow_in", "it only orders the ops"},
    {"TensorArray(Write|Scatter)V3", "input value", "it is stored, and shows only in a later op"},
    {"InitializeTable|LookupTable(Import|Insert)(V2)?", "input (keys|values)",
     "it is stored, and shows only in a later op"},
    {"InitializeTableFromTextFile(V2)?", "input filename", "it runs only while a saved model is loaded"},
    {".*DenseHashTable.*", "input (empty|deleted)_key", "it is stored, and shows only in a later op"},
    {"StackV2", "input max_size", "it is stored, and shows only in a later op"},
    {"Assert", "input data", "it shows only in the message of a failure"},
    {"ParseExample(V2)?", "input names", "it only labels the examples in messages"},
    {"PreventGradient", "message", "it is for whoever differentiates the op"},
    {"SparseSegment.*", "sparse_gradient", "it is for whoever differentiates the op"},
    {"AccumulateNV2", "shape", "it repeats the shape of the inputs"},
    {"TopKV2", "sorted", "false allows any order, and so the sorted one"},
    {"FusedBatchNormGradV3", "input reserve_space_3", "it is scratch space for a GPU"},
    {"MaxPool(3D)?Grad.*", "input orig_output", "the maxima are found again in the input"},
    {"SparseReorder|SparseSoftmax", "input (input|sp)_shape", "the result follows from the indices alone"},
    {"RestoreV2", "input .*", "it runs only while a checkpoint is loaded, whose path never comes from the graph"},
    {"Resize.*Grad", "input original_image", "only its shape counts"},
    {"Shape|ShapeN|Size|Rank|OnesLike|ZerosLike", "input .*", "only its shape counts"},
    {"DisableCopyOnRead", "input resource", "no variable is ever changed in place"},
    {"(Eager)?PyFunc", "token|input input", "only a live script can run it"},
    {".*Dataset.*|.*Iterator.*", ".*", "it shows only in later elements, which tests/programs/datasets.py compares"},
});

bool is_excused(const std::string& type, const std::string& name) {
  static const auto patterns = [] {
    std::vector<std::pair<std::regex, std::regex>> compiled;
    for (const Excuse& excuse : kExcuses) compiled.emplace_back(excuse.ops, excuse.names);
    return compiled;
  }();
  return std::ranges::any_of(patterns, [&](const auto& pattern) {
    return std::regex_match(name, pattern.second) && std::regex_match(type, pattern.first);
  });
}

/// The executor itself runs an op without a kernel. It hands on every input and runs every function, so only the op's
/// other attributes need an excuse.
bool is_for_the_executor(const OpSignature& signature, const std::string& name) {
  const AttrSignature* attr = signature.find_attr(name);
  if (attr == nullptr || attr->kind.find("type") != std::string::npos) return true;
  return attr->kind.find("func") != std::string::npos || attr->kind.find("shape") != std::string::npos || name == "N";
}

TEST_CASE("every op heeds each attribute and input of its signature") {
  testing::OpProbe probe;
  for (const auto& [type, def] : op_registry()) {
    const OpSignature* signature = find_op_signature(type);
    REQUIRE(signature != nullptr);
    std::erase_if(probe.unheeded(type), [&, &type = type, &def = def](const std::string& name) {
      return is_excused(type, name) || (def.kernel == nullptr && is_for_the_executor(*signature, name));
    });
  }
  const std::filesystem::directory_iterator cases(testing::data_file("models"));
  for (const std::filesystem::path& folder : std::set<std::filesystem::path>(begin(cases), end(cases))) {
    INFO(folder.string());
    probe.try_recorded_case(folder);
  }
  std::string overlooked;
  for (const auto& [type, def] : op_registry()) {
    if (def.kernel != nullptr) probe.try_made_up_nodes(type, def);
    if (!probe.unheeded(type).empty())
      overlooked += fmt::format("\n{}: {}", type, fmt::join(probe.unheeded(type), ", "));
  }
  INFO("Use or refuse each of these. If the op does, record a case in tests/models that shows it.");
  CHECK(overlooked == "");
}

}  // namespace
}  // namespace tracescope
