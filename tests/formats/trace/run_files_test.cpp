#include "formats/trace/run_files.h"

#include "formats/system/error.h"
#include "formats/trace/trace_writer.h"
#include "tests/support.h"

namespace tracescope::testing {

TEST_CASE("a trace replaces a trace or an empty file, through a link too, and nothing else") {
  const TemporaryFolder folder;
  std::filesystem::create_symlink(folder.add("run", ""), folder / "link");
  for (const char* script : {"first", "second"}) {
    const TraceWriter writer(folder / "link", "engine", script);
    CHECK(read_trace_log(read_file(folder / "run")).script == script);
  }
  check_contains(message_of<FileError>([&] { TraceWriter(folder.add("notes", "x"), "engine", ""); }), "not a trace");
  CHECK(read_file(folder / "notes").view() == "x");
}

TEST_CASE("a side file takes no name that is in use") {
  const TemporaryFolder folder;
  for (const char* script : {"first", "second"}) TraceWriter(folder / "run.tftrace", "engine", script, {"id", true});
  CHECK(read_trace_log(read_file(side_file(folder / "run.tftrace", 1))).script == "first");
  CHECK(read_trace_log(read_file(side_file(folder / "run.tftrace", 2))).script == "second");
}

TEST_CASE("a run's workers are known by its id") {
  for (const std::string extension : {"", ".tftrace", ".3"}) {
    const TemporaryFolder folder;
    const std::filesystem::path path = folder / ("run" + extension);
    const RunIdentity run{new_run_id()};
    const TraceWriter stale(path, "engine", "", {new_run_id(), true});
    const TraceWriter worker(path, "engine", "", {run.id, true});
    const TraceWriter program(path, "engine", "", run);
    folder.add("run.0" + extension, "no trace");
    const auto cut = folder.add("run.00" + extension, kTraceMagic);
    const WorkerFiles found = find_worker_files(path, run);
    REQUIRE(found.of_run.size() == 1);
    CHECK(found.of_run[0].filename() == side_file(path, 2).filename());
    CHECK(found.unreadable == std::vector{cut});
  }
}

TEST_CASE("a program's trace is whole only with its end, wherever it is cut") {
  const TemporaryFolder folder;
  TraceWriter writer(folder / "run", "engine", "script.py", {new_run_id()});
  const size_t opening_size = read_file(folder / "run").size();
  writer.add(SourceFile{"script.py", "x = 1"});
  writer.end();
  const std::string whole(read_file(folder / "run").view());
  for (size_t size = opening_size; size <= whole.size(); ++size)
    CHECK(read_trace_log(Bytes(whole.substr(0, size))).is_whole == (size == whole.size()));
  CHECK(read_trace_log(read_file(data_file("version1.tftrace"))).is_whole);
}

TEST_CASE("the Python writer's run id is read, and its warning means that records are missing") {
  const TraceLog log = read_trace_log(read_file(data_file("recorder.tftrace")));
  CHECK(log.run.id == "a run");
  CHECK(!log.run.is_worker);
  CHECK(!log.is_whole);
}

}  // namespace tracescope::testing
