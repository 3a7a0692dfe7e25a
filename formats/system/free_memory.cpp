#include "formats/system/free_memory.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

namespace tracescope::inline formats {
namespace {

/// The number after the word `key`, or with an empty key at the start of the file; -1 if there is none.
int64_t number_in(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  int64_t number = 0;
  return file >> number ? number : -1;
}

}  // namespace

int64_t free_memory() {
  const int64_t kibibytes = number_in("/proc/meminfo", "MemAvailable:");
  const int64_t available = kibibytes < 0 ? std::numeric_limits<int64_t>::max() : kibibytes * 1024;
  const int64_t limit = number_in("/sys/fs/cgroup/memory.max", "");
  return limit < 0 ? available : std::min(available, limit - number_in("/sys/fs/cgroup/memory.stat", "anon"));
}

}  // namespace tracescope::inline formats
