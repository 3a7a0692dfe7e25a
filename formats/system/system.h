#pragma once

// What the operating system says about this process. All of it is thread-safe.

#include <filesystem>
#include <optional>
#include <string>

namespace tracescope::inline formats {

/// Differs in the child after a fork.
int process_id();

/// How many processors this process is allowed to use; at least 1.
int processor_count();

/// The folder of the running program. Its helpers, Python package and examples lie beside it.
std::filesystem::path program_folder();

/// Loads a shared library for good, and gives the address of one of its symbols. Throws std::runtime_error with the
/// system's reason.
void* library_symbol(const std::string& library, const char* symbol);

/// The program, with this process's own arguments, takes the place of this process. Throws std::system_error.
[[noreturn]] void hand_over_to(const std::filesystem::path& program, char** arguments);

/// Nothing if it is not set. Not safe while another thread changes the environment.
std::optional<std::string> environment_variable(const char* name);

/// One of the user's XDG base folders: the one that `variable` names, or else `under_home` in the home folder. Only an
/// absolute path counts, as the XDG specification asks. Nothing if the user has neither.
std::optional<std::filesystem::path> user_folder(const char* variable, const std::filesystem::path& under_home);

}  // namespace tracescope::inline formats
