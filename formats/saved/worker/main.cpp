// The program behind formats/saved/unpacker.h, which says how it answers.

#include <span>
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

}  // namespace
}  // namespace tracescope

int main(int count, char** arguments) {
  std::string answer;
  try {
    answer = "+" + tracescope::answer_to({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    answer = std::string("-") + error.what();
  }
  constexpr int kStandardOutput = 1;
  return tracescope::write_all(kStandardOutput, answer) && tracescope::write_all(kStandardOutput, ".") ? 0 : 1;
}
