#pragma once

// Names for groups that the graph itself does not have.

#include <span>
#include <string>

#include "viz/outline/draft_tree.h"

namespace tracescope::inline viz {

/// The whole words with which most of the members' labels begin, such as "conv2_block1"; empty if there are none.
std::string shared_prefix(const DraftTree& tree, std::span<const DraftTree::Id> members);

/// How many whole words two labels share, at the start and at the end.
int shared_word_count(std::string_view first, std::string_view second);

/// "dense" for "dense_12_1" and for "dense (2)".
std::string_view without_counter(std::string_view label);

/// "mixed3", if the last member is a scope that someone numbered so by hand; otherwise empty.
std::string closing_name(const DraftTree& tree, std::span<const DraftTree::Id> members);

/// Makes the labels of the group's children from `first_section` on differ from those of all their siblings. One that
/// has no label, or shares it, is numbered and called after what it holds most of: "part 2: conv2d".
void settle_section_labels(DraftTree& tree, DraftTree::Id group, DraftTree::Id first_section);

/// What to call one of several like parts: "update", "block", "step", or for a single box its own kind of name.
std::string unit_noun(const DraftTree& tree, std::span<const DraftTree::Id> members, bool in_sequence);

}  // namespace tracescope::inline viz
