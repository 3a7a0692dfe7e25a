#pragma once

#include <map>
#include <string>

#include "formats/graph/flat_graph.h"

namespace tracescope {

/// Whether the file leaves the shapes of much of this graph out.
bool lacks_shapes(const FlatGraph& flat);

/// Works out every op's shapes with the rules that tracing uses, through calls, branches and loops. `given` replaces
/// the shapes of some ops' first outputs; the shapes that the file stores are then set aside, since they were for
/// others.
InferredShapes infer_shapes(const FlatGraph& flat, const std::map<OpId, Shape>& given);

}  // namespace tracescope
