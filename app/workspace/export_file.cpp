#include "app/workspace/export_file.h"

#include <fmt/core.h>

#include <array>

#include "app/workspace/document.h"
#include "formats/error.h"
#include "formats/file_io.h"
#include "formats/proto_text.h"
#include "formats/text.h"
#include "viz/dot_export.h"
#include "viz/svg_export.h"

namespace tracescope {
namespace {

struct Job {
  const std::shared_ptr<const Outline>& outline;
  const ViewState& view;
  const ExportOptions& options;
  Placer& placer;
  const std::stop_token& stop;
};

std::string write_svg(const Job& job) {
  return to_svg(build_scene(job.outline, job.view, job.placer, job.stop), {job.options.palette});
}
std::string write_dot(const Job& job) { return to_dot(*job.outline, job.view); }
std::string write_binary(const Job& job) { return std::string(job.outline->flat().module().bytes().view()); }
std::string write_text(const Job& job) { return binary_to_text(write_binary(job), "GraphDef"); }

struct Format {
  std::string_view extension;
  std::string (*write)(const Job&);
};

constexpr auto kFormats = std::to_array<Format>({
    {".svg", write_svg},
    {".dot", write_dot},
    {".pb", write_binary},
    {".pbtxt", write_text},
});

const Format& format_of(const std::filesystem::path& path) {
  const auto* format = std::ranges::find(kFormats, lowercased(path.extension().string()), &Format::extension);
  if (format != kFormats.end()) return *format;
  std::string known;
  for (const Format& each : kFormats) known += fmt::format(" {}", each.extension);
  throw UsageError(fmt::format("{}: cannot tell the format; end the name with one of{}", path.string(), known));
}

}  // namespace

void check_export_target(const std::filesystem::path& path, const std::filesystem::path& opened) {
  format_of(path);
  std::error_code absent;
  if (std::filesystem::equivalent(path, opened, absent))
    throw UsageError(path.string() + ": the export would overwrite its own source");
}

void export_file(const std::filesystem::path& path, const std::shared_ptr<const Outline>& outline,
                 const ViewState& view, const ExportOptions& options, Placer& placer, const std::stop_token& stop) {
  try {
    const std::string content = format_of(path).write({outline, view, options, placer, stop});
    if (stop.stop_requested()) throw Cancelled();
    write_file(path, content);
  } catch (const FormatError& error) {
    throw FileError(path.string(), std::string("cannot be written: ") + error.what());
  }
}

}  // namespace tracescope
