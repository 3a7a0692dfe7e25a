"""The field numbers and enums of formats/proto/trace.proto, and the ValueBudget of engine/tracing/recording.h.

Written by scripts/generate_trace_schema.py, so that the recorder needs neither protobuf nor anything compiled.
"""


class TraceRecord:
    run = 1
    source = 2
    function = 3
    trace = 4
    call = 5
    output = 6
    error = 7
    rejection = 8
    warning = 9
    conversion = 10
    end = 11


class RunStarted:
    engine = 1
    script = 2
    run_id = 3
    is_worker = 4


class SourceFile:
    path = 1
    text = 2


class SourceLine:
    source = 1
    line = 2


class FunctionDefined:
    name = 1
    defined_at = 2
    explicit_graph = 3
    has_input_signature = 4
    reduce_retracing = 5
    jit_compile = 6
    origin = 7


class Origin:
    OWN = 0
    LIBRARY = 1
    INTERNAL = 2


class ArgumentType:
    kind = 1
    name = 2
    dtype = 3
    shape = 4
    text = 5
    identity = 6
    children = 7


class Kind:
    VALUE = 0
    TENSOR = 1
    VARIABLE = 2
    OBJECT = 3
    SEQUENCE = 4
    MAPPING = 5
    RECORD = 6


class NodeLines:
    function = 1
    source = 2
    line = 3


class LayerCalled:
    scope = 1
    name = 2
    type = 3
    settings = 4
    made_at = 5
    is_model = 6


class NamedText:
    name = 1
    text = 2


class TraceMade:
    function = 1
    parameters = 2
    graph_def = 3
    inputs = 4
    outputs = 5
    lines = 6
    called_at = 7
    seconds = 8
    created_variables = 9
    name = 10
    layers = 11
    variable_paths = 12


class InputValue:
    tensor = 1
    variable = 2


class CallMade:
    trace = 1
    traced = 2
    while_tracing = 3
    called_at = 4
    has_values = 5
    values = 6


class OutputWritten:
    phase = 1
    text = 2
    to_stderr = 3
    written_at = 4
    graph = 5
    ops_before = 6


class Phase:
    EAGER = 0
    TRACE_TIME = 1
    RUN_TIME = 2


class ErrorRaised:
    summary = 1
    traceback = 2
    raised_at = 3


class CallRejected:
    function = 1
    called_at = 2
    reason = 3


class RecorderWarning:
    text = 1


class FunctionConverted:
    defined_at = 1
    code = 2


class ValueBudget:
    bytes_per_call = 16777216
    calls_per_trace = 8
    total_bytes = 67108864
