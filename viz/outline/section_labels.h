#pragma once

// Names for groups that the graph itself does not have.

#include <span>
#include <string>
#include <vector>

#include "formats/graph/ops/op_class.h"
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
/// has no label is called after what it holds most of, "conv2d, add", and one that shares it is numbered: "add (2)".
void settle_section_labels(DraftTree& tree, DraftTree::Id group, DraftTree::Id first_section);

/// The classes of the first few hundred ops in the members, each once, in the order in which they come.
std::vector<OpClass> classes_in(const DraftTree& tree, std::span<const DraftTree::Id> members);

/// In a model, the title and then the kinds of product that the members compute: "block 2: DepthwiseConv, Conv".
std::string with_content(const DraftTree& tree, std::string title, std::span<const DraftTree::Id> members);

/// "update head/bias", if the members are an optimiser's work on that one weight; otherwise empty.
std::string update_title(const DraftTree& tree, std::span<const DraftTree::Id> members);

/// What to call one of several like parts: "update", "block", "step", "branch", or for a single box its own kind of
/// name.
std::string unit_noun(const DraftTree& tree, std::span<const DraftTree::Id> members, bool in_sequence);

}  // namespace tracescope::inline viz
