#include "formats/support/mapped_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace tracescope {
namespace {

// A fixed table of atomics, because the signal handler can neither lock nor allocate.
struct Mapping {
  std::atomic<char*> begin = nullptr;
  std::atomic<size_t> size = 0;
};
std::array<Mapping, 256> mappings;
struct sigaction previous_handler;
size_t page_size = 0;

void replace_lost_pages(int /*signal*/, siginfo_t* info, void* /*context*/) {
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  for (const Mapping& mapping : mappings) {
    char* const begin = mapping.begin;
    const size_t size = mapping.size;
    const size_t offset = address - reinterpret_cast<uintptr_t>(begin);
    if (begin == nullptr || offset >= size) continue;
    const size_t page = offset - offset % page_size;
    if (::mmap(begin + page, size - page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
      return;
    }
  }
  // Not ours: the faulting instruction runs again and meets the earlier handler.
  ::sigaction(SIGBUS, &previous_handler, nullptr);
}

void install_handler() {
  page_size = ::sysconf(_SC_PAGESIZE);
  struct sigaction action {};
  action.sa_sigaction = replace_lost_pages;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &action, &previous_handler);
}

}  // namespace

std::optional<Bytes> map_file(int descriptor, size_t size) {
  static std::once_flag installed;
  std::call_once(installed, install_handler);

  void* const address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) return std::nullopt;
  char* const begin = static_cast<char*>(address);
  for (Mapping& mapping : mappings) {
    char* vacant = nullptr;
    if (!mapping.begin.compare_exchange_strong(vacant, begin)) continue;
    mapping.size = size;
    std::shared_ptr<const void> owner(begin, [&mapping, size](char* mapped) {
      mapping.size = 0;
      mapping.begin = nullptr;
      ::munmap(mapped, size);
    });
    return Bytes({begin, size}, std::move(owner));
  }
  ::munmap(address, size);
  return std::nullopt;
}

}  // namespace tracescope
