"""Protobuf's encoding and the trace file's framing. Generated classes would tie us to one version of protobuf."""

from __future__ import annotations

import functools
import struct
from collections.abc import Iterable

_LANE_BYTES = 256
_WORTH_LANES = 1 << 15


def _varint(value: int) -> bytes:
    value &= (1 << 64) - 1
    encoded = bytearray()
    while value > 127:
        encoded.append(value & 127 | 128)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def integer(number: int, value: int) -> bytes:
    return _varint(number << 3) + _varint(value) if value else b""


def double(number: int, value: float) -> bytes:
    return _varint(number << 3 | 1) + struct.pack("<d", value)


def message(number: int, *parts: bytes) -> bytes:
    return b"".join((_varint(number << 3 | 2), _varint(sum(map(len, parts))), *parts))


def text(number: int, value: str) -> bytes:
    return message(number, value.encode("utf-8", "backslashreplace"))


def packed(number: int, values: Iterable[int]) -> bytes:
    return message(number, *map(_varint, values))


def fields(encoded: bytes) -> dict[int, int | bytes]:
    """The last value of each field of a message that has only integers and messages, as far as it can be read."""
    found: dict[int, int | bytes] = {}
    offset = 0
    while offset < len(encoded):
        key, offset = _read_varint(encoded, offset)
        value, offset = _read_varint(encoded, offset)
        found[key >> 3] = encoded[offset : offset + value] if key & 7 == 2 else value
        offset += value if key & 7 == 2 else 0
    return found


def _read_varint(encoded: bytes, offset: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(encoded[offset : offset + 10]):
        value |= (byte & 127) << 7 * count
        if byte < 128:
            return value, offset + count + 1
    return 0, len(encoded)


def _table_entry(byte: int) -> int:
    for _ in range(8):
        byte = byte >> 1 ^ (0x82F63B78 if byte & 1 else 0)
    return byte


_TABLE = [_table_entry(byte) for byte in range(256)]


def _advance_lanes(states: list[int], content: bytes) -> list[int]:
    """Feeds each state its own stretch of the content, all at once."""
    import numpy as np

    table, current = np.array(_TABLE, np.uint32), np.array(states, np.uint32)
    for column in np.frombuffer(content, np.uint8, len(states) * _LANE_BYTES).reshape(-1, _LANE_BYTES).T.copy():
        current = table[current.astype(np.uint8) ^ column] ^ current >> np.uint32(8)
    return list(current.tolist())


@functools.cache
def _skip_table() -> list[int]:
    """What a lane of zeros makes of each value of each of a state's four bytes."""
    return _advance_lanes([byte << shift for shift in (0, 8, 16, 24) for byte in range(256)], bytes(1024 * _LANE_BYTES))


def crc32c(content: bytes) -> int:
    state, done = 0xFFFFFFFF, 0
    if len(content) >= _WORTH_LANES:
        # A loop over bytes is too slow for graphs and tensors. A CRC is linear, so lanes can be summed afterwards.
        skip, count = _skip_table(), len(content) // _LANE_BYTES
        for lane in _advance_lanes([0] * count, content):
            low = skip[state & 255] ^ skip[256 + (state >> 8 & 255)]
            state = lane ^ low ^ skip[512 + (state >> 16 & 255)] ^ skip[768 + (state >> 24)]
        done = count * _LANE_BYTES
    for byte in content[done:]:
        state = _TABLE[(state ^ byte) & 255] ^ state >> 8
    return state ^ 0xFFFFFFFF


def _checksum(content: bytes) -> bytes:
    crc = crc32c(content)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def framed(payload: bytes) -> bytes:
    length = struct.pack("<Q", len(payload))
    return b"".join((length, _checksum(length), payload, _checksum(payload)))
