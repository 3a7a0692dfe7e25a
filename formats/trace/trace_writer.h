#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "formats/support/claimed_file.h"
#include "formats/trace/trace_log.h"

namespace tracescope {

/// Appends records to a new .tftrace file. Each reaches the operating system before its call returns, so a killed
/// program loses nothing. Not thread-safe. Every method throws FileError if the file cannot be written; what was
/// written before stays readable.
class TraceWriter {
 public:
  /// Replaces a trace or an empty file at `path`, and refuses anything else. A worker makes a `side_file` instead.
  /// So does a writer that finds another at work there, and it says so on stderr.
  TraceWriter(const std::filesystem::path& path, std::string_view engine, std::string_view script,
              const RunIdentity& run = {});

  /// These return the index by which later records refer to the new one.
  int32_t add(const SourceFile& source);
  int32_t add(const FunctionRecord& function);
  int32_t add(const TraceRecord& trace);

  /// `values`, if not null, has one entry per input of the call's trace.
  void add(const CallRecord& call, const std::vector<InputValue>* values);
  void add(const RejectionRecord& rejection);
  void add(const OutputRecord& output);
  void add(const ConversionRecord& conversion);
  void add(const ErrorRecord& error);
  /// Marks the file as whole.
  void end();

 private:
  void append(const std::string& payload);

  std::unique_ptr<ClaimedFile> file_;
  int32_t source_count_ = 0;
  int32_t function_count_ = 0;
  int32_t trace_count_ = 0;
};

}  // namespace tracescope
