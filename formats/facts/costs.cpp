#include "formats/facts/costs.h"

#include <fmt/format.h>

#include <array>

namespace tracescope::inline formats {

TensorType Costs::sized_type(OpId op, int32_t port) const {
  TensorType type = flat->output_type(op, port);
  if (at_batch_of_one.starts.empty() || type.shape.is_fully_defined()) return type;
  type.shape = type.shape.merged_with(flat->output_type(op, port, at_batch_of_one).shape).value_or(type.shape);
  return type;
}

Amount Costs::output_bytes(OpId op, int32_t port) const {
  const TensorType type = sized_type(op, port);
  if (type.dtype == DType::kInvalid || type.dtype == DType::kString || !type.shape.is_fully_defined())
    return {0, Gap::kSize};
  Amount elements = Amount::of_size(type.shape.element_count());
  elements.assumes_batch =
      has_open_batch && elements.is_known() && !flat->output_type(op, port).shape.is_fully_defined();
  return elements * Amount{static_cast<int64_t>(dtype_size(type.dtype))};
}

std::string Costs::basis(const Amount& amount) const {
  if (amount.is_known()) return amount.assumes_batch ? "at a batch of 1" : "";
  if (amount.gap == Gap::kSize && !open_size.empty()) return "unknown: " + open_size;
  constexpr std::array<std::string_view, 6> kGaps = {"",
                                                     "a size that the graph does not tell",
                                                     "a loop's trip count",
                                                     "the inside of a call that is not opened",
                                                     "the products inside a fused, sparse or custom op",
                                                     "it is too large to count"};
  return fmt::format("unknown: {}", kGaps[static_cast<size_t>(amount.gap)]);
}

}  // namespace tracescope::inline formats
