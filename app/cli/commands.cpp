#include "app/cli/commands.h"

#include <fmt/format.h>

#include <cstdio>
#include <future>

#include "app/cli/diff_report.h"
#include "app/cli/reports.h"
#include "app/workspace/document/comparison.h"
#include "app/workspace/script/script_runner.h"
#include "formats/support/error.h"
#include "formats/support/file_io.h"
#include "formats/support/text.h"

namespace tracescope {
namespace {

namespace fs = std::filesystem;
using DocumentPointer = std::shared_ptr<const Document>;

/// So that no command, however it opens its files, prints or writes a result from a file that has changed.
MappingScope whole_command;

/// Returns what `command` makes of the opened file, unless a file that it reads changes meanwhile.
template <typename Command>
int with_document(const fs::path& path, Command command) {
  return with_intact_files([&] { return command(open_and_warn(path)); });
}

void warn_of_plain_placement(const Placer& placer) {
  if (placer.has_fallen_back()) complain(fmt::format("warning: {}", kPlainPlacementWarning));
}

/// It counts as a failed check only if the user gave the shapes.
int report_shape_failure(const FlatGraph& flat) {
  const InferredShapes& inferred = flat.inferred();
  if (inferred.failed_op == kNoOp) return 0;
  complain(fmt::format("{}the shapes first fail at '{}': {}",
                       inferred.replaces_stored ? "" : "warning: ", flat.path(inferred.failed_op), inferred.failure));
  return inferred.replaces_stored ? kCheckFailed : 0;
}

/// The earlier and the later graph of a diff within one file.
std::array<int32_t, 2> graphs_within(const Document& document, const std::vector<std::string>& names) {
  if (names.size() == 2) return {document.find_graph(names[0]), document.find_graph(names[1])};
  const int32_t later =
      document.find_graph(names.empty() ? document.graphs[document.find_graph("")].heading : names[0]);
  const int32_t earlier = closest_earlier_graph(document, later);
  if (earlier < 0) {
    throw UsageError(fmt::format("{}: '{}' has no earlier trace to compare with; give a second file, or --graph twice",
                                 document.path.string(), document.graphs[later].name));
  }
  return {earlier, later};
}

std::array<int32_t, 2> graphs_across(const Document& before, const Document& after,
                                     const std::vector<std::string>& names) {
  const int32_t later = after.find_graph(names.empty() ? "" : names.back());
  return {counterpart_in(before, names.empty() ? "" : names[0], after.graphs[later].name), later};
}

void draw_comparison(const Comparison& comparison, const fs::path& output) {
  ViewRequest request;
  ExportOptions options;
  request.presentation.color_by = options.color_by = ColorBy::kChange;
  const auto outline = outline_of(comparison.entry, request.presentation);
  Placer placer;
  export_file(output, outline, requested_view(*outline, request), options, placer);
  warn_of_plain_placement(placer);
}

}  // namespace

DocumentPointer open_and_warn(const fs::path& path) {
  std::error_code absent;
  if (is_script(path) && fs::exists(path, absent)) {
    throw FileError(path.string(),
                    "it is a Python script, which this command does not run; record it first with `tracescope trace`");
  }
  auto document = open_document(path);
  for (const std::string& warning : document->warnings)
    complain(fmt::format("warning: {}: {}", path.string(), warning));
  return document;
}

int print(std::string_view text) {
  write_standard_output(printable(text, true));
  return 0;
}

void complain(std::string_view message) {
  std::fputs(("tracescope: " + printable(message, true) + "\n").c_str(), stderr);
}

int run_diff(const std::vector<std::string>& paths, const std::vector<std::string>& graphs, bool as_json,
             const fs::path& picture) {
  if (graphs.size() > 2) throw UsageError("--graph may be given once, or once for each side");
  if (!picture.empty()) {
    const std::string extension = lowercased(picture.extension().string());
    if (extension != ".svg" && extension != ".png" && extension != ".pdf")
      throw UsageError(picture.string() + ": a diff is drawn as .svg, .png or .pdf");
    check_export_target(picture, {paths.front(), paths.back()});
  }
  auto second =
      paths.size() == 2 ? std::async(std::launch::async, open_and_warn, paths[1]) : std::future<DocumentPointer>();
  return with_document(paths[0], [&](const DocumentPointer& before) {
    const auto after = second.valid() ? second.get() : before;
    MappingScope::rely_on(after->mapped_files);
    const auto [earlier, later] =
        before == after ? graphs_within(*before, graphs) : graphs_across(*before, *after, graphs);

    GraphDiff diff = diff_graphs(before->graphs[earlier], after->graphs[later]);
    const auto labels = comparison_labels(*before, earlier, *after, later);
    const int status = diff.changes().empty() ? 0 : kCheckFailed;
    print(diff_report(diff, labels, as_json));
    if (!picture.empty()) draw_comparison(Comparison(std::move(diff), labels), picture);
    return status;
  });
}

int run_info(const fs::path& path, const std::string& graph, bool as_json) {
  return with_document(path,
                       [&](const DocumentPointer& document) { return print(info_report(*document, graph, as_json)); });
}

int run_ops(const fs::path& path, const ViewRequest& request, bool as_json) {
  return with_document(path, [&](const DocumentPointer& document) {
    const auto flat =
        flat_graph_of(document->graphs[document->find_graph(request.graph)], true, request.presentation.input_shapes);
    print(ops_report(*flat, as_json));
    return report_shape_failure(*flat);
  });
}

int run_run(const fs::path& path, const RunOptions& options) {
  return with_document(path, [&](const DocumentPointer& document) {
    const RunOutcome outcome = run_graph(*document, options);
    MappingScope::files().check();
    if (!outcome.failure.empty()) complain(outcome.failure);
    print(outcome.report);
    return outcome.has_passed ? 0 : kCheckFailed;
  });
}

int run_export(const fs::path& path, const fs::path& output, ViewRequest request, const std::string& scope,
               ExportOptions options) {
  check_export_target(output, {path});
  // Raw DOT has one node per op, and a closed scope would be another node.
  if (request.presentation.simplifications == Simplifications::none() &&
      lowercased(output.extension().string()) == ".dot")
    request.depth = kAllDepths;
  Placer placer;
  placer.warm_up();
  return with_document(path, [&](const DocumentPointer& document) {
    const GraphEntry& entry = document->graphs[document->find_graph(request.graph)];
    const auto outline = outline_of(entry, request.presentation);
    options.color_by = request.presentation.color_by;
    options.set_source(document, entry);
    if (!scope.empty()) options.scope = require_groups(*outline, scope)[0];
    export_file(output, outline, requested_view(*outline, request), options, placer);
    warn_of_plain_placement(placer);
    return outline->flat().inferred().replaces_stored ? report_shape_failure(outline->flat()) : 0;
  });
}

}  // namespace tracescope
