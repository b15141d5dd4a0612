"""Split lines whose quotes are as RFC 4180 has them, in compiled code."""

import numpy as np
import pyarrow as pa

from sparkmine.kernels.jit import inline, kernel
from sparkmine.kernels.sets import Array

_QUOTE, _SPACE = b'" '


def raw_bytes(strings: pa.StringArray) -> np.ndarray:
    offsets, data = _buffers(strings)
    return data[offsets[0] : offsets[-1]]


def _buffers(strings: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset) if len(strings) else [0]
    return np.array(bounds, np.int32), np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8)


def split_lines(lines: pa.StringArray, sep: str) -> tuple[pa.ListArray, np.ndarray]:
    """Each line's cells, and the lines whose quotes are beyond this."""
    offsets, data = _buffers(lines)
    size = offsets[-1] - offsets[0]
    text, cell_ends = np.empty(size, np.uint8), np.zeros(size + len(lines) + 1, np.int32)
    row_ends, is_awkward = np.zeros(len(lines) + 1, np.int32), np.zeros(len(lines), bool)
    _split(offsets, data, ord(sep), text, cell_ends, row_ends, is_awkward)
    cells = pa.StringArray.from_buffers(row_ends[-1], pa.py_buffer(cell_ends), pa.py_buffer(text))
    return pa.ListArray.from_arrays(row_ends, cells), np.flatnonzero(is_awkward)


@kernel
def _split(
    offsets: Array, data: Array, sep: int, text: Array, cell_ends: Array, row_ends: Array, is_awkward: Array
) -> None:
    """A line is awkward if a cell opens with a quote, and does not close with one."""
    end = cells = 0
    for row in range(len(is_awkward)):
        line, at = data[offsets[row] : offsets[row + 1]], 0
        while at <= len(line):
            at = _skip_padding(line, at, sep)
            if at < len(line) and line[at] == _QUOTE:
                while True:
                    copied = _copy_until(line[at + 1 :], _QUOTE, text[end:])
                    at, end = at + 1 + copied, end + copied
                    if at + 1 >= len(line) or line[at + 1] != _QUOTE:
                        break
                    text[end] = _QUOTE  # a doubled one
                    at, end = at + 1, end + 1
                at = at + 1 if sep == _SPACE else _skip_padding(line, at + 1, sep)
                is_awkward[row] |= at > len(line) or (at < len(line) and not _separates(line[at], sep))
            else:
                copied = _copy_until(line[at:], sep, text[end:])
                at, end = at + copied, end + copied
            cells += 1
            cell_ends[cells] = end
            at += 1
            if sep == _SPACE and _skip_padding(line, at, sep) == len(line):
                break
        row_ends[row + 1] = cells


@inline
def _is_blank(byte: int) -> bool:
    return byte == _SPACE or 9 <= byte <= 13


@inline
def _separates(byte: int, sep: int) -> bool:
    return byte == sep or (sep == _SPACE and _is_blank(byte))


@inline
def _copy_until(source: Array, mark: int, out: Array) -> int:
    for k in range(len(source)):
        if _separates(source[k], mark):
            return k
        out[k] = source[k]
    return len(source)


@inline
def _skip_padding(line: Array, at: int, sep: int) -> int:
    while at < len(line) and _is_blank(line[at]) and (sep == _SPACE or line[at] != sep):
        at += 1
    return at
