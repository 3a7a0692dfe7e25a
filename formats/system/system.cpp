#include "formats/system/system.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <cstdlib>

namespace tracescope::inline formats {

int process_id() { return ::getpid(); }

int processor_count() {
  cpu_set_t allowed{};
  return ::sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

std::filesystem::path program_folder() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path();
}

void* library_symbol(const std::string& library, const char* symbol) {
  void* const handle = ::dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* const address = handle != nullptr ? ::dlsym(handle, symbol) : nullptr;
  if (address == nullptr) throw std::runtime_error(::dlerror());
  return address;
}

void hand_over_to(const std::filesystem::path& program, char** arguments) {
  ::execv(program.c_str(), arguments);
  throw std::system_error(errno, std::generic_category(), program.string());
}

std::optional<std::string> environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

std::optional<std::filesystem::path> user_folder(const char* variable, const std::filesystem::path& under_home) {
  std::filesystem::path chosen = environment_variable(variable).value_or("");
  if (chosen.is_absolute()) return chosen;
  const std::filesystem::path home = environment_variable("HOME").value_or("");
  if (home.is_absolute()) return home / under_home;
  return std::nullopt;
}

}  // namespace tracescope::inline formats
