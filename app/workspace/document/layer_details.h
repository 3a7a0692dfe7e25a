#pragma once

// What the Node tab says about a layer, from the layer graph. Any thread may call these.

#include <vector>

#include "app/workspace/document/op_details.h"
#include "viz/outline/outline.h"

namespace tracescope::inline app {

/// For a group that is a layer, a block or a model: its inputs by role, its users, and the attributes and metadata of
/// the op that does its work. A group of several layers has its weights in a section of their own.
struct LayerDetails {
  DetailSection inputs{"Inputs"};
  DetailSection weights{"Weights"};
  DetailSection users{"Used by"};
  DetailSection attributes{"Attributes", {}, true};
  DetailSection metadata{"Metadata", {}, true};
};
LayerDetails layer_details(const Outline& outline, ItemId group);

/// Gives the lines of an op's inputs their roles, if the op is a part of the model's forward pass.
void add_input_roles(const ModelFacts& facts, OpId op, std::vector<DetailLine>& inputs);

}  // namespace tracescope::inline app
