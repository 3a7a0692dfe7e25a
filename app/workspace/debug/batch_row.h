#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/run/nonfinite.h"
#include "formats/graph/flat_graph.h"

namespace tracescope::inline app {

/// The example that a bad element belongs to, if the first axis is the batch's.
struct BatchRow {
  struct Part {
    std::string name;  ///< Printable.
    Array value;       ///< That row of one of the batch's tensors.
    bool leads_there = false;
  };
  int64_t row = 0;
  std::vector<Part> parts;
};

/// Notes the batches of one run: its inputs, and what its iterators gave. For one thread at a time.
class BatchLog {
 public:
  explicit BatchLog(const FlatGraph& flat) : flat_(flat), leading_sizes_(flat.size(), kNotRun) {}

  /// For each step, the first time that it is computed.
  void observe(OpId op, const Step& step, int64_t position);
  /// Nothing unless a chain of tensors leads from a batch to the op, all of which keep the batch's first axis.
  std::optional<BatchRow> row_of(OpId op, int64_t position, const NonFinite& found) const;

 private:
  static constexpr int64_t kNotRun = -1;
  struct Batch {
    int64_t position = 0;
    OpId op = kNoOp;
    Arrays tensors;
  };

  std::set<std::pair<OpId, int32_t>> sources_of(OpId op, int64_t batch_size) const;

  const FlatGraph& flat_;
  std::vector<Batch> batches_;
  std::set<const void*> wrapped_;       ///< The buffers that iterators gave inside optionals.
  std::vector<int64_t> leading_sizes_;  ///< Per op, of its first output; 0 for a scalar.
};

}  // namespace tracescope::inline app
