#include "app/workspace/document/output_guard.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "formats/checkpoint/model_files.h"
#include "formats/open/containers.h"
#include "formats/open/readers.h"
#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "formats/system/text.h"

namespace tracescope::inline app {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent;
  return fs::equivalent(one, other, absent);
}

bool is_among(const std::vector<fs::path>& files, const fs::path& file) {
  return std::ranges::any_of(files, [&](const fs::path& other) { return is_same_file(other, file); });
}

/// "data.npz:key" names an array in a file, and "PREFIX:student" a model in a checkpoint.
fs::path without_key(const fs::path& input) {
  std::error_code absent;
  if (fs::exists(input, absent) || fs::exists(fs::path(input) += ".index", absent)) return input;
  const size_t npz = input.string().find(".npz:");
  return input.string().substr(0, npz != std::string::npos ? input.string().find(':', npz) : input.string().rfind(':'));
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
  if (input.has_mark("\x93NUMPY") || input.has_mark("\x89PNG")) return {};
  const FileFormat* const format = format_of(input);
  if (format != nullptr && format->kind == FileKind::kTrace) return "a trace";
  if (format != nullptr && format->kind == FileKind::kEvents) return "an event log";
  if (format != nullptr && format->kind.name == "checkpoint") return "part of a checkpoint";
  // Nothing in an archive's first bytes, or in a model's external data, shows that it holds a model.
  if (!input.is_text()) return "a model, or other data that is no array or picture";
  // The table of readers takes any text for a graph.
  const auto says = [&](std::string_view words) { return input.text().find(words) != std::string_view::npos; };
  if (input.text().starts_with("#!") || says("import tensorflow") || says("from tensorflow")) return "a script";
  return (says("node") && says("op:")) || (format != nullptr && format->kind == FileKind::kKeras) ? "a model" : "";
}

std::string_view precious_by_place(const fs::path& file) {
  for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (is_among(saved_model_files(folder), file)) return "part of a SavedModel";
  }
  return {};
}

}  // namespace

void check_spares_inputs(const fs::path& output, const std::vector<fs::path>& inputs) {
  std::error_code absent;
  if (!fs::is_regular_file(output, absent)) return;
  for (const fs::path& given : inputs) {
    if (given.empty()) continue;
    const fs::path input = without_key(given);
    const bool is_input = is_same_file(input, output);
    if (!is_input && !is_among(files_of_input(input), output)) continue;
    throw UsageError(fmt::format("{}: the output would overwrite {}its own source, {}; choose another name",
                                 output.string(), is_input ? "" : "a part of ", input.string()));
  }
  if (const std::string_view what = precious_by_place(fs::canonical(output, absent)); !what.empty())
    throw UsageError(fmt::format("{}: the output would overwrite {}; choose another name", output.string(), what));
}

void check_spares_inputs_and_models(const fs::path& output, const std::vector<fs::path>& inputs) {
  check_spares_inputs(output, inputs);
  std::error_code absent;
  const fs::path file = fs::canonical(output, absent);
  if (!fs::is_regular_file(file, absent) || fs::is_empty(file, absent)) return;
  for (const auto judge : {precious_by_name, precious_by_content}) {
    if (const std::string_view what = judge(file); !what.empty())
      throw UsageError(fmt::format("{}: the output would overwrite {}; choose another name", output.string(), what));
  }
}

}  // namespace tracescope::inline app
