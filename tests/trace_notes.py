"""Reads the notes on a model out of a trace file, with the schema itself."""

import functools
import pathlib
import struct
import subprocess
import tempfile

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

ROOT = pathlib.Path(__file__).resolve().parent.parent


@functools.cache
def _record_class():
    with tempfile.NamedTemporaryFile() as compiled:
        command = ["protoc", "--include_imports", f"--descriptor_set_out={compiled.name}", "formats/proto/trace.proto"]
        subprocess.run(command, cwd=ROOT, check=True)
        files = descriptor_pb2.FileDescriptorSet.FromString(compiled.read()).file
    pool = descriptor_pool.DescriptorPool()
    for file in files:
        pool.Add(file)
    descriptor = pool.FindMessageTypeByName("tracescope.proto.TraceRecord")
    if hasattr(message_factory, "GetMessageClass"):
        return message_factory.GetMessageClass(descriptor)
    return message_factory.MessageFactory(pool).GetPrototype(descriptor)


def layers_of_last_trace(path):
    """By scope: each layer's name, class, settings, line, and whether it holds layers."""
    content, offset, layers = pathlib.Path(path).read_bytes(), 16, []
    while offset < len(content):
        (length,) = struct.unpack_from("<Q", content, offset)
        record = _record_class().FromString(content[offset + 12 : offset + 12 + length])
        offset += length + 16
        if record.HasField("trace"):
            layers = record.trace.layers
    return {
        layer.scope.decode(): (
            layer.name.decode(),
            layer.type.decode(),
            {setting.name.decode(): setting.text.decode() for setting in layer.settings},
            layer.made_at.line,
            layer.is_model,
        )
        for layer in layers
    }
