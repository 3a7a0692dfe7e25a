#include "formats/checkpoint/model_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "formats/checkpoint/checkpoint.h"
#include "formats/graph/proto_convert.h"
#include "formats/graph/proto_text.h"
#include "formats/proto/saved_model.pb.h"
#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "formats/system/text.h"

namespace tracescope::inline formats {
namespace {

namespace fs = std::filesystem;

fs::path or_current(const fs::path& folder) { return folder.empty() ? "." : folder; }

bool is_existing_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

bool leads_down(const fs::path& relative) {
  return !relative.empty() && relative.is_relative() && relative.native().find('\0') == std::string::npos &&
         std::find(relative.begin(), relative.end(), "..") == relative.end();
}

/// Whether `relative` leads to a place in the folder, also when links are followed. The place need not exist. If
/// `naming_file` is a link, the place may also lie beside its target, which could name that place itself.
bool stays_inside(const fs::path& folder, const fs::path& relative, const fs::path& naming_file) {
  if (!leads_down(relative)) return false;
  std::error_code error;
  const fs::path root = fs::canonical(or_current(folder), error);
  const fs::path real = error ? fs::path() : fs::weakly_canonical(root / relative, error);
  if (error) return false;
  if (leads_down(real.lexically_relative(root))) return true;
  return fs::is_symlink(naming_file, error) && fs::canonical(naming_file, error).parent_path() == real.parent_path();
}

/// What comes before an ending such as "-00001-of-00004", or the pattern "-?????-of-00004" that stands for all four.
std::optional<std::string> before_shard_number(const std::string& name) {
  constexpr std::string_view kForm = "-#####-of-#####";
  const auto fits = [](char form, char letter) {
    return form == '#' ? letter == '?' || (letter >= '0' && letter <= '9') : letter == form;
  };
  if (name.size() <= kForm.size()) return std::nullopt;
  const size_t start = name.size() - kForm.size();
  if (!std::ranges::equal(kForm, std::string_view(name).substr(start), fits)) return std::nullopt;
  return name.substr(0, start);
}

std::string named_in_state_file(const fs::path& path) {
  try {
    const std::string text = decode_text(read_model_file(path).view()).value_or("");
    const auto state = parse_message<proto::CheckpointState>(text_to_binary(text, "CheckpointState"));
    if (state.model_checkpoint_path().empty()) throw FormatError("it names no checkpoint");
    return state.model_checkpoint_path();
  } catch (const FormatError& error) {
    throw FileError(path.string(), error.what());
  }
}

fs::path checkpoint_in_folder(const fs::path& folder) {
  if (fs::path latest = latest_checkpoint(folder); !latest.empty()) return latest;
  if (fs::path saved = folder / "variables" / "variables"; is_checkpoint_prefix(saved)) return saved;
  std::vector<std::string> indexes = names_in(folder);
  std::erase_if(indexes, [](const std::string& name) { return !name.ends_with(".index"); });
  if (indexes.size() == 1) return (folder / indexes[0]).replace_extension();
  if (indexes.empty()) throw FileError(folder.string(), "the folder holds no checkpoint");
  throw FileError(folder.string(),
                  fmt::format("the folder holds {} checkpoints and no state file; name one, such as {}", indexes.size(),
                              printable((folder / indexes.back()).string())));
}

}  // namespace

Bytes read_model_file(const fs::path& path) {
  Bytes content = read_file(path);
  if (content.view().starts_with(kLfsPointerMark)) throw FileError(path.string(), std::string(kLfsPointerAdvice));
  return content;
}

bool is_macos_side_file(std::string_view name) {
  return name.starts_with("._") || name == "__MACOSX" || name == ".DS_Store";
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(or_current(folder), error); !error && entry != fs::directory_iterator();
       entry.increment(error))
    names.push_back(entry->path().filename().string());
  std::erase_if(names, is_macos_side_file);
  std::ranges::sort(names);
  return names;
}

bool holds_saved_model(const fs::path& folder) {
  std::error_code absent;
  return fs::exists(folder / "saved_model.pb", absent) || fs::exists(folder / "saved_model.pbtxt", absent);
}

bool is_checkpoint_name(const std::string& name) {
  return name == "checkpoint" || name.ends_with(".index") || name.ends_with(".meta") ||
         name.find("-of-0") != std::string::npos;
}

fs::path file_named_by(const fs::path& model, const std::string& name) {
  if (stays_inside(model.parent_path(), name, model)) return model.parent_path() / name;
  throw FormatError(fmt::format("its data is in '{}', which is outside the model's folder", printable(name)));
}

std::vector<fs::path> first_format_files(const fs::path& prefix) {
  if (is_existing_file(prefix))
    return read_file(prefix).view().ends_with(kCheckpointIndexEnding) ? std::vector{prefix} : std::vector<fs::path>();
  std::vector<fs::path> shards;
  for (const std::string& name : names_in(prefix.parent_path())) {
    if (before_shard_number(name) == prefix.filename().string()) shards.push_back(prefix.parent_path() / name);
  }
  return shards;
}

bool is_checkpoint_prefix(const fs::path& prefix) {
  return is_existing_file(prefix.string() + ".index") || !first_format_files(prefix).empty();
}

fs::path latest_checkpoint(const fs::path& folder) {
  const fs::path state_file = folder / "checkpoint";
  if (!is_existing_file(state_file)) return {};
  std::string named = named_in_state_file(state_file);
  // The folder may have been written on Windows.
  std::ranges::replace(named, '\\', '/');
  const fs::path path = before_shard_number(named).value_or(named);
  std::error_code error;
  for (const fs::path& relative :
       {path, path.lexically_relative(fs::canonical(or_current(folder), error)), path.filename()}) {
    const bool is_inside =
        stays_inside(folder, relative, state_file) && stays_inside(folder, relative.string() + ".index", state_file);
    if (is_inside && is_checkpoint_prefix(folder / relative)) return folder / relative;
  }
  throw FileError(state_file.string(),
                  fmt::format("it names the checkpoint '{}', which is not in its folder", printable(named)));
}

fs::path find_checkpoint(const fs::path& given) {
  std::error_code absent;
  if (is_existing_file(given.string() + ".index")) return given;
  if (fs::is_directory(given, absent)) return checkpoint_in_folder(given);
  if (given.filename() == "checkpoint" && is_existing_file(given)) return latest_checkpoint(given.parent_path());
  fs::path prefix = before_shard_number(given.string()).value_or(given.string());
  const fs::path extension = prefix.extension();
  if (extension == ".index" || extension == ".data" || extension == ".meta") prefix.replace_extension();
  if (is_checkpoint_prefix(prefix)) return prefix;
  throw FileError(given.string(), "it is not a checkpoint, and there is no " + prefix.filename().string() + ".index");
}

std::string asset_path(const fs::path& model_folder, const std::string& name) {
  return (model_folder / "assets").string() + "/" + name;
}

std::string read_asset_file(const fs::path& model_folder, const std::string& path) {
  const std::string start = asset_path(model_folder, "");
  const fs::path name = path.starts_with(start) ? path.substr(start.size()) : path;
  if (!stays_inside(model_folder, "assets", {}))
    throw FileError(start, "it leads out of the model's folder, so no asset is read");
  std::error_code absent;
  if (!fs::is_directory(start, absent)) throw FileError(printable(path), "the model has no assets folder");
  if (!stays_inside(start, name, model_folder / "saved_model.pb"))
    throw FileError(printable(path), "it lies outside the model's assets folder, so it is not read");
  return std::string(read_model_file(start / name).view());
}

std::vector<fs::path> files_under(const fs::path& folder) {
  constexpr size_t kMostFolderEntries = 100'000;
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
    if (is_macos_side_file(entry->path().filename().string())) {
      entry.disable_recursion_pending();
      continue;
    }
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

}  // namespace tracescope::inline formats
