#pragma once

// Weights as real numbers that know how exact they are, and the arithmetic that a converter does on them.

#include <functional>

#include "formats/facts/layer_graph.h"
#include "formats/values/value_gap.h"

namespace tracescope::inline engine {

struct RealWeight {
  Array values;
  /// Float32, of the same shape: how far each element may be from the number that it stands for. It has no value if
  /// they are exact.
  Array slack{};

  static RealWeight scalar(double value) { return {Array::scalar(static_cast<float>(value))}; }
  /// Throws FormatError unless the elements fill `shape`, and `axes` is a permutation of its axes.
  RealWeight permuted(const Dims& shape, const Dims& axes) const;
};

/// Throws a std::runtime_error if the value cannot be read.
using ReadWeight = std::function<RealWeight(WeightId)>;

/// Applies `apply` to the elements, and carries their slack along. The shorter operand is cycled through, with each of
/// the elements of `right` used `repeat` times in a row. Throws FormatError if the sizes do not allow that.
RealWeight combined(const RealWeight& left, const RealWeight& right, double (*apply)(double, double),
                    int64_t repeat = 1);
RealWeight operator+(const RealWeight& left, const RealWeight& right);
RealWeight operator*(const RealWeight& left, const RealWeight& right);

/// Compares the elements in their order, whatever the shapes. Throws FormatError if their numbers differ.
std::optional<ValueGap> gap_between(const RealWeight& before, const RealWeight& after);

/// `scale * x + shift`, by channel.
struct AffineMap {
  RealWeight scale = RealWeight::scalar(1);
  RealWeight shift = RealWeight::scalar(0);

  AffineMap then(const AffineMap& next) const { return {scale * next.scale, shift * next.scale + next.shift}; }
};

/// What the node does to its one input, if that is to scale and shift it by stored numbers, as a batch normalisation
/// does. `is_data` is that of LayerSteps. Throws what `read` throws, and FormatError.
std::optional<AffineMap> affine_map_of(const ModelFacts& facts, const std::vector<bool>& is_data, LayerNodeId node,
                                       const ReadWeight& read);

}  // namespace tracescope::inline engine
