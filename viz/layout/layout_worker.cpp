#include "viz/layout/layout_worker.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

namespace tracescope {

LayoutWorker::LayoutWorker(const std::filesystem::path& program) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  socket_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, far_end.get(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, far_end.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::string path = program.string();
  const std::array<char*, 2> arguments = {path.data(), nullptr};
  if (::posix_spawn(&process_, path.c_str(), &actions, nullptr, arguments.data(), environ) != 0) process_ = -1;
  ::posix_spawn_file_actions_destroy(&actions);
}

LayoutWorker::~LayoutWorker() {
  if (process_ < 0) return;
  ::kill(process_, SIGKILL);
  while (::waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

bool LayoutWorker::send(std::span<const int32_t> encoded_job) {
  std::vector<int32_t> message = {static_cast<int32_t>(encoded_job.size())};
  message.insert(message.end(), encoded_job.begin(), encoded_job.end());
  // A job is far smaller than the socket's buffer, so this never waits. MSG_NOSIGNAL: a dead worker must not kill us.
  const size_t size = message.size() * sizeof(int32_t);
  return process_ >= 0 &&
         ::send(socket_.get(), message.data(), size, MSG_NOSIGNAL | MSG_DONTWAIT) == static_cast<ssize_t>(size);
}

std::optional<Placement> LayoutWorker::receive() {
  std::array<char, 16384> buffer;
  const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return Placement();
  if (count > 0) received_.append(buffer.data(), count);

  uint32_t words = 0;
  if (received_.size() < sizeof(words)) return std::nullopt;
  std::memcpy(&words, received_.data(), sizeof(words));
  if (received_.size() / sizeof(int32_t) <= words) return std::nullopt;
  Placement placement(words);
  if (words > 0) std::memcpy(placement.data(), received_.data() + sizeof(words), words * sizeof(int32_t));
  received_.clear();
  return placement;
}

}  // namespace tracescope
