#pragma once

#include <string>
#include <vector>

#include "formats/facts/batch_sizes.h"
#include "formats/facts/model_facts.h"

namespace tracescope {

/// Why a figure is unknown.
enum class Gap : uint8_t { kNothing, kSize, kTripCount, kClosedCall, kNoRule, kTooLarge };

/// A count, and what it rests on. Arithmetic with an unknown one gives an unknown one.
struct Amount {
  int64_t value = 0;  ///< 0 if unknown.
  Gap gap = Gap::kNothing;
  bool assumes_batch = false;  ///< It holds at a batch of 1.

  bool is_known() const { return gap == Gap::kNothing; }
  bool is_zero() const { return is_known() && value == 0; }
  Amount& operator+=(const Amount& other);
  Amount operator*(const Amount& other) const;
};

/// "864", "25.6 k" or "3.86 G", and "?" if unknown.
std::string short_count(const Amount& amount);
/// "864 B" or "25.6 kB", and "?" if unknown.
std::string short_bytes(const Amount& amount);

/// What the ops of a graph cost in one run. It reads no weights. For one thread; the facts must outlive it.
class Costs {
 public:
  explicit Costs(const ModelFacts& facts);

  const ModelFacts& facts() const { return facts_; }
  const BatchSizes& sizes() const { return sizes_; }
  /// Counts anew, with what inference has made of `sizes().inputs()`.
  void learn(InferredShapes at_batch_of_one);
  /// Whether the multiply-adds of some op are unknown for want of a size.
  bool lacks_sizes() const;

  /// The elements of the parameters that the op is the first to use.
  Amount parameters(OpId op) const { return parameters_[op]; }
  /// Over all the trips of the loops around it. Of an If's or Case's branches, only the costliest counts.
  Amount multiply_adds(OpId op) const { return multiply_adds_[op]; }
  /// Whether a branch with multiply-adds was left out.
  bool skips_branches() const { return skips_branches_; }
  /// Of one value. Strings and handles count as nothing.
  Amount output_bytes(OpId op, int32_t port);
  /// "at a batch of 1", "unknown: a loop's trip count", or empty. Printable.
  std::string basis(const Amount& amount) const;

 private:
  void count_multiply_adds();
  void size_gradients_by_forward_products();
  void repeat_bodies();
  void doubt_version1_loops();

  const ModelFacts& facts_;
  BatchSizes sizes_;
  std::vector<Amount> parameters_;
  std::vector<Amount> multiply_adds_;
  bool skips_branches_ = false;
};

/// Unknown if the weight's shape is.
Amount element_count(const Weight& weight);

}  // namespace tracescope
