#include "engine/core/subnormals.h"

#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

namespace tracescope::inline engine {
namespace {

#if defined(__x86_64__)

constexpr uint64_t kFlushingMode = _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
uint64_t float_mode() { return _mm_getcsr(); }
void set_float_mode(uint64_t mode) { _mm_setcsr(static_cast<uint32_t>(mode)); }

#elif defined(__aarch64__)

// The bit FZ of the register FPCR, which covers both inputs and results.
constexpr uint64_t kFlushingMode = uint64_t{1} << 24;
uint64_t float_mode() {
  uint64_t mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void set_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory"); }

#else

constexpr uint64_t kFlushingMode = 0;
uint64_t float_mode() { return 0; }
void set_float_mode(uint64_t /*mode*/) {}

#endif

bool is_flushing(uint64_t mode) { return (mode & kFlushingMode) == kFlushingMode; }

}  // namespace

FlushedSubnormals::FlushedSubnormals() : previous_mode_(float_mode()) {
  if (!is_flushing(previous_mode_)) set_float_mode(previous_mode_ | kFlushingMode);
}

FlushedSubnormals::~FlushedSubnormals() {
  if (!is_flushing(previous_mode_)) set_float_mode(previous_mode_);
}

}  // namespace tracescope::inline engine
