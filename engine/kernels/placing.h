#pragma once

// What the ops that gather and scatter by index share. All throw EngineError.

#include <optional>

#include "engine/core/op_registry.h"

namespace tracescope::inline engine {

/// Whether the node's `bad_indices_policy` asks to pass over an index that is out of range.
bool ignores_bad_indices(const Attrs& attrs);

/// As `row_at`, but with `is_lenient` there is no row, and no error, for coordinates that are out of range.
std::optional<int64_t> find_row(const Dims& dims, std::span<const int64_t> coordinates, bool is_lenient);

/// As `add_run`, for every dtype: bools are or-ed, strings are appended, and a narrow sum is rounded at once.
void accumulate_run(Array& to, int64_t to_offset, const Array& from, int64_t from_offset, int64_t count);

}  // namespace tracescope::inline engine
