#include "app/workspace/settings.h"

#include <nlohmann/json.hpp>

#include "formats/support/error.h"
#include "formats/support/file_io.h"
#include "formats/support/system.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

using nlohmann::json;

constexpr size_t kMostRecentFiles = 10;
constexpr size_t kLargestFile = 1 << 16;

json read_object(const std::filesystem::path& path) {
  try {
    const Bytes content = read_file(path);
    json parsed = content.size() <= kLargestFile ? json::parse(content.view(), nullptr, false) : json();
    return parsed.is_object() ? std::move(parsed) : json::object();
  } catch (const FileError&) {
    return json::object();
  }
}

}  // namespace

void Settings::note_recent(const std::filesystem::path& path) {
  std::error_code unknown;
  const std::string absolute = std::filesystem::absolute(path, unknown).lexically_normal().string();
  // JSON holds only valid text.
  if (printable(absolute) != absolute) return;
  std::erase(recent_files, absolute);
  recent_files.insert(recent_files.begin(), absolute);
  recent_files.resize(std::min(recent_files.size(), kMostRecentFiles));
}

std::filesystem::path settings_path() {
  const auto folder = user_folder("XDG_CONFIG_HOME", ".config");
  return folder ? *folder / "tracescope/settings.json" : "";
}

Settings load_settings(const std::filesystem::path& path) {
  json stored = read_object(path);
  Settings settings;
  const auto read_number = [&](const char* key, float& value, float low, float high) {
    if (stored[key].is_number() && stored[key] >= low && stored[key] <= high) value = stored[key];
  };
  settings.dark = stored["theme"] == "dark";
  read_number("text_scale", settings.text_scale, 0.5F, 3);
  read_number("left_width", settings.left_width, 4, 100);
  read_number("right_width", settings.right_width, 4, 100);
  read_number("bottom_height", settings.bottom_height, 2, 100);
  if (stored["tensorflow_python"].is_string()) settings.tensorflow_python = stored["tensorflow_python"];
  for (const json& entry : stored["recent_files"]) {
    if (entry.is_string() && settings.recent_files.size() < kMostRecentFiles) settings.recent_files.push_back(entry);
  }
  return settings;
}

void save_settings(const std::filesystem::path& path, const Settings& settings) {
  json stored = read_object(path);
  stored["theme"] = settings.dark ? "dark" : "light";
  stored["text_scale"] = settings.text_scale;
  stored["left_width"] = settings.left_width;
  stored["right_width"] = settings.right_width;
  stored["bottom_height"] = settings.bottom_height;
  stored["recent_files"] = settings.recent_files;
  if (!settings.tensorflow_python.empty() && printable(settings.tensorflow_python) == settings.tensorflow_python)
    stored["tensorflow_python"] = settings.tensorflow_python;
  std::error_code reported_by_write;
  std::filesystem::create_directories(path.parent_path(), reported_by_write);
  write_file(path, stored.dump(2) + "\n");
}

}  // namespace tracescope
