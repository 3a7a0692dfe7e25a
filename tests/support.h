#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "formats/graph/module.h"

namespace tracescope::testing {

/// A new folder that is removed with everything in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  /// Writes a file into the folder.
  std::filesystem::path add(const std::string& name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

std::filesystem::path data_file(const std::string& name);

/// One node as GraphDef text.
std::string node(const std::string& name, const std::string& op, const std::vector<std::string>& inputs = {},
                 const std::string& rest = "");
std::shared_ptr<const Module> module_from_text(const std::string& text);

/// The message of the exception that `action` throws, or a note that there was none.
template <typename Exception, typename Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

void check_contains(const std::string& text, const std::string& part);

}  // namespace tracescope::testing
