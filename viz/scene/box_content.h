#pragma once

// What a box says, and how much room that takes. Layout and painting share these measures.

#include "viz/layout/group_layout.h"
#include "viz/scene/scene.h"

namespace tracescope::inline viz {

inline constexpr double kTitleSize = 13;
inline constexpr double kSubtitleSize = 11;
inline constexpr double kSmallTextSize = 10.5;
inline constexpr double kBoxPadding = 12;
inline constexpr double kHeaderHeight = 28;
inline constexpr double kLineHeight = 15.5;
/// Between the name and the shape of an input or output.
inline constexpr double kTerminalGap = 7;
inline constexpr double kChipHeight = 16;
/// The square at the right of a group's header that holds its plus or minus.
inline constexpr double kToggleWidth = 22;

/// A box with its texts, and unless it is open, its size.
Box describe_box(const Outline& outline, ItemId item, bool is_open);

/// Chips stand in a row along the bottom of their box.
Rect chip_place(const Chip& chip, const Rect& box);

/// Wide enough for its header, and for a label beside a line down its middle.
Margins margins_of(const Box& open_box, const std::vector<Wire>& wires);

/// The shape of the one tensor that the edges carry, or how many they carry; empty if there is nothing to say.
std::string edge_label(const FlatGraph& flat, const std::vector<EdgeId>& edges);

/// Whether the op multiplies by a kernel that another op fills in, and that therefore no count of weights has.
bool has_uncounted_kernel(const ModelFacts& facts, OpId op);

/// "56 weights" or "1.2 M weights".
std::string weights_text(int64_t count);

}  // namespace tracescope::inline viz
