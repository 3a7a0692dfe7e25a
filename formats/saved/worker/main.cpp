// The program behind formats/saved/unpacker.h, which says how it answers.

#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <vector>

#include "formats/saved/worker/jobs.h"
#include "formats/support/file_io.h"

namespace tracescope {
namespace {

std::string answer_to(const std::vector<std::string>& words) {
  if (words.at(0) == "unpack") {
    unpack_members(words.at(1), words.at(2));
    return "";
  }
  const Bytes content = read_file(words.at(1));
  if (words[0] == "members") return list_members(content.view());
  const std::string_view image = content.view().substr(std::stoull(words.at(2)), std::stoull(words.at(3)));
  return words.size() > 4 ? read_dataset(image, words[4]) : list_datasets(image);
}

/// The other end of the standard input closes however the program that asked ends.
void remove_when_abandoned(const std::filesystem::path& folder) {
  ::shutdown(STDOUT_FILENO, SHUT_WR);
  for (char ignored = 0; ::read(STDIN_FILENO, &ignored, 1) > 0;) {
  }
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

}  // namespace
}  // namespace tracescope

int main(int count, char** arguments) {
  const bool unpacks = count == 4 && std::string_view(arguments[1]) == "unpack";
  for (const int signal : {SIGPIPE, SIGHUP, SIGINT, SIGTERM}) {
    if (unpacks) std::signal(signal, SIG_IGN);
  }
  std::string answer;
  try {
    answer = "+" + tracescope::answer_to({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    answer = std::string("-") + error.what();
  }
  const bool is_sent = tracescope::write_all(STDOUT_FILENO, answer) && tracescope::write_all(STDOUT_FILENO, ".");
  if (unpacks) tracescope::remove_when_abandoned(arguments[3]);
  return is_sent ? 0 : 1;
}
