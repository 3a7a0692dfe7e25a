#include "formats/system/parent_channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>

namespace tracescope::inline formats {

void ignore_ending_signals() {
  for (const int signal : {SIGPIPE, SIGHUP, SIGINT, SIGTERM}) std::signal(signal, SIG_IGN);
}

bool is_parent_gone() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return ::poll(&input, 1, 0) > 0;
}

void wait_until_parent_is_gone() {
  ::shutdown(STDOUT_FILENO, SHUT_WR);
  for (char ignored = 0; ::read(STDIN_FILENO, &ignored, 1) > 0;) {
  }
}

}  // namespace tracescope::inline formats
