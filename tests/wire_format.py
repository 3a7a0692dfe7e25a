"""Writes protobuf messages and event logs by hand, so that tests and benchmarks need no TensorFlow."""

import struct


def varint(number):
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes(encoded) + bytes([number])


def field(number, *parts):
    """A varint field for one int, and otherwise the concatenation of strings and messages."""
    if len(parts) == 1 and isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    content = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(content)) + content


def shape(*sizes):
    return b"".join(field(2, field(1, size)) for size in sizes)


FLOAT = field(6, 1)


def node(name, op, *inputs, device="", **attrs):
    """A GraphDef of one node. GraphDefs join by concatenation."""
    parts = [
        field(1, name),
        field(2, op),
        *(field(3, source) for source in inputs),
        field(4, device) if device else b"",
    ]
    return field(1, *parts, *(field(5, field(1, key), field(2, value)) for key, value in attrs.items()))


def constant(name, count):
    tensor = field(1, 1) + field(2, shape(count)) + field(4, struct.pack("<f", 0.5) * count)
    return node(name, "Const", dtype=FLOAT, value=field(8, tensor))


def _checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def record(payload):
    length = struct.pack("<Q", len(payload))
    return length + _checksum(length) + payload + _checksum(payload)


def event(*fields):
    return record(b"\x09" + struct.pack("<d", 1.0) + b"".join(fields))
