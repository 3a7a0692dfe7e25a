#include "formats/system/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <system_error>
#include <thread>

namespace tracescope::inline formats {
namespace {

/// Points into `command`, and ends with a null pointer.
std::vector<char*> argv_of(std::vector<std::string>& command) {
  std::vector<char*> pointers(command.size() + 1);
  for (size_t index = 0; index < command.size(); ++index) pointers[index] = command[index].data();
  return pointers;
}

/// The living children of a process, and theirs, in whatever group or session.
std::vector<int> descendants_of(int ancestor) {
  std::multimap<int, int> children;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry("/proc", gone), end; !gone && entry != end; entry.increment(gone)) {
    // "id (name) state parent ...", where the name may hold anything.
    std::string line;
    std::ifstream status(entry->path() / "stat");
    std::getline(status, line, '\0');
    int id = 0;
    int parent = 0;
    char state = 0;
    std::istringstream(entry->path().filename().string()) >> id;
    std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent;
    if (id > 0 && parent > 0 && state != 'Z') children.emplace(parent, id);
  }
  std::vector<int> family = {ancestor};
  for (size_t index = 0; index < family.size(); ++index) {
    while (const auto child = children.extract(family[index])) family.push_back(child.mapped());
  }
  return {family.begin() + 1, family.end()};
}

/// Gives whether there were any.
bool signal_descendants(int ancestor, int signal) {
  const std::vector<int> descendants = descendants_of(ancestor);
  for (const int id : descendants) ::kill(id, signal);
  return !descendants.empty();
}

/// Asks first, since some have shared memory to give back. One that cannot be killed is not waited for long.
void end_own_descendants() {
  constexpr int kPoliteRounds = 50;
  constexpr std::chrono::milliseconds kRound{20};
  for (int round = 0; round < 2 * kPoliteRounds; ++round) {
    constexpr int kOnlyLook = 0;
    const int later_signal = round < kPoliteRounds ? kOnlyLook : SIGKILL;
    if (!signal_descendants(::getpid(), round == 0 ? SIGTERM : later_signal)) return;
    std::this_thread::sleep_for(kRound);
  }
}

/// The signals that are meant for a program whose place this process holds, and the one that tells of its end.
sigset_t relayed_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM}) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) ::sigaddset(&signals, signal);
  }
  return signals;
}

/// Passes the blocked `signals` on until the child ends, and gives its status from `waitpid`.
int relay_until_end(int child, const sigset_t& signals) {
  bool was_told_to_end = false;
  for (;;) {
    siginfo_t sent{};
    const int signal = ::sigwaitinfo(&signals, &sent);
    was_told_to_end |= signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
    // The terminal's keys have reached the whole group already.
    const bool is_from_keys = sent.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
    if (signal == SIGINT && !is_from_keys) {
      // An interrupted Python waits for its workers, so they must hear of it too, as from Ctrl+C.
      signal_descendants(::getpid(), signal);
    } else if (signal > 0 && signal != SIGCHLD && !is_from_keys) {
      ::kill(child, signal);
    }
    for (int status = 0, ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != child) continue;
      if (was_told_to_end || WIFSIGNALED(status)) end_own_descendants();
      return status;
    }
  }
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
  const int failure = ::posix_spawnp(&id_, command[0].c_str(), &actions, &attributes, argv.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw std::system_error(failure, std::generic_category());
}

ChildProcess::~ChildProcess() {
  if (id_ == 0) return;
  kill();
  wait({});
}

void ChildProcess::kill() const {
  if (leads_group_) {
    // Those that left the group are found through their parents, which must neither die nor start more meanwhile.
    ::kill(-id_, SIGSTOP);
    signal_descendants(id_, SIGKILL);
  }
  ::kill(leads_group_ ? -id_ : id_, SIGKILL);
}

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
  if (leads_group_) ::kill(-id_, SIGKILL);
  int status = 0;
  ::waitpid(std::exchange(id_, 0), &status, 0);
  return WIFSIGNALED(status) ? std::optional(WTERMSIG(status)) : std::nullopt;
}

void become_program(std::vector<std::string> command) {
  const std::vector<char*> argv = argv_of(command);
  const sigset_t signals = relayed_signals();
  sigset_t usual_mask;
  ::pthread_sigmask(SIG_BLOCK, &signals, &usual_mask);
  // Were it ignored, the child's status would be thrown away.
  ::signal(SIGCHLD, SIG_DFL);
  // Orphans become this process's children, so that they can still be found.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  ::posix_spawnattr_setsigmask(&attributes, &usual_mask);
  int child = 0;
  const int failure = ::posix_spawnp(&child, command[0].c_str(), nullptr, &attributes, argv.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  if (failure != 0) {
    ::prctl(PR_SET_CHILD_SUBREAPER, 0);
    ::pthread_sigmask(SIG_SETMASK, &usual_mask, nullptr);
    throw std::system_error(failure, std::generic_category());
  }

  const int status = relay_until_end(child, signals);
  if (!WIFSIGNALED(status)) std::_Exit(WEXITSTATUS(status));
  // A core dump of this process would only take the place of the child's.
  ::prctl(PR_SET_DUMPABLE, 0);
  ::signal(WTERMSIG(status), SIG_DFL);
  ::raise(WTERMSIG(status));
  ::pthread_sigmask(SIG_SETMASK, &usual_mask, nullptr);
  std::_Exit(128 + WTERMSIG(status));
}

}  // namespace tracescope::inline formats
