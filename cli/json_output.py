"""Strict JSON on standard output, written a piece at a time so that its size does not matter."""

import json
import re
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from ..engine.base import Array, progress

_CELLS_AT_ONCE = 2**12
_CHARACTERS_AT_ONCE = 2**16
_WHOLE = {list, tuple, str, float, int, bool, type(None)}  # What is written in one piece.
_encode = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode
_NOT_ASCII = re.compile(r"[^\0-~]+")


@dataclass(frozen=True)
class InPieces:
    """A long list that is already JSON. Each of its `runs` is some of its entries, in ASCII."""

    runs: Iterator[str]


def add_json_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")


def print_json(content: Any) -> None:
    """Print JSON, in which arrays and iterators are lists, and a missing or infinite number is null.

    It is in ASCII, with escapes, so that a program reads the same names whatever encoding it expects.
    """
    waiting: list[str] = []
    size = 0
    for piece in _pieces(content):
        waiting.append(piece)
        if (size := size + len(piece)) > _CHARACTERS_AT_ONCE:
            sys.stdout.write("".join(waiting))
            waiting, size = [], 0
    print("".join(waiting))


def _pieces(value: Any) -> Iterator[str]:
    if isinstance(value, np.ndarray) and value.size > _CELLS_AT_ONCE:
        value = InPieces(_runs_of_rows(value))
    if isinstance(value, InPieces):
        yield "["
        for number, run in enumerate(value.runs):
            yield from ("," * bool(number), run)
        yield "]"
    elif isinstance(value, Iterator):
        yield "["
        for number, entry in enumerate(value):
            yield "," * bool(number)
            yield from _pieces(entry)
        yield "]"
    elif isinstance(value, dict) and not _WHOLE.issuperset(map(type, value.values())):
        for number, (key, entry) in enumerate(value.items()):
            yield f"{',' if number else '{'}{_text(key)}:"
            yield from _pieces(entry)
        yield "}"
    else:
        yield _text(value)


def _runs_of_rows(table: Array) -> Iterator[str]:
    at_once = 1 + _CELLS_AT_ONCE // table[0].size
    for start in range(0, len(table), at_once):
        progress.report(start, len(table))
        yield _text(table[start : start + at_once])[1:-1]


def _text(value: Any) -> str:
    text = _encode(value).decode()
    return text if text.isascii() else _NOT_ASCII.sub(lambda found: json.dumps(found[0])[1:-1], text)
