#pragma once

// Lays a profile over a graph.

#include <functional>
#include <vector>

#include "formats/facts/model_facts.h"
#include "formats/facts/op_times.h"

namespace tracescope::inline engine {

/// The ops of a graph whose work one of the profile's ops did; none if it is not of that graph.
using OpsBehind = std::function<std::vector<OpId>(int32_t profiled)>;

/// Fills in `shares`, `seconds`, `total`, `elsewhere` and `busy_seconds`. Where one op did the work of several, they
/// share its time by their multiply-adds and the sizes of their outputs. With a `run_count` of 0, that is taken to be
/// how often most of the graph's ops ran, and is set.
OpTimes share_times(const std::shared_ptr<const Profile>& profile, const ModelFacts& facts, const OpsBehind& ops_behind,
                    int64_t& run_count);

/// Fills in `critical_path`, `critical_seconds` and `has_loops`, from times that are laid over `flat`. All the rounds
/// of an op in a loop count as one long op.
void find_critical_path(const FlatGraph& flat, OpTimes& times);

/// For a graph of Keras layers, which a profile names only as scopes of its ops.
OpsBehind layers_behind(const Profile& profile, const FlatGraph& layers,
                        const std::function<std::string(int32_t profiled)>& name_of);

/// The same times for the graph with its calls closed. `opened` is the graph that they are laid over.
OpTimes with_calls_closed(OpTimes times, const FlatGraph& opened);

}  // namespace tracescope::inline engine
