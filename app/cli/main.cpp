// The flags of every command.

#include <CLI/CLI.hpp>

#include <charconv>

#include "app/cli/commands.h"
#include "app/cli/diff_command.h"
#include "app/cli/info_commands.h"
#include "app/cli/lesson_commands.h"
#include "app/cli/open_window.h"
#include "app/cli/summary_command.h"
#include "app/cli/trace_commands.h"
#include "app/cli/weights_command.h"
#include "formats/system/text.h"

namespace tracescope {
namespace {

constexpr const char* kPathHelp =
    "A trace; a TensorFlow, Keras, TensorFlow Lite or ONNX model, or an archive of one; or a log";
constexpr const char* kGraphHelp =
    "A signature, function, run, or trace such as 'step#2' or 'step#2@optimized'; `info --json` lists them";

struct Flags {
  std::string path;
  std::string output;
  std::string depth;
  std::string theme;
  std::string color;
  std::string scope;
  std::string second_path;
  std::string direction;
  std::string weight;
  DiffOptions diff;
  bool inside = false;
  Baseline baseline;
  bool uses_solution = false;
  bool replays = false;
  bool raw = false;
  bool as_json = false;
  bool as_real = false;
  std::optional<int64_t> max_traces;
  std::vector<std::string> shapes;
  ScriptRun run;
  RunOptions execution;
  HistoryOptions history;
  ViewRequest view;
  ExportOptions export_options;
};

std::optional<int> parse_depth(const std::string& text) {
  if (text.empty()) return std::nullopt;
  int depth = kAllDepths;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), depth);
  if (text != "all" && (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size() || depth < 0)) {
    throw UsageError("--depth takes a number from 0, or 'all', not '" + text + "'");
  }
  return depth;
}

CLI::Option* add_list(CLI::App& command, const char* name, std::vector<std::string>& values, const char* type,
                      const char* help) {
  return command.add_option(name, values, help)->type_name(type)->allow_extra_args(false);
}

void add_shape_flag(CLI::App& command, Flags& flags) {
  add_list(command, "--shape", flags.shapes, "INPUT=SHAPE",
           "Give an input this shape, such as 8x224x224x3, and infer the others");
}

void add_view_flags(CLI::App& command, Flags& flags) {
  add_shape_flag(command, flags);
  command.add_option("--graph", flags.view.graph, kGraphHelp)->type_name("NAME");
  command.add_option("--depth", flags.depth, "Open scopes down to this depth: 0 closes all, 'all' opens all")
      ->type_name("N|all");
  add_list(command, "--expand", flags.view.expand, "SCOPE", "Also open this scope; may be repeated");
  command.add_flag("--raw", flags.raw, "Turn every simplification off: one box per op, one line per input");
  add_list(command, "--focus", flags.view.presentation.focus, "OP",
           "Show only this op's neighbourhood; twice, the paths between two ops");
  command.add_option("--color", flags.color, "What the boxes' colours show")
      ->check(CLI::IsMember({"family", "device", "dtype", "parameters", "multiply-adds", "output-bytes", "time"}));
  command.add_option("--direction", flags.direction, "Which way the data flows")
      ->check(CLI::IsMember({"down", "right"}));
  command.add_option("--theme", flags.theme, "The colours")->check(CLI::IsMember({"light", "dark"}));
}

ViewRequest view_request(const Flags& flags) {
  ViewRequest request = flags.view;
  request.depth = parse_depth(flags.depth);
  if (flags.raw) request.presentation.simplifications = Simplifications::none();
  if (flags.color == "device") request.presentation.color_by = ColorBy::kDevice;
  if (flags.color == "dtype") request.presentation.color_by = ColorBy::kDType;
  if (flags.color == "parameters") request.presentation.color_by = ColorBy::kParameters;
  if (flags.color == "multiply-adds") request.presentation.color_by = ColorBy::kMultiplyAdds;
  if (flags.color == "output-bytes") request.presentation.color_by = ColorBy::kOutputBytes;
  if (flags.color == "time") request.presentation.color_by = ColorBy::kTime;
  if (flags.direction == "right") request.presentation.direction = Direction::kRight;
  for (const std::string& shape : flags.shapes) {
    const size_t equals = shape.rfind('=');
    if (equals == std::string::npos) throw UsageError("--shape takes INPUT=SHAPE, not '" + shape + "'");
    request.presentation.input_shapes[shape.substr(0, equals)] = shape.substr(equals + 1);
  }
  if (flags.baseline != Baseline()) request.baseline = flags.baseline;
  if (request.presentation.focus.size() > 2) throw UsageError("--focus takes one op, or two");
  return request;
}

CLI::App& add_command(CLI::App& app, Flags& flags, const char* name, const char* description, const char* example) {
  CLI::App& command = *app.add_subcommand(name, description);
  command.footer(std::string("Example:\n  tracescope ") + name + " " + example);
  if (command.get_name() == "trace" || command.get_name() == "lesson") {
    command.add_option("SCRIPT", flags.path, "A Python file that says `import tensorflow as tf`")
        ->required(command.get_name() == "trace");
  } else {
    command.add_option("PATH", flags.path, kPathHelp)->required(command.get_name() != "view");
  }
  return command;
}

void add_run_command(CLI::App& app, Flags& flags) {
  RunOptions& options = flags.execution;
  CLI::App& run = add_command(app, flags, "run", "Execute a saved graph or a recorded call",
                              "model --feed image=cat.npy --fetch scores=out.npy");
  CLI::Option* const graph = run.add_option("--graph", options.graph, kGraphHelp)->type_name("NAME");
  run.add_option("--signature", options.signature, "Run this signature, whose keys then name tensors")
      ->type_name("NAME")
      ->excludes(graph);
  add_list(run, "--feed", options.feeds, "[NAME=]VALUE",
           "A .npy or .npz file, a number or list, or zeros, ones or random[:SHAPE]. An .npz file alone feeds all that "
           "it holds");
  add_list(run, "--fetch", options.fetches, "NAME[=OUT.npy]",
           "A tensor or op to compute; by default, the graph's outputs");
  run.add_option("--fill", options.request.fill, "The value of every input that is not fed")
      ->check(CLI::IsMember({"zeros", "ones", "random"}));
  run.add_option("--seed", options.request.seed, "For random inputs, and ops without a seed")->type_name("N");
  run.add_option("--checkpoint", options.request.checkpoint,
                 "Take the variables from this checkpoint or training folder. PREFIX:NAME picks one of several models")
      ->type_name("PREFIX");
  run.add_option("--call", options.call, "In a trace, replay the function's Nth call")
      ->type_name("N")
      ->check(CLI::PositiveNumber.description(""));
  run.add_flag("--steps", options.lists_steps, "List each op as it runs");
  run.add_option("--max-steps", options.max_steps, "Fail after this many ops")
      ->type_name("N")
      ->check(CLI::PositiveNumber.description(""));
  CLI::Option* const nonfinite = run.add_flag("--stop-on-nonfinite", options.stops_on_nonfinite,
                                              "Exit with 1 at the op whose NaN or infinity spoils a result");
  add_list(run, "--skip", options.excused, "OPS", "Let this op, type or scope make them")->needs(nonfinite);
  run.add_flag("--allow-inf", options.allows_infinity, "Stop only for NaN")->needs(nonfinite);
  add_list(run, "--break", options.breakpoints, "WHERE", "Stop after an op, type or scope, as in 'Relu if max > 10'")
      ->excludes(nonfinite);
  run.add_flag("--json", options.as_json, "Print JSON");
}

void add_model_commands(CLI::App& app, Flags& flags) {
  CLI::App& summary = add_command(app, flags, "summary", "List a model's layers with their shapes and costs",
                                  "model --shape image=8x224x224x3");
  add_shape_flag(summary, flags);
  summary.add_option("--depth", flags.depth, "How many levels of nested models to list")->type_name("N|all");
  CLI::App& weights =
      add_command(app, flags, "weights",
                  "List the stored weights with their statistics, or save one. PATH may also be a checkpoint",
                  "model stem/kernel -o kernel.npy");
  CLI::Option* const name = weights.add_option("NAME", flags.weight, "Only this weight");
  weights.add_option("-o,--output", flags.output, "Save it")->type_name("OUT.npy")->needs(name);
  weights.add_flag("--real", flags.as_real, "Give a quantised weight as the real numbers that it stands for");
  for (CLI::App* command : {&summary, &weights}) {
    command->add_option("--graph", flags.view.graph, kGraphHelp)->type_name("NAME");
    command->add_flag("--json", flags.as_json, "Print JSON");
  }
}

void add_history_command(CLI::App& app, Flags& flags) {
  CLI::App& history =
      add_command(app, flags, "history", "List each function's traces with their causes, costs and cures",
                  "run.tftrace --max-traces 2");
  history
      .add_option("--max-traces", flags.max_traces,
                  "Exit with 1 if a function was traced more often, workers included, or the trace is not whole")
      ->type_name("N")
      ->check(CLI::NonNegativeNumber);
  history.add_flag("--allow-harmless", flags.history.allows_harmless,
                   "Harmless retraces do not count against --max-traces");
  history.add_flag("--all", flags.history.unfolded, "List like traces one by one");
  history.add_flag("--internal", flags.history.with_internal, "Also list, and count, TensorFlow's own functions");
  history.add_flag("--json", flags.as_json, "Print JSON");
  history.add_flag("--replay", flags.replays, "Tell the run moment by moment, as the window's replay does")
      ->excludes("--json", "--max-traces");
}

void add_lesson_command(CLI::App& app, Flags& flags) {
  CLI::App& lesson =
      add_command(app, flags, "lesson", "Run a lesson and check its exercise. Exits with 1 unless it is solved",
                  "mine.py --solution");
  lesson.add_flag("--solution", flags.uses_solution, "Put in the lesson's own solution first");
  lesson.add_option("--html", flags.output, "Write it, or without SCRIPT the whole course, as a static site")
      ->type_name("FOLDER")
      ->excludes("--solution");
}

void add_commands(CLI::App& app, Flags& flags) {
  CLI::App& view =
      add_command(app, flags, "view", "Open the window. A .py file is traced first", "model.pb --expand Layer1");
  view.add_option("--screenshot", flags.output, "Save the settled window as a PNG and exit")->type_name("OUT.png");
  view.add_option("--tensorflow", flags.run.tensorflow_python, "Run a script on real TensorFlow in this interpreter")
      ->type_name("PYTHON");
  add_view_flags(view, flags);
  view.add_option("--compare", flags.baseline.path, "Show what changed since this earlier file")->type_name("PATH");
  view.add_option("--compare-graph", flags.baseline.graph, "Show what changed since this earlier graph")
      ->type_name("NAME");

  CLI::App& trace =
      add_command(app, flags, "trace", "Run a script and record it", "train.py -o run.tftrace -- --epochs 2");
  trace.add_option("-o,--output", flags.output, "The trace file; by default SCRIPT.tftrace in this folder")
      ->type_name("OUT.tftrace");
  CLI::Option* const real = trace
                                .add_option("--tensorflow", flags.run.tensorflow_python,
                                            "Run it on real TensorFlow in this interpreter, not on the built-in engine")
                                ->type_name("PYTHON");
  trace.add_flag("--v1", flags.run.uses_v1, "For scripts that say tf.placeholder and tf.Session: TensorFlow 1's API")
      ->excludes(real);
  CLI::Option* const no_values =
      trace.add_flag("--no-values", flags.run.omits_values,
                     "Keep no value of a tensor, a variable or a constant array; calls cannot be stepped through");
  trace
      .add_flag("--catch-nan", flags.run.catches_nan,
                "Keep the first call whose results or updated variables are not finite")
      ->excludes(no_values);
  trace.add_option("--keep-calls", flags.run.kept_calls, "Also keep these calls of each function, as in 5,298-302")
      ->type_name("CALLS")
      ->check(problem_with_call_ranges)
      ->excludes(no_values);
  trace.add_flag("--try-cures", flags.run.tries_cures,
                 "At the end, trace a copy of each function with its cures. Its Python runs again");
  constexpr const char* kProfileHelp =
      "With --tensorflow: also record op times, optimised graphs and XLA's compilations";
  trace.add_flag("--profile", flags.run.profiles, kProfileHelp)->excludes("--catch-nan", "--keep-calls");
  view.add_flag("--profile", flags.run.profiles, kProfileHelp)->needs("--tensorflow");
  trace.add_option("ARGS", flags.run.arguments, "After --, the script's own arguments");

  add_history_command(app, flags);
  CLI::App& info =
      add_command(app, flags, "info", "Describe a file: inputs, outputs, parameters and op counts", "model.pb");
  CLI::App& ops = add_command(app, flags, "ops", "List a graph's ops with their inputs, dtypes and shapes",
                              "run.tftrace --graph 'step#2'");
  for (CLI::App* command : {&info, &ops})
    command->add_option("--graph", flags.view.graph, kGraphHelp)->type_name("NAME");
  add_shape_flag(ops, flags);
  ops.add_flag("--inside", flags.inside, "Also list the ops inside calls, branches and loops");
  add_model_commands(app, flags);
  add_run_command(app, flags);
  add_lesson_command(app, flags);
  CLI::App& diff =
      add_command(app, flags, "diff", "List the ops that were added, removed or changed. Exits with 1 if any were",
                  "old.pb new.pb -o changes.svg");
  diff.add_option("LATER", flags.second_path, "The later file; without it, two graphs of PATH are compared");
  add_list(diff, "--graph", flags.diff.graphs, "NAME",
           "Twice, the earlier and the later graph. Once, that of both files, or the trace to compare with its "
           "closest earlier one");
  diff.add_flag("--values", flags.diff.counts_values, "Exit with 1 also if only weights differ");
  diff.add_option("-o,--output", flags.output, "Also draw the merged graph: .svg .png .pdf")->type_name("OUT");
  for (CLI::App* command : {&info, &ops, &diff}) command->add_flag("--json", flags.as_json, "Print JSON");

  CLI::App& exporter = add_command(app, flags, "export", "Write a picture of a graph, or the graph itself",
                                   "model.pb -o model.svg --depth 2");
  exporter
      .add_option("-o,--output", flags.output, "Its extension gives the format: .svg .png .pdf .html .dot .pb .pbtxt")
      ->type_name("OUT")
      ->required();
  exporter.add_option("--scope", flags.scope, "Write only this scope")->type_name("SCOPE");
  exporter.add_option("--scale", flags.export_options.scale, "For PNG, pixels per unit")
      ->type_name("FACTOR")
      ->check(CLI::Range(1e-6, 100.0).description(""));
  exporter.add_flag("--strip-constants", flags.export_options.strip_constants,
                    "For a GraphDef, leave out the values of constants above 1 KiB");
  exporter.add_flag("--whole-run", flags.export_options.whole_run,
                    "For HTML, add the run's source, output, values and replay");
  exporter.add_flag("--figure", flags.export_options.figure,
                    "A picture for a page: layers with class and shape, repeats drawn once, and a legend");
  add_view_flags(exporter, flags);
}

int dispatch(const std::string& command, Flags& flags, char** argv) {
  flags.run.script = flags.path;
  flags.run.trace = flags.output;
  flags.history.as_json = flags.as_json;
  if (command == "trace") run_trace(flags.run);
  if (command == "history" && flags.replays) return run_replay(flags.path);
  if (command == "history") return run_history(flags.path, flags.history, flags.max_traces);
  if (command == "diff") {
    flags.diff.paths = {flags.path};
    if (!flags.second_path.empty()) flags.diff.paths.push_back(flags.second_path);
    flags.diff.picture = flags.output;
    flags.diff.as_json = flags.as_json;
    return run_diff(flags.diff);
  }
  if (command == "info") return run_info(flags.path, flags.view.graph, flags.as_json);
  if (command == "ops") return run_ops(flags.path, view_request(flags), flags.inside, flags.as_json);
  if (command == "summary") return run_summary(flags.path, view_request(flags), flags.as_json);
  if (command == "weights")
    return run_weights({flags.path, flags.view.graph, flags.weight, flags.output, flags.as_json, flags.as_real});
  if (command == "lesson" && !flags.output.empty()) return run_lesson_site(flags.path, flags.output);
  if (command == "lesson") return run_lesson(flags.path, flags.uses_solution);
  if (command == "run") return run_run(flags.path, flags.execution);
  if (flags.theme == "dark") flags.export_options.palette = &dark_palette();
  if (command == "export")
    return run_export(flags.path, flags.output, view_request(flags), flags.scope, flags.export_options);
  open_window({flags.path, view_request(flags), flags.output,
               flags.theme.empty() ? std::nullopt : std::optional(flags.theme == "dark"), flags.run.tensorflow_python,
               flags.run.profiles},
              argv);
  return 0;
}

/// `tracescope PATH` means `tracescope view PATH`. A bare word that names no file is taken for a misspelt command.
void imply_view(CLI::App& app, std::vector<std::string>& arguments) {
  std::vector<std::string> commands;
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
  const std::string first = arguments.empty() ? "" : arguments[0];
  if (std::ranges::count(commands, first) > 0 || first == "-h" || first == "--help" || first == "--version") return;
  std::error_code absent;
  if (!first.empty() && first.find_first_of("./-") == std::string::npos && !std::filesystem::exists(first, absent)) {
    throw UsageError("'" + first + "' is neither a file nor a command; did you mean " + nearest_names(first, commands) +
                     "?");
  }
  arguments.insert(arguments.begin(), "view");
}

int run(int argc, char** argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  CLI::App app("Shows what tf.function tracing does. `tracescope [PATH]` opens the window.", "tracescope");
  app.set_version_flag("--version", "tracescope " TRACESCOPE_VERSION);
  app.require_subcommand(0, 1);
  Flags flags;
  add_commands(app, flags);
  app.footer("Exit status: 0 done, 1 a check or the script failed, 2 bad usage or unreadable input.");
  imply_view(app, arguments);

  // What follows `--` belongs to the script, even if it looks like one of our flags or commands.
  std::vector<std::string> passed_on;
  if (const auto dashes = std::ranges::find(arguments, "--"); arguments[0] == "trace" && dashes != arguments.end()) {
    passed_on.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  // CLI11 takes a value in brackets for several values. After an empty name, a fed list stays whole.
  for (size_t index = 1; index < arguments.size(); ++index) {
    std::string& argument = arguments[index];
    if (arguments[index - 1] == "--feed" && argument.starts_with('[')) argument.insert(0, "=");
    if (argument.starts_with("--feed=[")) argument.insert(argument.find('='), "=");
  }
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  flags.run.arguments.insert(flags.run.arguments.end(), passed_on.begin(), passed_on.end());
  return dispatch(app.get_subcommands().at(0)->get_name(), flags, argv);
}

}  // namespace
}  // namespace tracescope

int main(int argc, char** argv) {
  try {
    return tracescope::run(argc, argv);
  } catch (const std::bad_alloc&) {
    tracescope::complain("there is not enough memory for this file");
  } catch (const std::exception& error) {
    tracescope::complain(error.what());
  } catch (const tracescope::Cancelled&) {
    // Only a signal cancels a command. Nothing would be cleaned up on the way here if this were not caught.
    tracescope::complain("it was interrupted");
  }
  return tracescope::kBadInput;
}
