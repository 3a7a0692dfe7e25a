#pragma once

#include <span>
#include <vector>

#include "formats/values/argument_type.h"

namespace tracescope::inline engine {

/// Finds, among the signatures of one function, the earlier one with the fewest differences. They must outlive it.
class ClosestFinder {
 public:
  /// Signatures are numbered in the order in which they are added.
  void add(const Signature& signature);
  /// Of `candidates`, the latest with the fewest differences from `wanted`, but with at least one; -1 if none has any.
  /// It looks only at the latest ones, which keeps a history of any length linear.
  int32_t closest(const Signature& wanted, std::span<const int32_t> candidates) const;

 private:
  /// Two signatures of one structure differ in as many ways as their leaves do.
  struct Flattened {
    explicit Flattened(const Signature& whole);
    void add(const ArgumentType& type);

    const Signature* signature;
    uint64_t structure = 0;
    std::vector<uint32_t> leaves;
  };

  std::vector<Flattened> all_;
};

}  // namespace tracescope::inline engine
