#pragma once

// The hash functions whose values trained models depend on.

#include <cstdint>
#include <string_view>

namespace tracescope::inline engine {

/// FarmHash's Fingerprint64.
uint64_t farm_fingerprint(std::string_view bytes);
/// TensorFlow's FingerprintCat64: one fingerprint for two.
uint64_t chained_fingerprint(uint64_t first, uint64_t second);
/// MurmurHash64A, with TensorFlow's seed.
uint64_t murmur_hash(std::string_view bytes);
/// SipHash-2-4.
uint64_t sip_hash(std::string_view bytes, uint64_t first_key, uint64_t second_key);

}  // namespace tracescope::inline engine
