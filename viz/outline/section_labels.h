#pragma once

// Names for groups that the graph itself does not have.

#include <span>
#include <string>

#include "viz/outline/draft_tree.h"

namespace tracescope {

/// The whole words with which most of the members' labels begin, such as "conv2_block1"; empty if there are none.
std::string shared_prefix(const DraftTree& tree, std::span<const DraftTree::Id> members);

/// How many whole words two labels share, at the start and at the end.
int shared_word_count(std::string_view first, std::string_view second);

/// The shared prefix, or else "first … last".
std::string section_label(const DraftTree& tree, std::span<const DraftTree::Id> members);

/// What to call one of several like parts: "update", "block", "step", or for a single box its own kind of name.
std::string unit_noun(const DraftTree& tree, std::span<const DraftTree::Id> members, bool in_sequence);

}  // namespace tracescope
