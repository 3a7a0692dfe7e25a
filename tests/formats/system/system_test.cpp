#include "formats/system/system.h"

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <future>
#include <mutex>
#include <system_error>

#include "formats/system/child_process.h"
#include "formats/system/error.h"
#include "formats/system/file_watcher.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

/// Only a broken test waits this long.
constexpr std::chrono::seconds kSystemPatience{30};

std::vector<std::string> shell_command(const std::string& script) { return {"/bin/sh", "-c", script}; }

/// Reads until the output has `size` bytes or is closed.
std::string output_of(ChildProcess& child, size_t size = std::string::npos) {
  const auto deadline = std::chrono::steady_clock::now() + kSystemPatience;
  std::string output;
  while (child.receive(output) && output.size() < size) {
    REQUIRE(std::chrono::steady_clock::now() < deadline);
    ChildProcess::wait_for_output(std::vector<const ChildProcess*>{&child}, std::chrono::milliseconds(100));
  }
  return output;
}

}  // namespace

TEST_CASE("a child process answers over its channel, and sending to a dead one only fails") {
  const TemporaryFolder folder;
  ChildProcess child(shell_command("read word; echo \"$word of $PPID\"; echo oops >&2; exit 3"),
                     {.has_channel = true, .error_log = folder / "log"});
  CHECK(child.send("child\n"));
  CHECK(output_of(child) == "child of " + std::to_string(process_id()) + "\n");
  CHECK(!child.wait({}).has_value());
  CHECK(read_file(folder / "log").view() == "oops\n");
  CHECK(!child.send("more\n"));
}

TEST_CASE("a child process gets its arguments as they are") {
  ChildProcess child({"/bin/echo", "$HOME; 'a  b'"}, {.has_channel = true});
  CHECK(output_of(child) == "$HOME; 'a  b'\n");
}

TEST_CASE("a child process that cannot start, or that a signal ends, says so") {
  CHECK_THROWS_AS(ChildProcess({"/nonexistent/program"}, {}), std::system_error);
  CHECK_THROWS_AS(become_program({"/nonexistent/program"}), std::system_error);
  CHECK(ChildProcess(shell_command("kill -TERM $$"), {}).wait({}).value_or(0) == SIGTERM);
}

TEST_CASE("stopping a child process that leads a group stops what it started") {
  ChildProcess child(shell_command("sleep 100 & echo started; wait"), {.has_channel = true, .leads_group = true});
  REQUIRE(output_of(child, 8) == "started\n");
  const std::stop_source stop;
  stop.request_stop();
  CHECK(child.wait(stop.get_token()).value_or(0) == SIGKILL);
  // The channel closes only when `sleep`, which shares it, is gone too.
  CHECK(output_of(child).empty());
}

TEST_CASE("a child process dies with its object") {
  int id = 0;
  {
    ChildProcess child(shell_command("echo $$; exec sleep 100"), {.has_channel = true});
    id = std::stoi(output_of(child, 1));
    CHECK(std::filesystem::exists("/proc/" + std::to_string(id)));
  }
  CHECK(!std::filesystem::exists("/proc/" + std::to_string(id)));
}

TEST_CASE("a file watcher notices a file that is replaced, or that grows") {
  for (const bool grows : {false, true}) {
    const TemporaryFolder folder;
    std::ofstream file(folder / "watched");
    std::promise<void> woken;
    std::once_flag once;
    FileWatcher watcher(folder / "watched", grows, [&] { std::call_once(once, [&] { woken.set_value(); }); });
    CHECK(!watcher.take_change());
    if (grows) {
      file << "more" << std::flush;
    } else {
      write_file(folder / "watched", "new");
    }
    REQUIRE(woken.get_future().wait_for(kSystemPatience) == std::future_status::ready);
    CHECK(watcher.take_change());
    CHECK(!watcher.take_change());
  }
}

TEST_CASE("a scratch folder is removed with its files") {
  std::filesystem::path path;
  {
    const ScratchFolder scratch;
    path = scratch.path();
    write_file(path / "file", "content");
    CHECK(ScratchFolder().path() != path);
  }
  CHECK(!std::filesystem::exists(path));
}

TEST_CASE("a user folder comes from its variable only if that is an absolute path") {
  constexpr const char* kVariable = "TRACESCOPE_TEST_FOLDER";
  CHECK(!environment_variable(kVariable).has_value());
  const auto fallback = user_folder(kVariable, "below");
  if (fallback) CHECK(*fallback == std::filesystem::path(environment_variable("HOME").value_or("")) / "below");
  ::setenv(kVariable, "relative", 1);
  CHECK(user_folder(kVariable, "below") == fallback);
  ::setenv(kVariable, "/chosen", 1);
  CHECK(user_folder(kVariable, "below").value_or("") == "/chosen");
  ::unsetenv(kVariable);
}

}  // namespace tracescope::testing
