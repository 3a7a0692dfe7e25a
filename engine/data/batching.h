#pragma once

// Between the elements of a dataset and tensors that hold many of them. All throw EngineError.

#include "engine/data/dataset.h"

namespace tracescope::inline engine {

/// A pass over the rows of tensors that all have the same first size.
Cursor rows_of(Arrays tensors);
/// A pass over elements that have been made already.
Cursor items_of(std::shared_ptr<const std::vector<Arrays>> elements);

/// For one component of a padded batch. A size of kNone means the largest in the batch.
struct Padding {
  Dims sizes;
  Array value;
};

/// Each component stacked along a new first axis. Without `paddings`, the elements must have equal shapes.
Arrays stacked_elements(const std::vector<Arrays>& elements, std::span<const Padding> paddings);

}  // namespace tracescope::inline engine
