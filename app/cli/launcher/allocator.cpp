// Linked into each program that uses mimalloc.

#include <mimalloc.h>

namespace {

/// By default, freed pages go back to the system so soon that a model's run spends a third of its time getting them
/// again. Large pages save as much in drawing a large graph. The first segment exists by now, so a small job has none.
[[gnu::constructor]] void spare_page_faults() {
  constexpr long kMillisecondsKept = 1000;
#if MI_MALLOC_VERSION < 210
  mi_option_set_default(mi_option_decommit_delay, kMillisecondsKept);
  mi_option_set_default(mi_option_large_os_pages, 1);
#else
  mi_option_set_default(mi_option_purge_delay, kMillisecondsKept);
  mi_option_set_default(mi_option_allow_large_os_pages, 1);
#endif
}

}  // namespace
