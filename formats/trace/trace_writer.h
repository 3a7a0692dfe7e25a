#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "formats/system/claimed_file.h"
#include "formats/trace/kept_call.h"

namespace tracescope::proto {
class KeptValue;
}

namespace tracescope::inline formats {

/// Appends records to a new .tftrace file. Each reaches the operating system before its call returns, so a killed
/// program loses nothing. Not thread-safe. Every method throws FileError if the file cannot be written; what was
/// written before stays readable.
class TraceWriter {
 public:
  /// Replaces a trace or an empty file at `path`, and refuses anything else. A worker makes a `side_file` instead.
  /// So does a writer that finds another at work there, and it says so on stderr. A trace in which a NaN was caught is
  /// moved aside first.
  TraceWriter(const std::filesystem::path& path, std::string_view engine, std::string_view script,
              const RunIdentity& run = {});

  /// These return the index by which later records refer to the new one.
  int32_t add(const SourceFile& source);
  int32_t add(const FunctionRecord& function);
  int32_t add(const TraceRecord& trace);
  /// `values`, if not null, has one entry per input of the call's trace.
  int32_t add(const CallRecord& call, const std::vector<KeptValue>* values);

  /// `values` is for a call that was added without them.
  void end_call(int32_t call, const std::vector<KeptValue>* values, const CallEnding& ending, Finiteness worst,
                bool is_caught);
  void add(const FailureRecord& failure);
  /// A whole TraceRecord of a kind that has no number.
  void add_encoded(const std::string& record) { append(record); }
  void add(const RejectionRecord& rejection);
  void add(const OutputRecord& output);
  void add(const ConversionRecord& conversion);
  void add(const ErrorRecord& error);
  /// Says why the recording stops early, if the file can still be written. It does not throw.
  void try_to_warn(const std::string& text);
  /// Names the workers' files, and marks the file as whole.
  void end();

  const std::filesystem::path& path() const { return file_->path(); }

 private:
  void append(const std::string& payload);
  /// The elements of a large value are written at once, in pieces.
  void keep(const KeptValue& value, proto::KeptValue& message);

  std::unique_ptr<ClaimedFile> file_;
  std::filesystem::path place_;  ///< Absolute, since the program may change its folder.
  RunIdentity run_;
  /// Of the elements that the call's record being made holds itself, and not in pieces.
  int64_t inline_bytes_ = 0;
  int32_t source_count_ = 0;
  int32_t function_count_ = 0;
  int32_t trace_count_ = 0;
  int32_t call_count_ = 0;
  int32_t piece_count_ = 0;
};

}  // namespace tracescope::inline formats
