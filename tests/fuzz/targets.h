#pragma once

#include <map>
#include <string_view>

namespace tracescope::testing {

/// Takes any bytes. It returns normally if they are accepted or refused with an error that is meant for users; any
/// other exception, like any crash, is a fault.
using FuzzTarget = void (*)(std::string_view input);

/// By name, which is also that of the target's folder in tests/data/fuzz. For one thread at a time.
const std::map<std::string_view, FuzzTarget>& fuzz_targets();

}  // namespace tracescope::testing
