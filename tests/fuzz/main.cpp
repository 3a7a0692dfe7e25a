// libFuzzer's entry point. The FUZZ_TARGET environment variable names the target.

#include <cstdint>
#include <cstdlib>
#include <new>

#include "tests/fuzz/targets.h"

// AddressSanitizer's own `new` aborts where the real one throws, and the program counts on the exception.
void* operator new(size_t size) {
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const char* const name = std::getenv("FUZZ_TARGET");
  tracescope::testing::fuzz_targets().at(name != nullptr ? name : "")({reinterpret_cast<const char*>(data), size});
  return 0;
}
