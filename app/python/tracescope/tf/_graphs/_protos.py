"""Message classes for our GraphDef schema. Importing protobuf is slow, so it waits until one is needed."""

import functools
from typing import Any

from tracescope import _engine


@functools.cache
def _pool() -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool

    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(_engine.graph_schema()).file:
        pool.Add(file)
    return pool


@functools.cache
def _class_maker() -> Any:
    from google.protobuf import message_factory

    # protobuf 4.22 replaced the factory object with a function.
    return getattr(message_factory, "GetMessageClass", None) or message_factory.MessageFactory(_pool()).GetPrototype


@functools.cache
def message_class(name: str) -> Any:
    return _class_maker()(_pool().FindMessageTypeByName(f"tracescope.proto.{name}"))
