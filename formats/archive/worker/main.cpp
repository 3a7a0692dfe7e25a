// The program behind formats/archive/unpacker.h, which says how it answers.

#include <vector>

#include "formats/archive/worker/jobs.h"
#include "formats/system/file_io.h"
#include "formats/system/parent_channel.h"

namespace tracescope::inline formats {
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

}  // namespace
}  // namespace tracescope::inline formats

int main(int count, char** arguments) {
  const bool unpacks = count == 4 && std::string_view(arguments[1]) == "unpack";
  if (unpacks) tracescope::ignore_ending_signals();
  std::string answer;
  try {
    answer = "+" + tracescope::answer_to({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    answer = std::string("-") + error.what();
  }
  constexpr int kStandardOutput = 1;
  const bool is_sent = tracescope::write_all(kStandardOutput, answer) && tracescope::write_all(kStandardOutput, ".");
  if (unpacks) {
    tracescope::wait_until_parent_is_gone();
    std::error_code ignored;
    std::filesystem::remove_all(arguments[3], ignored);
  }
  return is_sent ? 0 : 1;
}
