#pragma once

// A recording can leave the elements of a graph's constants out. Such a tensor keeps its dtype and shape, and its
// `tensor_content` is a mark and a digest that never have the size of its elements, so no reader takes them for those.

#include <span>
#include <string_view>

namespace tracescope::proto {
class GraphDef;
}

namespace tracescope::inline formats {

/// The names of the op inputs that take a shape, axes or the like. A short list of integers that goes only to such
/// inputs is a part of the graph's structure, and no data.
std::span<const std::string_view> layout_inputs();

/// Keeps single numbers, arrays of only zeros or only ones, and layouts. Within one process, equal arrays get equal
/// digests. The recorder does the same in _recorder/withheld_arrays.py.
void withhold_arrays(proto::GraphDef& graph);

}  // namespace tracescope::inline formats
