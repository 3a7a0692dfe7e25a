#include "formats/saved/shipped.h"

#include <fmt/format.h>

#include <array>
#include <map>
#include <set>

#include "formats/saved/foreign/keras_files.h"
#include "formats/saved/model_files.h"
#include "formats/saved/recognise.h"
#include "formats/saved/unpacker.h"
#include "formats/support/error.h"
#include "formats/support/file_io.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostFolderEntries = 100'000;
// A zipped `.keras` file inside a `.tar.gz` needs two.
constexpr int kMostNestedArchives = 2;

thread_local int open_archives = 0;

struct OpenArchive {
  OpenArchive() { ++open_archives; }
  ~OpenArchive() { --open_archives; }
  OpenArchive(const OpenArchive&) = delete;
  OpenArchive& operator=(const OpenArchive&) = delete;
};

bool holds_saved_model(const fs::path& folder) {
  std::error_code absent;
  return fs::exists(folder / "saved_model.pb", absent) || fs::exists(folder / "saved_model.pbtxt", absent);
}

/// The model among an archive's files, and whether there are others.
std::pair<fs::path, bool> model_among(const fs::path& folder) {
  std::vector<fs::path> files = files_under(folder);
  // What macOS adds to an archive has the names of the real files.
  std::erase_if(files, [](const fs::path& file) { return file.filename().string().starts_with("._"); });
  const std::vector<fs::path> models = likely_models(files);
  if (models.empty()) return {files.size() == 1 ? files[0] : folder, false};
  const bool is_version = models[0] != folder && !highest_version_in(models[0].parent_path()).empty();
  const bool is_checkpoint = models[0].extension() == ".meta" && !checkpoint_graph_in(models[0].parent_path()).empty();
  if (is_version) return {models[0].parent_path(), false};
  return {is_checkpoint ? checkpoint_graph_in(models[0].parent_path()) : models[0], models.size() > 1};
}

}  // namespace

bool is_archive(const InputFile& input) {
  constexpr size_t kTarMarkOffset = 257;
  return is_zip_archive(input) || input.has_mark("\x1f\x8b") ||
         input.has_mark(
             "\xfd"
             "7zXZ") ||
         (input.has_mark("BZh") && input.has_mark("1AY&SY", 4)) || input.has_mark("ustar", kTarMarkOffset);
}

void read_archive(const InputFile& input, GraphFile& file) {
  if (open_archives >= kMostNestedArchives) throw FormatError("it is an archive inside two others. Unpack it first");
  const OpenArchive open;
  const auto scratch = std::make_shared<const ScratchFolder>();
  const auto inner_name = [&](std::string path) {
    const std::string prefix = scratch->path().string();
    for (size_t start = 0; (start = path.find(prefix)) != std::string::npos;)
      path.replace(start, prefix.size() + (path.compare(start + prefix.size(), 1, "/") == 0 ? 1 : 0), "");
    return path;
  };
  try {
    unpack(input.path(), scratch->path());
  } catch (const FormatError& error) {
    throw FormatError(std::string("this archive cannot be unpacked: ") + error.what());
  }
  try {
    const auto [model, has_others] = model_among(scratch->path());
    file = read_graph_file(model);
    if (has_others)
      file.warnings.push_back(
          fmt::format("of the models in it, '{}' is shown. Unpack it for the others", printable(inner_name(model))));
  } catch (const FileError& error) {
    const std::string cause = inner_name(error.what());
    throw FormatError(cause.starts_with(':') ? "the archive holds no model that tracescope knows"
                                             : "in the archive, " + cause);
  }
  file.scratch_folders.push_back(scratch);
}

std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  const std::string root = (fs::canonical(folder, error) / "").string();
  std::set<fs::path> visited_folders;
  size_t visited = 0;
  fs::recursive_directory_iterator entry(
      folder, fs::directory_options::skip_permission_denied | fs::directory_options::follow_directory_symlink, error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    if (++visited > kMostFolderEntries)
      throw FileError(folder.string(), "the folder is too large to search; name a model or a log inside it");
    std::error_code broken_link;
    if (entry->is_regular_file(broken_link)) files.push_back(entry->path());
    const fs::path real = entry->is_directory(broken_link) ? fs::canonical(entry->path(), broken_link) : fs::path();
    // A link such as `latest` must not take the place of the run that it points to, nor lead to all that lies above.
    const std::string inside = (real / "").string();
    const bool is_detour = entry->is_symlink(broken_link) && (root.starts_with(inside) || inside.starts_with(root));
    if (real.empty() || is_detour || !visited_folders.insert(real).second) entry.disable_recursion_pending();
  }
  if (error) throw FileError(folder.string(), "cannot list: " + error.message());
  std::ranges::sort(files, {}, [](const fs::path& file) { return std::pair(file.parent_path(), file.filename()); });
  return files;
}

fs::path highest_version_in(const fs::path& folder) {
  std::map<std::pair<size_t, std::string>, std::string> by_value;
  for (const std::string& name : names_in(folder)) {
    if (name.find_first_not_of("0123456789") != std::string::npos || !holds_saved_model(folder / name)) continue;
    const std::string digits = name.substr(std::min(name.find_first_not_of('0'), name.size()));
    by_value[{digits.size(), digits}] = name;
  }
  return by_value.empty() ? fs::path() : folder / by_value.rbegin()->second;
}

fs::path checkpoint_graph_in(const fs::path& folder) {
  std::vector<std::string> graphs = names_in(folder);
  std::erase_if(graphs, [](const std::string& name) { return !name.ends_with(".meta"); });
  if (graphs.size() <= 1) return graphs.empty() ? fs::path() : folder / graphs[0];
  const std::string latest = latest_checkpoint(folder).filename().string() + ".meta";
  return std::ranges::count(graphs, latest) > 0 ? folder / latest : fs::path();
}

std::vector<fs::path> likely_models(const std::vector<fs::path>& files) {
  // A frozen graph comes with its weights, which a checkpoint's graph beside it may not.
  constexpr std::array kEndings = {".keras", ".onnx", ".tflite", ".pb", ".h5", ".hdf5", ".meta", ".pbtxt"};
  std::multimap<int64_t, fs::path> by_rank;
  for (const fs::path& file : files) {
    const std::string name = lowercased(file.filename().string());
    const auto* ending = std::ranges::find_if(kEndings, [&](const char* each) { return name.ends_with(each); });
    if (file.stem() == "saved_model" || (name == "config.json" && is_keras_folder(file.parent_path()))) {
      by_rank.emplace(-1, file.parent_path());
    } else if (ending != kEndings.end() && !holds_saved_model(file.parent_path()) &&
               !is_keras_folder(file.parent_path())) {
      by_rank.emplace(ending - kEndings.begin(), file);
    }
  }
  std::vector<fs::path> models;
  models.reserve(by_rank.size());
  for (auto& [rank, path] : by_rank) models.push_back(std::move(path));
  return models;
}

}  // namespace tracescope
