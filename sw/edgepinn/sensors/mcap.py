"""The part of the MCAP container (mcap.dev/spec) that recordings use: uncompressed chunks, each with its CRC."""

import re
import struct
import zlib
from collections.abc import Iterator, Mapping
from typing import BinaryIO

MAGIC = b"\x89MCAP0\r\n"
HEADER, FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK, STATISTICS, DATA_END = 1, 2, 3, 4, 5, 6, 11, 15

MESSAGE_FIELDS = [
    ("opcode", "u1"),
    ("length", "<u8"),
    ("channel", "<u2"),
    ("count", "<u4"),
    ("log_time", "<u8"),
    ("publish_time", "<u8"),
]
RECORD = struct.Struct("<BQ")
# Opcode and length, first and last time, size, CRC, no compression, and the size again.
_CHUNK = struct.Struct("<BQQQQIIQ")
# Chunks are under 16 MB, so these zeros find the next one after damage.
_CHUNK_START = re.compile(rb"\x06...\0{5}.{16}(...\0{5}).{4}\0{4}\1", re.DOTALL)
_SEARCH = 2**16


def record(opcode: int, *parts: bytes) -> bytes:
    content = b"".join(parts)
    return RECORD.pack(opcode, len(content)) + content


def prefixed(content: bytes) -> bytes:
    return struct.pack("<I", len(content)) + content


OPENING = MAGIC + record(HEADER, prefixed(b""), prefixed(b"edgepinn"))
_DATA_END = record(DATA_END, bytes(4))


def schema(number: int, name: str, definition: str) -> bytes:
    texts = (prefixed(text.encode()) for text in (name, "ros2msg", definition))
    return record(SCHEMA, struct.pack("<H", number), *texts)


def channel(number: int, topic: str) -> bytes:
    """A channel whose schema has the same number."""
    return record(
        CHANNEL, struct.pack("<HH", number, number), prefixed(topic.encode()), prefixed(b"cdr"), bytes(4)
    )


def message(number: int, time: int, content: bytes) -> bytes:
    return record(MESSAGE, struct.pack("<HIQQ", number, 0, time, time), content)


def chunk(records: bytes, first: int, last: int) -> bytes:
    size = len(records)
    length = _CHUNK.size - RECORD.size + size
    return _CHUNK.pack(CHUNK, length, first, last, size, zlib.crc32(records), 0, size) + records


def ending(
    position: int, declarations: bytes, counts: Mapping[int, int], chunks: int, times: tuple[int, int]
) -> bytes:
    """What closes a file of `position` bytes: a summary of its channels and their counts, and the footer."""
    totals = struct.pack("<QHIIIIQQ", sum(counts.values()), len(counts), len(counts), 0, 0, chunks, *times)
    each = b"".join(struct.pack("<HQ", *count) for count in counts.items())
    footer = record(FOOTER, struct.pack("<QQI", position + len(_DATA_END), 0, 0))
    return _DATA_END + declarations + record(STATISTICS, totals, prefixed(each)) + footer + MAGIC


def chunks(file: BinaryIO, position: int) -> Iterator[tuple[int, int, bytes]]:
    """The start, end and records of each intact chunk from `position` on. Whatever lies between is skipped."""
    while True:
        file.seek(position)
        head = file.read(_CHUNK.size)
        if _CHUNK_START.match(head):
            _, length, _, _, size, crc, _, _ = _CHUNK.unpack(head)
            records = file.read(size)
            if length + RECORD.size == _CHUNK.size + len(records) and zlib.crc32(records) == crc:
                yield position, position + RECORD.size + length, records
                position += RECORD.size + length
                continue
        file.seek(position + 1)
        ahead = file.read(_SEARCH + _CHUNK.size)
        found = _CHUNK_START.search(ahead)
        if not found and len(ahead) < _SEARCH + _CHUNK.size:
            return
        position += 1 + (found.start() if found else _SEARCH)


def ends_at(file: BinaryIO, position: int) -> bool:
    """Whether the data's end is marked at `position`."""
    file.seek(position)
    return file.read(len(_DATA_END)) == _DATA_END
