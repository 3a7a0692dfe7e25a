#include "formats/support/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace tracescope {
namespace {

/// Points into `command`, and ends with a null pointer.
std::vector<char*> argv_of(std::vector<std::string>& command) {
  std::vector<char*> pointers(command.size() + 1);
  for (size_t index = 0; index < command.size(); ++index) pointers[index] = command[index].data();
  return pointers;
}

}  // namespace

ChildProcess::ChildProcess(std::vector<std::string> command, const Options& options)
    : leads_group_(options.leads_group) {
  // A socket, unlike a pipe, can be written without the risk of a SIGPIPE.
  std::array<int, 2> ends = {-1, -1};
  if (options.has_channel && ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category());
  channel_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  const std::vector<char*> argv = argv_of(command);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
    if (options.has_channel) {
      ::posix_spawn_file_actions_adddup2(&actions, far_end.get(), stream);
    } else {
      ::posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    }
  }
  const char* const error_log = options.error_log.empty() ? "/dev/null" : options.error_log.c_str();
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, error_log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  if (leads_group_) ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int failure = ::posix_spawn(&id_, command[0].c_str(), &actions, &attributes, argv.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category());
}

ChildProcess::~ChildProcess() {
  if (id_ == 0) return;
  kill();
  wait({});
}

void ChildProcess::kill() const { ::kill(leads_group_ ? -id_ : id_, SIGKILL); }

bool ChildProcess::send(std::string_view bytes) {
  return ::send(channel_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT) == std::ssize(bytes);
}

bool ChildProcess::receive(std::string& received) {
  std::array<char, 16384> buffer;
  const ssize_t count = ::recv(channel_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count < 0) return errno == EAGAIN || errno == EINTR;
  received.append(buffer.data(), count);
  return count > 0;
}

void ChildProcess::wait_for_output(std::span<const ChildProcess* const> children, std::chrono::milliseconds limit) {
  std::vector<pollfd> waits;
  waits.reserve(children.size());
  for (const ChildProcess* child : children) waits.push_back({child->channel_.get(), POLLIN, 0});
  ::poll(waits.data(), waits.size(), static_cast<int>(limit.count()));
}

std::optional<int> ChildProcess::wait(const std::stop_token& stop) {
  // To the system, an id of 0 means this program's own group.
  if (id_ == 0) return std::nullopt;
  {
    // The process is reaped only after the callback is gone, so its id cannot have passed to another by then.
    const std::stop_callback kill_on_stop(stop, [this] { kill(); });
    siginfo_t ended{};
    while (::waitid(P_PID, id_, &ended, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
    }
  }
  int status = 0;
  ::waitpid(std::exchange(id_, 0), &status, 0);
  return WIFSIGNALED(status) ? std::optional(WTERMSIG(status)) : std::nullopt;
}

void become_program(std::vector<std::string> command) {
  const std::vector<char*> argv = argv_of(command);
  ::execvp(command[0].c_str(), argv.data());
  throw std::system_error(errno, std::generic_category());
}

}  // namespace tracescope
