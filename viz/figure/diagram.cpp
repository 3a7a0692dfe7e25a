#include "viz/figure/diagram.h"

#include <set>
#include <utility>

namespace tracescope::inline viz {

PartKind kind_of(OpClass op_class) {
  switch (op_class) {
    case OpClass::kAttention:
    case OpClass::kRecurrent: return PartKind::kSequence;
    case OpClass::kSeparableConv:
    case OpClass::kConvTranspose:
    case OpClass::kDepthwiseConv:
    case OpClass::kConv: return PartKind::kConvolution;
    case OpClass::kDense:
    case OpClass::kMatMul: return PartKind::kDense;
    case OpClass::kEmbedding:
    case OpClass::kLookup: return PartKind::kEmbedding;
    case OpClass::kNormalization: return PartKind::kNormalization;
    case OpClass::kActivation: return PartKind::kActivation;
    case OpClass::kPooling:
    case OpClass::kReduction: return PartKind::kPooling;
    case OpClass::kConcat:
    case OpClass::kArithmetic: return PartKind::kArithmetic;
    case OpClass::kResize:
    case OpClass::kPad:
    case OpClass::kIndexing:
    case OpClass::kReshape:
    case OpClass::kShape: return PartKind::kShape;
    default: return PartKind::kOther;
  }
}

std::vector<PartId> keep_parts(std::vector<Part>& parts, const std::vector<PartId>& order,
                               const std::vector<PartId>& stand_ins) {
  std::vector<PartId> numbers(parts.size(), kNoPart);
  std::vector<Part> kept;
  for (const PartId id : order) {
    numbers[id] = static_cast<PartId>(kept.size());
    kept.push_back(std::move(parts[id]));
  }
  for (size_t id = 0; id < stand_ins.size(); ++id) {
    if (numbers[id] == kNoPart && stand_ins[id] != kNoPart) numbers[id] = numbers[stand_ins[id]];
  }
  std::vector<PartId> last_user(kept.size(), kNoPart);
  for (PartId id = 0; id < std::ssize(kept); ++id) {
    std::vector<PartId> sources;
    for (const PartId old : kept[id].sources) {
      const PartId source = numbers[old];
      if (source != kNoPart && source != id && std::exchange(last_user[source], id) != id) sources.push_back(source);
    }
    kept[id].sources = std::move(sources);
  }
  parts = std::move(kept);
  return numbers;
}

std::vector<PartKind> kinds_in(const Diagram& diagram) {
  std::set<PartKind> kinds;
  for (const Part& part : diagram.parts) {
    kinds.insert(part.kind);
    for (const Part::Follower& follower : part.followers) kinds.insert(follower.kind);
  }
  return {kinds.begin(), kinds.end()};
}

std::vector<std::vector<PartId>> users_of(const std::vector<Part>& parts) {
  std::vector<std::vector<PartId>> users(parts.size());
  for (PartId id = 0; id < std::ssize(parts); ++id) {
    for (const PartId source : parts[id].sources) users[source].push_back(id);
  }
  return users;
}

}  // namespace tracescope::inline viz
