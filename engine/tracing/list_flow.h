#pragma once

// Follows what is put into tensor lists and optionals, through which loops and branches hand on their values. The ops'
// own rules know only what a list declares, as TensorFlow's do, so this is for reading a file and not for tracing.
//
// Of a list that is followed, `partial` holds its length or kNone, and then the integers that all its items are, if
// they are the same. `held` is true of every item that was written, and has no dtype while there is none.

#include "engine/core/op_graph.h"

namespace tracescope {

/// Adds to what the node's own rule made of its outputs. `inputs` must be all of the node's.
void follow_lists(const OpNode& node, const ValueInfos& inputs, ValueInfos& outputs);

/// Makes a list true of `other` as well. Returns false, and changes nothing, unless both are followed.
bool relax_list(ValueInfo& list, const ValueInfo& other);

}  // namespace tracescope
