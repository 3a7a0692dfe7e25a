#pragma once

#include <string_view>

namespace tracescope::inline formats {

using AttrObserver = void (*)(std::string_view name);

/// `observer` hears of each attribute that this thread looks up, until null replaces it. This is how a test proves that
/// no kernel overlooks one.
void observe_attr_lookups(AttrObserver observer);

}  // namespace tracescope::inline formats
