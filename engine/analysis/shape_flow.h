#pragma once

#include <map>
#include <string>

#include "formats/graph/flat_graph.h"

namespace tracescope::inline engine {

struct OpDef;

/// Whether the file leaves the shapes of much of this graph out.
bool lacks_shapes(const FlatGraph& flat);

/// For an op that the engine cannot run, a definition with only a shape rule; null if there is none. The rules are in
/// engine/ops/shapes_only.cpp. Thread-safe.
const OpDef* find_shape_rule(std::string_view type);

/// Works out every op's shapes with the rules that tracing uses, through calls, branches and loops. `given` replaces
/// the shapes of some ops' first outputs; the shapes that the file stores are then set aside, since they were for
/// others.
InferredShapes infer_shapes(const FlatGraph& flat, const std::map<OpId, Shape>& given);

/// Whether an open first axis of the op's outputs is the batch.
bool brings_data(const FlatGraph& flat, OpId op);
/// Whether the input of unknown rank is one that the graph divides by or subtracts, as dropout does its rate. Any shape
/// but a scalar's could only widen the batch.
bool is_rate(const FlatGraph& flat, OpId input);
bool has_open_batch(const FlatGraph& flat);
/// As `infer_shapes`, with that size for the batch.
InferredShapes infer_at_batch(const FlatGraph& flat, const std::map<OpId, Shape>& given, int64_t batch);

}  // namespace tracescope::inline engine
