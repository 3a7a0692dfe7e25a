#include "formats/trace/trace_log.h"

#include "formats/system/error.h"
#include "formats/system/file_io.h"
#include "formats/trace/kept_call.h"
#include "formats/trace/trace_writer.h"
#include "formats/wire/records.h"
#include "formats/wire/wire.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

std::string sample_trace() {
  const TemporaryFolder folder;
  TraceWriter writer(folder / "run", "engine", "script.py", {"a run"});
  const int32_t source = writer.add(SourceFile{"/a/script.py", "x = 1\n"});
  TraceRecord trace;
  trace.function = writer.add(FunctionRecord{"f", {source, 1}});
  trace.signature = {{ArgumentType::Kind::kTensor, "x", {DType::kInt32, {kNone, 2}}}};
  const std::vector<KeptValue> values = {{Array::of(Dims{4, 5}), 1}};
  writer.add(CallRecord{writer.add(trace), true}, &values);
  writer.add(OutputRecord{OutputPhase::kRunTime, "\xff not text", true});
  return std::string(read_file(folder / "run").view());
}

}  // namespace

TEST_CASE("a trace reads back as it was written") {
  const TraceLog log = read_trace_log(Bytes(sample_trace()));
  CHECK(log.describe(log.functions.at(0).defined_at) == "script.py:1");
  CHECK(to_string(log.traces.at(0).signature) == "x: int32[None,2]");
  CHECK(load_call_values(log, log.calls.at(0)).at(0).value.to_integers() == Dims{4, 5});
  CHECK(log.outputs.at(0).text == "\xff not text");
  CHECK(log.warnings.empty());
}

TEST_CASE("a growing trace is read on from any point, and another one is not") {
  const std::string whole = sample_trace();
  for (size_t size = whole.find("a run") + 9; size < whole.size(); ++size) {
    const TraceLog grown = read_more(read_trace_log(Bytes(whole.substr(0, size))), Bytes(whole)).value_or(TraceLog());
    REQUIRE(std::tuple(grown.traces.size(), grown.calls.size(), grown.outputs.size()) == std::tuple(1U, 1U, 1U));
    CHECK(load_call_values(grown, grown.calls[0]).at(0).value.to_integers() == Dims{4, 5});
    CHECK(grown.warnings.empty());
  }
  const TraceLog other = read_trace_log(read_file(data_file("recorder.tftrace")));
  CHECK(!read_more(other, Bytes(whole + std::string(100'000, 'x'))));
}

TEST_CASE("a trace that is cut anywhere keeps its whole records") {
  const std::string whole = sample_trace();
  size_t previous = 0;
  for (size_t size = whole.find("a run") + 9; size < whole.size(); ++size) {
    const TraceLog log = read_trace_log(Bytes(whole.substr(0, size)));
    const size_t records = log.sources.size() + log.functions.size() + log.traces.size() + log.calls.size();
    // It ends cleanly exactly where another record is complete.
    if (previous > 0) CHECK(log.warnings.empty() == (records > previous));
    previous = records;
  }
  CHECK(previous == 4);
}

TEST_CASE("damage ends a trace with a warning, or refuses it if nothing is left") {
  std::string trace = sample_trace();
  trace[trace.find("not text")] = 'N';
  const TraceLog log = read_trace_log(Bytes(trace));
  CHECK(log.calls.size() == 1);
  CHECK(log.outputs.empty());
  check_contains(log.warnings.at(0), "wrong checksum");
  trace[trace.find("engine")] = 'E';
  check_contains(message_of<FormatError>([&] { (void)read_trace_log(Bytes(trace)); }), "damaged");
}

TEST_CASE("an unknown record is skipped, and a newer version refused") {
  std::string unknown;
  append_bytes_field(unknown, 99, "later");
  std::string trace = sample_trace() + frame_record(unknown);
  CHECK(read_trace_log(Bytes(trace)).warnings.empty());
  trace[kTraceMagic.size()] = 2;
  check_contains(message_of<FormatError>([&] { (void)read_trace_log(Bytes(trace)); }), "format version 2");
}

TEST_CASE("the frozen sample of version 1 opens whole") {
  const TraceLog log = read_trace_log(read_file(data_file("version1.tftrace")));
  CHECK(log.warnings.empty());
  REQUIRE(log.traces.size() == 2);
  CHECK(to_string(log.traces[1].signature) == "batch: {'x': float32[3]}, scale=2.5");
  CHECK(log.describe(log.traces[1].called_at) == "sample.py:14");
  CHECK(Module(log.traces[1].graph_def).main().find("Layer/mul").has_value());
  CHECK(log.traces[1].lines.at("").size() == static_cast<size_t>(count_nodes(log.traces[1].graph_def.view())));
  CHECK(load_call_values(log, log.calls.at(1)).at(1).variable == 1);
  CHECK(log.outputs.at(0).phase == OutputPhase::kTraceTime);
  CHECK(log.errors.at(0).summary == "ValueError: the end");
}

}  // namespace tracescope::testing
