#include "engine/findings/closest_trace.h"

#include "engine/findings/retrace_causes.h"
#include "formats/graph/node_digest.h"

namespace tracescope::inline engine {
namespace {

constexpr size_t kMostCompared = 512;
// Comparing another structure means walking both, so so many leaves are walked at most.
constexpr int64_t kMostLeavesWalked = 4096;

size_t count_unequal(std::span<const uint32_t> one, std::span<const uint32_t> other, size_t limit) {
  constexpr size_t kStretch = 64;
  size_t count = 0;
  size_t index = 0;
  for (; index + kStretch <= one.size() && count < limit; index += kStretch) {
    uint32_t unequal = 0;
    for (size_t offset = 0; offset < kStretch; ++offset)
      unequal += one[index + offset] != other[index + offset] ? 1 : 0;
    count += unequal;
  }
  for (; index < one.size() && count < limit; ++index) count += one[index] != other[index] ? 1 : 0;
  return count;
}

}  // namespace

ClosestFinder::Flattened::Flattened(const Signature& whole) : signature(&whole) {
  for (const ArgumentType& parameter : whole) add(parameter);
}

void ClosestFinder::Flattened::add(const ArgumentType& type) {
  structure = mix(mix(mix(structure, static_cast<uint64_t>(type.kind)), digest_of(type.name)), type.children.size());
  if (type.is_container()) {
    structure = mix(structure, digest_of(type.identity));
    for (const ArgumentType& child : type.children) add(child);
    return;
  }
  if (type.kind != ArgumentType::Kind::kTensor) leaves.push_back(static_cast<uint32_t>(digest_of(type.identity)));
  if (!type.is_graph_input()) return;
  uint64_t shape = type.tensor.shape.has_rank() ? 1 : 0;
  for (const int64_t size : type.tensor.shape.dims()) shape = mix(shape, size);
  leaves.insert(leaves.end(), {static_cast<uint32_t>(type.tensor.dtype), static_cast<uint32_t>(shape)});
}

void ClosestFinder::add(const Signature& signature) { all_.emplace_back(signature); }

int32_t ClosestFinder::closest(const Signature& wanted, std::span<const int32_t> candidates) const {
  const Flattened own(wanted);
  int32_t best = -1;
  size_t fewest = SIZE_MAX;
  int64_t leaves_left = kMostLeavesWalked;
  candidates = candidates.last(std::min(candidates.size(), kMostCompared));
  for (auto candidate = candidates.rbegin(); candidate != candidates.rend() && fewest > 1; ++candidate) {
    const Flattened& other = all_[*candidate];
    const bool is_alike = other.structure == own.structure && other.leaves.size() == own.leaves.size();
    if (!is_alike && leaves_left <= 0 && best >= 0) continue;
    leaves_left -= is_alike ? 0 : std::ssize(own.leaves) + 1;
    const size_t count =
        is_alike ? count_unequal(own.leaves, other.leaves, fewest) : differences(*other.signature, wanted).size();
    if (count == 0 || count >= fewest) continue;
    best = *candidate;
    fewest = count;
  }
  return best;
}

}  // namespace tracescope::inline engine
