#include "engine/kernels/placing.h"

#include "engine/kernels/rules.h"
#include "formats/system/text.h"
#include "formats/values/narrow_types.h"

namespace tracescope::inline engine {

bool ignores_bad_indices(const Attrs& attrs) {
  const auto& policy = attrs.get<std::string>("bad_indices_policy");
  require(policy.empty() || policy == "DEFAULT" || policy == "ERROR" || policy == "IGNORE",
          "bad_indices_policy must be DEFAULT, ERROR or IGNORE, not '{}'", printable(policy));
  return policy == "IGNORE";
}

std::optional<int64_t> find_row(const Dims& dims, std::span<const int64_t> coordinates, bool is_lenient) {
  for (size_t axis = 0; is_lenient && axis < coordinates.size(); ++axis) {
    if (coordinates[axis] < 0 || coordinates[axis] >= dims[axis]) return std::nullopt;
  }
  return row_at(dims, coordinates);
}

void accumulate_run(Array& to, int64_t to_offset, const Array& from, int64_t from_offset, int64_t count) {
  if (is_narrow(to.dtype())) {
    const auto run_of = [&](const Array& whole, int64_t offset) { return extract_box(whole, {offset, {1}}, {count}); };
    copy_run(to, to_offset, summed(run_of(to, to_offset), run_of(from, from_offset)), 0, count);
  } else if (to.dtype() == DType::kBool) {
    for (int64_t index = 0; index < count; ++index)
      to.elements<bool>()[to_offset + index] |= from.elements<bool>()[from_offset + index];
  } else if (to.dtype() == DType::kString) {
    for (int64_t index = 0; index < count; ++index)
      to.elements<std::string>()[to_offset + index] += from.elements<std::string>()[from_offset + index];
  } else {
    add_run(to, to_offset, from, from_offset, count);
  }
}

}  // namespace tracescope::inline engine
