#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "app/window/widgets/toolkit.h"

namespace tracescope::inline app {

/// A modal choice of a path, by browsing or by typing.
class FileDialog {
 public:
  enum class Purpose { kOpen, kSave };

  /// `title` must outlive it.
  FileDialog(const char* title, Purpose purpose) : title_(title), purpose_(purpose) {}

  void show(const std::filesystem::path& folder, std::string name = {});
  /// Returns the path on the frame in which one is chosen. `extras` draws further choices, and may change the name.
  std::optional<std::filesystem::path> draw(const Toolkit& ui,
                                            const std::function<void(std::string& name)>& extras = {});

 private:
  struct Entry {
    std::string name;
    bool is_folder = false;
  };

  void enter(const std::filesystem::path& folder);
  bool draw_entries(const Toolkit& ui);
  std::filesystem::path typed_path() const;

  const char* title_;
  Purpose purpose_;
  bool should_open_ = false;
  std::filesystem::path folder_;
  std::vector<Entry> entries_;
  std::string name_;
};

}  // namespace tracescope::inline app
