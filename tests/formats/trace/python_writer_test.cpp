// tests/recorder_sample.py wrote the file, and test_python_seam.py checks that it still writes just these bytes.

#include "formats/system/file_io.h"
#include "formats/trace/function_notes.h"
#include "formats/trace/kept_call.h"
#include "formats/trace/model_notes.h"
#include "formats/trace/trace_log.h"
#include "tests/support.h"

namespace tracescope::testing {
namespace {

TraceLog log_of_python_writer() { return read_trace_log(read_file(data_file("recorder.tftrace"))); }

TEST_CASE("the Python writer's run, sources and functions are read") {
  const TraceLog log = log_of_python_writer();
  CHECK(log.engine == "TensorFlow 2.19");
  CHECK(log.script == "main.py");
  REQUIRE(log.sources.size() == 2);
  CHECK(log.sources[1].path == "/a/größe.py");
  CHECK(log.sources[1].text == "x = 1\n");
  REQUIRE(log.functions.size() == 3);
  CHECK(log.functions[1].name == "g");
  CHECK(log.functions[1].defined_at == SourceLine{1, 2});
  for (int index = 0; index < 3; ++index) {
    CHECK(log.functions[index].has_input_signature == (index == 0));
    CHECK(log.functions[index].reduce_retracing == (index == 1));
    CHECK(log.functions[index].jit_compile == (index == 2));
  }
  CHECK(log.functions[1].origin == FunctionOrigin::kLibrary);
  CHECK(log.functions[2].origin == FunctionOrigin::kInternal);
}

TEST_CASE("the Python writer's notes on a model are read") {
  const TraceLog log = log_of_python_writer();
  CHECK(log.traces[0].notes == nullptr);
  REQUIRE(log.traces[1].notes != nullptr);
  const ModelNotes& notes = *log.traces[1].notes;
  CHECK(notes.variable_paths.at("w") == "head/kernel");
  const LayerNote& layer = notes.layers.at(0);
  CHECK(layer.scope == "net_1/head_1");
  CHECK(layer.name == "head");
  CHECK(layer.type == "Dense");
  CHECK(layer.settings == decltype(layer.settings){{"units", "2"}});
  CHECK(layer.made_at == SourceLine{1, 10});
  CHECK(layer.is_model);
}

TEST_CASE("the Python writer's traces are read") {
  const TraceLog log = log_of_python_writer();
  REQUIRE(log.traces.size() == 2);
  const TraceRecord& trace = log.traces[1];
  CHECK(trace.function == 1);
  CHECK(trace.graph_def.view() == "graph");
  CHECK(trace.inputs == std::vector<std::string>{"x", "w"});
  CHECK(trace.outputs == std::vector<std::string>{"y:0"});
  CHECK(trace.lines.at("") == std::vector<SourceLine>{{0, 3}, {1, 300}});
  CHECK(trace.lines.at("body") == std::vector<SourceLine>{{1, 4}});
  CHECK(trace.called_at == SourceLine{1, 5});
  CHECK(trace.seconds == 0.25);
  CHECK(trace.created_variables);

  REQUIRE(trace.signature.size() == 2);
  const ArgumentType& tensor = trace.signature[0];
  CHECK(tensor.kind == ArgumentType::Kind::kTensor);
  CHECK(tensor.name == "x");
  CHECK(tensor.tensor.dtype == DType::kInt32);
  CHECK(tensor.tensor.shape == Shape{2});
  const ArgumentType& options = trace.signature[1];
  CHECK(options.kind == ArgumentType::Kind::kMapping);
  REQUIRE(options.children.size() == 2);
  CHECK(options.children[0].text == "2.0");
  CHECK(options.children[0].identity == "0x2");
  CHECK(options.children[1].kind == ArgumentType::Kind::kVariable);
}

TEST_CASE("the Python writer's calls are read") {
  const TraceLog log = log_of_python_writer();
  REQUIRE(log.calls.size() == 3);
  CHECK(log.calls[0].trace == 1);
  CHECK(log.calls[0].called_at == SourceLine{1, 6});
  for (int index = 0; index < 2; ++index) {
    CHECK(log.calls[index].traced == (index == 0));
    CHECK(log.calls[index].while_tracing == (index == 1));
    REQUIRE((log.calls[index].values >= 0) == (index == 0));
  }
  const std::vector<KeptValue> values = load_call_values(log, log.calls[0]);
  REQUIRE(values.size() == 2);
  CHECK(std::ranges::equal(values[0].value.elements<int32_t>(), std::vector{4, 5}));
  CHECK(values[0].variable == 0);
  CHECK(values[1].variable == 1);
}

TEST_CASE("the Python writer's caught call is read, with a value in pieces") {
  const TraceLog log = log_of_python_writer();
  CHECK(log.run.catches_nan);
  REQUIRE(log.caught_calls == std::vector{2});
  const CallRecord& call = log.calls[2];
  CHECK(call.not_kept == NotKept::kLaterCall);
  CHECK(call.worst == Finiteness::kNaN);
  CHECK(log.pieces.size() == 2);
  const std::vector<KeptValue> values = load_call_values(log, call);
  REQUIRE(values.size() == 2);
  CHECK(!values[0].value.has_value());
  CHECK(values[1].value.to_integers() == Dims{0, 1, 2, 3, 4, 5, 6});

  const CallEnding ending = load_call_ending(log, call);
  REQUIRE(ending.outside.size() == 1);
  const OutsideOp& op = ending.outside[0];
  CHECK(std::tuple(op.place, op.type, op.output_count) == std::tuple("call\n0\nnext", "IteratorGetNextAsOptional", 1));
  REQUIRE(op.values.at(0).is_optional);
  CHECK(op.values[0].components.at(0).elements<std::string>()[1] == "\xff");
  const Outcome& outcome = ending.outcomes.at(0);
  CHECK(Dims{outcome.index, outcome.size, outcome.stride, outcome.nan_count, outcome.infinity_count} ==
        Dims{1, 7, 3, 2, 4});
  CHECK(outcome.is_variable);
  CHECK(outcome.sample.to_integers() == Dims{0, 3, 6});
}

TEST_CASE("the Python writer's output, rejections, errors and warnings are read") {
  const TraceLog log = log_of_python_writer();
  REQUIRE(log.outputs.size() == 2);
  CHECK(log.outputs[0].phase == OutputPhase::kTraceTime);
  CHECK(log.outputs[0].text == "é\n");
  CHECK(!log.outputs[0].to_stderr);
  CHECK(log.outputs[1].phase == OutputPhase::kRunTime);
  CHECK(log.outputs[1].text == "\\udcff");
  CHECK(log.outputs[1].to_stderr);
  REQUIRE(log.rejections.size() == 1);
  CHECK(log.rejections[0].function == 1);
  CHECK(log.rejections[0].called_at == SourceLine{1, 8});
  CHECK(log.rejections[0].reason == "it does not fit");
  REQUIRE(log.errors.size() == 1);
  CHECK(log.errors[0].summary == "ValueError: no");
  CHECK(log.errors[0].traceback == "Traceback");
  CHECK(log.errors[0].raised_at == SourceLine{1, 9});
  CHECK(log.errors[0].kind == ScriptFault::kSyntax);
  CHECK(log.warnings == std::vector<std::string>{"recording stopped"});
}

TEST_CASE("the Python writer's failed traces and notes are read") {
  const TraceLog log = log_of_python_writer();
  const FailureRecord& failure = log.failures.at(0);
  CHECK(failure.error == "TypeError: no");
  CHECK(failure.raised_at == SourceLine{1, 11});
  CHECK(failure.trace.device == "/device:CPU:1");
  CHECK(failure.trace.captured_variables == 11);
  CHECK(failure.trace.captured_tensors == 12);
  const FunctionNote& note = *log.notes.at(0);
  const auto& use = std::get<ArgumentUse>(note.fact);
  CHECK(std::tuple(note.function, use.path, use.expression) == std::tuple("g", "x", "x.shape[-1]"));
  CHECK(std::tuple(use.replacement, use.first_axis, use.end_axis) == std::tuple("tf.shape(x)[-1]", -1, 0));
  CHECK(use.kind == ArgumentUse::Kind::kStaticShape);
  CHECK(note.at == SourceLine{0, 12});
  CHECK(note.defined_at == SourceLine{1, 2});
}

}  // namespace
}  // namespace tracescope::testing
