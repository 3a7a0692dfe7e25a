#pragma once

#include <random>

#include "engine/analysis/analyse.h"
#include "tests/support.h"
#include "viz/layout/placer.h"
#include "viz/scene/scene.h"

namespace tracescope::testing {

std::shared_ptr<const Outline> outline_from_text(const std::string& text, const Simplifications& simplifications = {},
                                                 const GraphOrigin& origin = {});
/// The labels of a group's children, joined by "|".
std::string child_labels(const Outline& outline, ItemId group);
ItemId group_named(const Outline& outline, std::string_view name);
/// Shared by the tests, so that its workers start once.
Placer& shared_placer();

/// GraphDef text with nested scopes, constants, hubs, control edges, a few cycles and calls of one function.
std::string random_graph(std::mt19937& random, int op_count);
/// GraphDef text of a model without cycles: layers with weights and skip connections, some of them inside wrapper
/// calls, with Identities and NoOps between them, and often a loss, gradients, an optimiser and a saver.
std::string random_model(std::mt19937& random, int layer_count);

}  // namespace tracescope::testing
