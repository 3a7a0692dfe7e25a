#include "app/workspace/script/script_runner.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "formats/graph/proto_text.h"
#include "formats/support/error.h"
#include "formats/support/file_io.h"
#include "formats/support/text.h"
#include "viz/layout/placer.h"

namespace tracescope {
namespace {

namespace fs = std::filesystem;

constexpr const char* kBootstrap =
    "import sys\n"
    "if sys.version_info < (3, 9):\n"
    "  sys.stderr.write('tracescope: recording needs Python 3.9 or later\\n'); sys.exit(2)\n"
    "sys.path[0] = sys.argv.pop(1); from tracescope._run import main; sys.exit(main())";

std::string python_of(const ScriptRun& run) {
  const char* const chosen = std::getenv("TRACESCOPE_PYTHON");
  return run.tensorflow_python.empty() ? (chosen != nullptr ? chosen : TRACESCOPE_PYTHON) : run.tensorflow_python;
}

/// The folder that holds the package. In a wheel, the program is inside the package.
fs::path python_folder() {
  std::error_code absent;
  return fs::exists(program_folder() / "python", absent) ? program_folder() / "python"
                                                         : program_folder().parent_path().parent_path();
}

fs::path edited_copy(const ScriptRun& run) { return run.trace.parent_path() / "edited.py"; }

/// An argv that owns its strings.
class Command {
 public:
  /// A child is told its parent, so that it can end with it.
  Command(const ScriptRun& run, bool is_child)
      : words_{python_of(run),
               "-c",
               kBootstrap,
               python_folder().string(),
               fmt::format("{} {} {} {} {}", run.is_eager ? "eager" : "", run.uses_v1 ? "v1" : "",
                           run.tensorflow_python.empty() ? "" : "tensorflow", run.omits_values ? "no-values" : "",
                           is_child ? fmt::format("parent={}", ::getpid()) : ""),
               run.trace.string(),
               run.text ? edited_copy(run).string() : "",
               run.script.string()} {
    words_.insert(words_.end(), run.arguments.begin(), run.arguments.end());
    for (std::string& word : words_) pointers_.push_back(word.data());
    pointers_.push_back(nullptr);
  }
  char* const* argv() const { return pointers_.data(); }

 private:
  std::vector<std::string> words_;
  std::vector<char*> pointers_;
};

class ScratchFolder {
 public:
  ScratchFolder() {
    std::error_code unknown;
    std::string pattern = (fs::temp_directory_path(unknown) / "tracescope-XXXXXX").string();
    if (::mkdtemp(pattern.data()) == nullptr)
      throw FileError(pattern, std::string("cannot create: ") + std::strerror(errno));
    path = pattern;
  }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  fs::path path;
};

void check_script(const ScriptRun& run) {
  if (!run.text && read_file(run.script).empty()) throw FileError(run.script.string(), "the file is empty");
  std::error_code absent;
  if (fs::equivalent(run.script, run.trace, absent))
    throw UsageError(run.trace.string() + ": the trace would overwrite the script");
}

[[noreturn]] void fail_to_start(const ScriptRun& run, int cause) {
  throw FileError(python_of(run), std::string("cannot start Python: ") + std::strerror(cause));
}

/// The script leads a process group, so that stopping it stops whatever it started.
pid_t spawn(const ScriptRun& run, const fs::path& error_log) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, error_log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t process = 0;
  const int failure =
      ::posix_spawn(&process, python_of(run).c_str(), &actions, &attributes, Command(run, true).argv(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) fail_to_start(run, failure);
  return process;
}

}  // namespace

bool is_script(const fs::path& path) { return lowercased(path.extension().string()) == ".py"; }

fs::path program_folder() {
  std::error_code unknown;
  return fs::read_symlink("/proc/self/exe", unknown).parent_path();
}

std::string read_script(const fs::path& path) {
  const Bytes content = read_file(path);
  return decode_text(content.view()).value_or(std::string(content.view()));
}

std::shared_ptr<const Document> unrun_script(const fs::path& path) {
  auto document = std::make_shared<Document>();
  document->path = path;
  document->file.kind = FileKind::kTrace;
  document->file.log.emplace().sources.push_back({path.string(), read_script(path)});
  document->waits_for_run = true;
  return document;
}

void become_script(const ScriptRun& run) {
  check_script(run);
  ::execvp(python_of(run).c_str(), Command(run, false).argv());
  fail_to_start(run, errno);
}

std::shared_ptr<const Document> trace_and_open(ScriptRun run, const std::stop_token& stop) {
  const ScratchFolder scratch;
  const fs::path& script = run.script;
  run.trace = scratch.path / "run.tftrace";
  check_script(run);
  if (run.text) write_file(edited_copy(run), *run.text);
  const pid_t process = spawn(run, scratch.path / "stderr");
  {
    // The process is reaped only after the callback is gone, so its id cannot have passed to another by then.
    const std::stop_callback kill_on_stop(stop, [process] { ::kill(-process, SIGKILL); });
    siginfo_t ended{};
    while (::waitid(P_PID, process, &ended, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
    }
  }
  int status = 0;
  ::waitpid(process, &status, 0);
  if (stop.stop_requested()) throw Cancelled();
  if (!fs::exists(run.trace)) {
    throw FileError(script.string(), "Python could not run it: " +
                                         shortened(printable(read_file(scratch.path / "stderr").view(), true), 600));
  }
  auto document = open_document(run.trace, script);
  if (!WIFSIGNALED(status)) return document;
  auto noted = std::make_shared<Document>(*document);
  noted->warnings.push_back(
      fmt::format("the script was ended by signal {}; what it recorded before is shown", WTERMSIG(status)));
  return noted;
}

}  // namespace tracescope
