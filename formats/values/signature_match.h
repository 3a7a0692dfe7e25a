#pragma once

// How the trace cache compares signatures.

#include <optional>
#include <string>

#include "formats/values/argument_type.h"

namespace tracescope::inline formats {

/// Equal exactly for signatures that are the same to the cache.
std::string signature_key(const Signature& signature);

/// Whether a trace made for `general` can serve a call of type `specific`.
bool accepts(const ArgumentType& general, const ArgumentType& specific);
bool accepts(const Signature& general, const Signature& specific);

/// The most specific signature that accepts both, if they differ in nothing but tensor shapes.
std::optional<Signature> relaxed(const Signature& first, const Signature& second);

/// The tensors and variables of a signature in input order. A variable that is passed twice appears once.
std::vector<const ArgumentType*> graph_inputs(const Signature& signature);

}  // namespace tracescope::inline formats
