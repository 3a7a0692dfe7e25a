#pragma once

// What a figure shows, before anything has a place: its parts, what feeds each, and the blocks that they form.

#include <cstdint>
#include <string>
#include <vector>

#include "formats/graph/ops/op_class.h"

namespace tracescope::inline viz {

/// The classes that share a colour. The legend has them in this order.
enum class PartKind : uint8_t {
  kTerminal,  ///< An input or an output.
  kConvolution,
  kDense,
  kSequence,  ///< Attention, or a recurrent layer.
  kEmbedding,
  kNormalization,
  kActivation,
  kPooling,
  kArithmetic,
  kShape,
  kOther
};

PartKind kind_of(OpClass op_class);

using PartId = int32_t;
inline constexpr PartId kNoPart = -1;

/// One box: a layer, a closed model or scope, an op, an input or an output. Its texts are printable.
struct Part {
  /// A layer that is drawn as a strip under the one that it follows.
  struct Follower {
    PartKind kind = PartKind::kOther;
    std::string label;
  };

  PartKind kind = PartKind::kOther;
  std::string name;
  std::string type;  ///< Its class or op; for a terminal, its dtype.
  std::string settings;
  std::string shape;  ///< Of its output.
  /// What tells it from a part of the same type and settings, where those do not say all. It is not drawn.
  std::string makeup;
  int64_t hidden_size = 0;  ///< The size of its weights, where the settings do not give it away.
  std::vector<PartId> sources;
  std::vector<Follower> followers;
  bool is_small_step = false;  ///< It may be a follower, though it is no normalisation or activation.
};

/// Consecutive parts that are drawn in one frame.
struct Block {
  PartId first = 0;
  PartId end = 0;
  std::string title;
  int32_t count = 1;       ///< How often it comes in a row. The parts are those of the first time.
  std::string difference;  ///< What is not the same each time: "sizes differ".
  std::string last_shape;  ///< What the last time gives, if that is not what the first gives.
};

struct Diagram {
  std::vector<Part> parts;    ///< Each after its sources, but for the edges that close a cycle.
  std::vector<Block> blocks;  ///< In order, and apart.
  std::string heading;
  std::vector<std::string> notes;  ///< What the reader must know of how it was drawn.
};

/// Keeps the parts of `order`, in that order. An edge from any other part then comes from its entry in `stand_ins`,
/// which must be kept or be kNoPart. Returns each part's new number, or its stand-in's.
std::vector<PartId> keep_parts(std::vector<Part>& parts, const std::vector<PartId>& order,
                               const std::vector<PartId>& stand_ins = {});

/// What its legend lists.
std::vector<PartKind> kinds_in(const Diagram& diagram);

/// For each part, those that it feeds, in ascending order.
std::vector<std::vector<PartId>> users_of(const std::vector<Part>& parts);

}  // namespace tracescope::inline viz
