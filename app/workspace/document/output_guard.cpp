#include "app/workspace/document/output_guard.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>

#include "formats/saved/readers.h"
#include "formats/support/error.h"
#include "formats/support/file_io.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::equivalent(one, other, absent);
}

/// Whether `file` is one of the folder's entries whose names count. The iterator says whether subfolders are searched.
template <typename Iterator, typename Counts>
bool is_listed_in(const fs::path& folder, const fs::path& file, Counts counts) {
  // A larger folder cannot be opened either.
  constexpr int kMostEntries = 100'000;
  std::error_code unreadable;
  Iterator entry(folder, fs::directory_options::skip_permission_denied, unreadable);
  for (int seen = 0; !unreadable && entry != Iterator() && seen < kMostEntries; entry.increment(unreadable), ++seen) {
    if (counts(entry->path().filename().string()) && is_same_file(entry->path(), file)) return true;
  }
  return false;
}

bool is_in_saved_model(const fs::path& folder, const fs::path& file) {
  std::error_code absent;
  if (!fs::exists(folder / "saved_model.pb", absent) && !fs::exists(folder / "saved_model.pbtxt", absent)) return false;
  return std::ranges::any_of(std::array{"saved_model.pb", "saved_model.pbtxt", "fingerprint.pb", "keras_metadata.pb",
                                        "variables", "assets", "assets.extra", "debug"},
                             [&](const char* part) {
                               return is_same_file(folder / part, file) ||
                                      is_listed_in<fs::recursive_directory_iterator>(
                                          folder / part, file, [](const std::string&) { return true; });
                             });
}

bool is_checkpoint_name(const std::string& name) {
  return name == "checkpoint" || name.ends_with(".index") || name.ends_with(".meta") ||
         name.find("-of-0") != std::string::npos;
}

bool is_event_log_name(const std::string& name) { return name.find("tfevents") != std::string::npos; }

/// A graph may take its variables from any checkpoint in its folder, so all of those count.
bool is_part_of_input(const fs::path& input, const fs::path& file) {
  std::error_code absent;
  const bool is_folder = fs::is_directory(input, absent);
  if (is_folder && is_listed_in<fs::recursive_directory_iterator>(input, file, is_event_log_name)) return true;
  if (!fs::exists(input, absent) && !fs::exists(fs::path(input) += ".index", absent)) return false;
  return std::ranges::any_of(
      std::array{fs::absolute(input, absent), fs::canonical(input, absent)}, [&](const fs::path& spelling) {
        const fs::path folder = is_folder ? spelling : spelling.parent_path();
        return !folder.empty() && (is_in_saved_model(folder, file) ||
                                   is_listed_in<fs::directory_iterator>(folder, file, is_checkpoint_name));
      });
}

fs::path without_array_key(const fs::path& input) {
  constexpr std::string_view kEnding = ".npz:";
  std::error_code absent;
  const size_t at = fs::exists(input, absent) ? std::string::npos : input.string().find(kEnding);
  return at == std::string::npos ? input : fs::path(input.string().substr(0, at + kEnding.size() - 1));
}

// These three say what a file is, or nothing if it may be replaced.

std::string_view precious_by_name(const fs::path& file) {
  const std::string extension = lowercased(file.extension().string());
  if (extension == ".py" || extension == ".ipynb") return "a script";
  if (is_checkpoint_name(file.filename().string())) return "part of a checkpoint";
  for (const char* known : {".pb", ".pbtxt", ".h5", ".keras", ".tflite", ".onnx"}) {
    if (extension == known) return "a model";
  }
  return {};
}

std::string_view precious_by_content(const fs::path& file) {
  const InputFile input(file, read_file(file));
  const FileFormat* const format = format_of(input);
  if (format == nullptr) return {};
  if (format->kind == FileKind::kTrace) return "a trace";
  if (format->kind == FileKind::kEvents) return "an event log";
  if (format->kind.name == "checkpoint") return "part of a checkpoint";
  for (const char* foreign : {"tflite", "keras", "pytorch", "onnx"}) {
    if (format->kind.name == foreign) return "a model";
  }
  if (format->read == nullptr || format->kind.name == "archive") return {};
  // The table of readers takes any text for a graph.
  const auto says = [&](std::string_view words) { return input.text().find(words) != std::string_view::npos; };
  if (input.text().starts_with("#!") || says("import tensorflow") || says("from tensorflow")) return "a script";
  return !input.is_text() || (says("node") && says("op:")) ? "a model" : "";
}

std::string_view precious_by_place(const fs::path& file) {
  for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (is_in_saved_model(folder, file)) return "part of a SavedModel";
  }
  return {};
}

}  // namespace

void check_spares_inputs(const fs::path& output, const std::vector<fs::path>& inputs) {
  std::error_code absent;
  if (!fs::is_regular_file(output, absent)) return;
  for (const fs::path& given : inputs) {
    if (given.empty()) continue;
    const fs::path input = without_array_key(given);
    const bool is_input = is_same_file(input, output);
    if (!is_input && !is_part_of_input(input, output)) continue;
    throw UsageError(fmt::format("{}: the output would overwrite {}its own source, {}; choose another name",
                                 output.string(), is_input ? "" : "a part of ", input.string()));
  }
}

void check_spares_inputs_and_models(const fs::path& output, const std::vector<fs::path>& inputs) {
  check_spares_inputs(output, inputs);
  std::error_code absent;
  const fs::path file = fs::canonical(output, absent);
  if (!fs::is_regular_file(file, absent) || fs::is_empty(file, absent)) return;
  for (const auto judge : {precious_by_name, precious_by_place, precious_by_content}) {
    if (const std::string_view what = judge(file); !what.empty())
      throw UsageError(fmt::format("{}: the output would overwrite {}; choose another name", output.string(), what));
  }
}

}  // namespace tracescope
