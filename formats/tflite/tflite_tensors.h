#pragma once

// The tensors of a TensorFlow Lite file. Every function throws FormatError for a damaged one.

#include <fmt/format.h>

#include "formats/graph/attr.h"
#include "formats/reader/foreign_tensor.h"
#include "formats/tflite/flat_table.h"

namespace tracescope::inline formats {

// Positions of the fields in TensorFlow Lite's tables.
enum LiteTensor { kLiteShape, kLiteType, kLiteBuffer, kLiteName, kLiteQuantisation };
enum LiteTensorLater { kLiteSparsity = 6, kLiteOpenShape, kLiteHasRank };
enum LiteQuantisation { kLiteScales = 2, kLiteZeroPoints, kLiteDetailsKind, kLiteDetails, kLiteQuantisedAxis };

template <typename Item>
const Item& item_at(const std::vector<Item>& items, int64_t index, std::string_view what) {
  if (index < 0 || index >= std::ssize(items))
    throw FormatError(fmt::format("it refers to {} {}, and has only {}", what, index, items.size()));
  return items[index];
}

/// A tensor without sizes is a scalar if it says that it has a rank, or if `is_ranked`.
TensorType lite_type(const FlatTable& tensor, bool is_ranked);

/// Whether a subgraph was written before tensors could say that they have a rank.
bool predates_ranks(const std::vector<FlatTable>& tensors);

/// Adds the tensor's scales and zero points, under names that start with `prefix`.
void note_quantisation(const FlatTable& tensor, const std::string& prefix, Attrs& attrs);

/// The values that a file stores. Its content must outlive this, but not the tensors that it gives.
class LiteBuffers {
 public:
  LiteBuffers(const Bytes& content, std::vector<FlatTable> buffers) : content_(content), buffers_(std::move(buffers)) {}

  std::string_view bytes(uint32_t buffer) const;
  /// One of a subgraph's tensors, which cannot be read if it has no stored value. `attrs` is told how it is stored.
  ForeignTensor tensor(const std::vector<FlatTable>& tensors, int64_t index, Attrs& attrs) const;

 private:
  ForeignTensor elements_of(const FlatTable& tensor) const;

  const Bytes& content_;
  std::vector<FlatTable> buffers_;
};

}  // namespace tracescope::inline formats
