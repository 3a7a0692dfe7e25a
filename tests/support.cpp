#include "tests/support.h"

#include "app/workspace/script/script_runner.h"
#include "formats/graph/proto_text.h"
#include "formats/system/file_io.h"
#include "formats/system/text.h"

namespace tracescope::testing {

TemporaryFolder::TemporaryFolder() {
  std::string pattern = (std::filesystem::temp_directory_path() / "tracescope-test-XXXXXX").string();
  REQUIRE(::mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TemporaryFolder::add(const std::string& name, std::string_view content) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  write_file(path_ / name, content);
  return path_ / name;
}

std::filesystem::path data_file(const std::string& name) { return program_folder() / "test-data" / name; }

std::string node(const std::string& name, const std::string& op, const std::vector<std::string>& inputs,
                 const std::string& rest) {
  std::string text = "node { name: '" + c_escaped(name) + "' op: '" + c_escaped(op) + "'";
  for (const std::string& input : inputs) text += " input: '" + c_escaped(input) + "'";
  return text + " " + rest + " }\n";
}

std::shared_ptr<const Module> module_from_text(const std::string& text) {
  return std::make_shared<Module>(Bytes(text_to_binary(text, "GraphDef")));
}

void check_contains(const std::string& text, const std::string& part) {
  CHECK_MESSAGE(text.find(part) != std::string::npos, "'", shortened(text, 600), "' lacks '", part, "'");
}

}  // namespace tracescope::testing
