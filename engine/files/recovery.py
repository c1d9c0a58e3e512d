"""Keeps each window's unsaved work on disk, half-typed tables included, so that a crash loses nothing."""

import json
import uuid
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, fields
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ..base import Message, Refusal, limits
from ..model import Emission, ModelParts, Sequence, Table
from ..model.answers import Answer
from ..model.document import DocumentParts, Grid
from ..model.emissions import EMISSIONS, Sensors, Unobserved
from ..model.particle_settings import ParticleSettings
from ..model.scenes import Scene
from . import bounds, disk
from .model_file.json_text import VALUES_AT_A_TIME

_SUFFIX = ".draft"
_KINDS: tuple[type[Emission], ...] = (*EMISSIONS, Unobserved)
_FAMILIES = {family.__name__: family for family in _KINDS}


class Recovered(NamedTuple):
    """`path` is the file that the work belongs to, if any, and `stamp` is that file's when it was opened."""

    draft: DocumentParts[ModelParts]
    path: Path | None
    stamp: str | None
    time: float


class RecoveryFile:
    """One window's file in `folder`. Its name tells which process owns it."""

    def __init__(self, folder: Path, *, is_owned: bool = True) -> None:
        """Unless `is_owned`, the work belongs to no process, and so can be recovered at once."""
        self._file = folder / f"{_owner() if is_owned else 0}-{uuid.uuid4().hex}{_SUFFIX}"
        self._latest: dict[str, tuple[object, list[bytes]]] = {}

    def keep(
        self, draft: DocumentParts[ModelParts], path: Path | None = None, stamp: str | None = None
    ) -> None:
        parts = _written(draft) | {
            "model": self._part("model", draft.model, _model_json),
            "sequences": self._part("sequences", draft.sequences, lambda each: list(map(_plain, each))),
        }
        content = {"draft": parts, "path": path and str(path), "stamp": stamp}
        pieces = list(_json(content))
        # A larger copy could not be read, and would replace one that can.
        limits.FILE_BYTES.check(sum(map(len, pieces)))
        with suppress(OSError):  # The write then fails, and says why.
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        disk.write_atomically(self._file, lambda: pieces)

    def _part(self, key: str, part: Any, plain: Callable[[Any], Any]) -> Iterator[bytes]:
        """A part as JSON, which is kept, since an edit seldom changes both the model and the sequences."""
        if key not in self._latest or self._latest[key][0] is not part:
            self._latest[key] = part, list(_json(plain(part)))
        return iter(self._latest[key][1])

    def discard(self) -> None:
        """Delete the file, once the work has been saved or given up."""
        discard(self._file)

    def adopt(self, abandoned: Path) -> None:
        """Takes the file over, in place of this window's own, so that no other window recovers it too."""
        try:
            abandoned.replace(self._file)
        except OSError:
            raise Refusal(Message("another window has recovered this work")) from None


def read_work(file: Path) -> Recovered:
    with bounds.damage_refused():
        content = json.loads(disk.read_bytes(file))
        path = content["path"] and Path(content["path"])
        return Recovered(_read(content["draft"]), path, content["stamp"], file.stat().st_mtime)


def discard(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def abandoned_files(folder: Path) -> list[Path]:
    """The work of processes that are no longer running, latest first."""
    times = {}
    for file in folder.glob(f"*{_SUFFIX}") if disk.exists(folder) else ():
        number = file.name.partition("-")[0]
        if number.isdecimal() and not file.name.startswith(f"{_owner(int(number))}-"):
            with suppress(OSError):
                times[file] = file.stat().st_mtime
    return sorted(times, key=times.__getitem__, reverse=True)


def _owner(process_id: int | None = None) -> str:
    """Identify a running process by its number and start time, since numbers are used again."""
    import psutil

    try:
        process = psutil.Process(process_id)
        born = process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)  # Whatever the clock does.
        return "" if process.status() == psutil.STATUS_ZOMBIE else f"{process.pid}-{round(born * 100)}"
    except psutil.Error:
        return ""


def _json(value: Any) -> Iterator[bytes]:
    """The value as JSON, in small pieces. Bytes, or an iterator of them, are JSON already."""
    if isinstance(value, bytes):
        yield value
    elif isinstance(value, Iterator):
        yield from value
    elif isinstance(value, dict):
        pairs = (chain([b'"%s":' % key.encode()], _json(each)) for key, each in value.items())
        yield from _bracketed(b"{", pairs, b"}")
    elif isinstance(value, list):
        yield from _bracketed(b"[", map(_json, value), b"]")
    elif isinstance(value, tuple):
        runs = (value[at : at + VALUES_AT_A_TIME] for at in range(0, len(value), VALUES_AT_A_TIME))
        yield from _bracketed(b"[", ([_listed(run)[1:-1]] for run in runs), b"]")
    else:
        yield json.dumps(value).encode()


def _bracketed(opening: bytes, items: Iterable[Iterable[bytes]], closing: bytes) -> Iterator[bytes]:
    yield opening
    for number, pieces in enumerate(items):
        yield b"," if number else b""
        yield from pieces
    yield closing


def _listed(values: tuple[Any, ...]) -> bytes:
    """msgspec is ten times as fast, but refuses half of a Unicode character, and writes NaN as null."""
    with suppress(UnicodeError, TypeError):
        return msgspec.json.encode(values)
    return json.dumps(values).encode()


def _plain(parts: Any) -> dict[str, Any]:
    given = {part.name: getattr(parts, part.name) for part in fields(parts) if part.init}
    return {name: _table_json(value) if isinstance(value, Table) else value for name, value in given.items()}


def _model_json(model: ModelParts) -> dict[str, Any]:
    # Users' names go in lists, since a JSON object with a key of ours stands for a table.
    named: dict[str, Any] = {"parameters": list(map(list, model.parameters.items()))}
    if model.actions:
        tables = map(_table_json, model.transitions.values())
        named["transition"] = [[action, table] for action, table in zip(model.actions, tables, strict=True)]
    return _plain(model) | named | {"emission": _emission_json(model.emission)}


def _written(draft: DocumentParts[ModelParts]) -> dict[str, Any]:
    """The parts of a draft other than its model and sequences, ready for JSON."""
    return {
        "family": type(draft.model.emission).__name__,
        "particles": asdict(draft.particles),
        "title": draft.title,
        "notes": draft.notes,
        "grid": msgspec.json.encode(draft.grid and _plain(draft.grid)),
        "answers": msgspec.json.encode(draft.answers),
        "scenes": msgspec.json.encode(draft.scenes),
    }


def _emission_json(emission: Emission) -> dict[str, Any]:
    if isinstance(emission, Sensors):
        return _plain(emission) | {"parts": [[type(part).__name__, _plain(part)] for part in emission.parts]}
    return _plain(emission)


def _emission(family: str, content: dict[str, Any]) -> Emission:
    if "parts" in content:
        content["parts"] = tuple(_emission(*part) for part in content["parts"])
    return _FAMILIES[family](**_arguments(content))


def _table_json(table: Table) -> dict[str, Any]:
    content = {"shape": table.shape, "spelt": tuple((*cell, text) for cell, text in table.spelt.items())}
    if table.is_sparse:
        return content | {"entries": [tuple(part.tolist()) for part in table.entries]}
    return content | {"cells": b'"%s"' % b64encode(table.dense().astype("<f8").tobytes())}


def _read(content: dict[str, Any]) -> DocumentParts[ModelParts]:
    model = content["model"]
    named: dict[str, Any] = {"parameters": dict(model.pop("parameters", ()))}
    named["emission"] = _emission(content["family"], model.pop("emission"))
    if isinstance(model["transition"], list):
        named["transition"] = {action: _table(table) for action, table in model.pop("transition")}
    return DocumentParts(
        ModelParts(**_arguments(model) | named),
        tuple(Sequence(**_arguments(sequence)) for sequence in content["sequences"]),
        ParticleSettings(**_arguments(content["particles"])),
        content["title"],
        content["notes"],
        msgspec.convert(content["grid"], Grid | None),
        answers=msgspec.convert(content.get("answers", ()), tuple[Answer, ...]),
        scenes=msgspec.convert(content.get("scenes", ()), tuple[Scene, ...]),
    )


def _arguments(content: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _table(value) if isinstance(value, dict) else _frozen(value) for name, value in content.items()
    }


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _table(content: dict[str, Any]) -> Table:
    spelt = {(row, column): text for row, column, text in content["spelt"]}
    if "entries" in content:
        from scipy.sparse import coo_array

        rows, columns, values = content["entries"]
        listed = coo_array(
            (np.array(values, float), (rows, columns)), tuple(content["shape"])
        )  # null is NaN.
        return Table(Table.of(listed).values, spelt)
    return Table(np.frombuffer(b64decode(content["cells"]), "<f8").reshape(content["shape"]).copy(), spelt)
