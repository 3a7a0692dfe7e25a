#pragma once

// What each command does once its flags are parsed. Each returns the exit status, and throws FileError or UsageError
// for what deserves status 2.

#include <filesystem>
#include <optional>
#include <string>

#include "app/cli/run_command.h"
#include "app/workspace/document/view_request.h"
#include "app/workspace/export/export_file.h"

namespace tracescope {

inline constexpr int kCheckFailed = 1;
inline constexpr int kBadInput = 2;

/// With one path, both graphs are in it, and the earlier one defaults to the later one's closest earlier trace.
int run_diff(const std::vector<std::string>& paths, const std::vector<std::string>& graphs, bool as_json,
             const std::filesystem::path& picture);
int run_info(const std::filesystem::path& path, const std::string& graph, bool as_json);
int run_ops(const std::filesystem::path& path, const ViewRequest& request, bool as_json);
int run_run(const std::filesystem::path& path, const RunOptions& options);
int run_export(const std::filesystem::path& path, const std::filesystem::path& output, ViewRequest request,
               const std::string& scope, ExportOptions options);

/// Opens a file that is no script, and passes its warnings on to stderr.
std::shared_ptr<const Document> open_and_warn(const std::filesystem::path& path);

/// Writes "tracescope: <message>" to stderr.
void complain(std::string_view message);

/// To stdout, with whatever is not printable escaped, so it must not end inside a character. Returns 0, or throws
/// FileError.
int print(std::string_view text);

}  // namespace tracescope
