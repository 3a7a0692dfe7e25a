#include "engine/analysis/checkpoint_surplus.h"

#include <fmt/format.h>

#include "formats/checkpoint/checkpoint.h"
#include "formats/system/error.h"
#include "formats/system/text.h"

namespace tracescope::inline engine {
namespace {

/// False if the count is unknown or the total would overflow.
bool add_element_count(const Shape& shape, int64_t& total) {
  return shape.element_count() != kNone && !__builtin_add_overflow(total, shape.element_count(), &total);
}

}  // namespace

std::string CheckpointSurplus::describe() const {
  return fmt::format("The checkpoint stores {} numbers, and this signature uses {}. {}", with_commas(stored),
                     with_commas(used),
                     stored - used == used ? "Keras's export does that by storing each weight twice"
                                           : "The rest are unused here, as copies or an optimiser's state would be");
}

std::optional<CheckpointSurplus> find_checkpoint_surplus(const GraphFile& file, const ModelFacts& facts) {
  if (file.kind != FileKind::kSavedModel || facts.output_keys().empty()) return std::nullopt;
  CheckpointSurplus counts;
  for (const Weight& weight : facts.weights()) {
    if (weight.kind != WeightKind::kConstant && !add_element_count(weight.type.shape, counts.used)) return std::nullopt;
  }
  try {
    const Checkpoint checkpoint(file.location.parent_path() / "variables" / "variables");
    // TensorFlow 2 also stores its graph of objects, and the contents of tables.
    const bool is_of_objects = checkpoint.contains("_CHECKPOINTABLE_OBJECT_GRAPH");
    for (const std::string& key : checkpoint.keys()) {
      if (is_of_objects && !key.ends_with("/VARIABLE_VALUE")) continue;
      if (!add_element_count(checkpoint.type_of(key).shape, counts.stored)) return std::nullopt;
    }
  } catch (const FileError&) {
    return std::nullopt;
  }
  return counts.stored > counts.used ? std::optional(counts) : std::nullopt;
}

}  // namespace tracescope::inline engine
