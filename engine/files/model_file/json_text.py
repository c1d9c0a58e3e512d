"""JSON as people write and read it: errors with a line number, and one table row a line."""

import json
import re
from collections import Counter
from contextlib import suppress
from decimal import Decimal
from typing import Any

import msgspec

from ...base import Message, Refusal
from .. import bounds
from .errors import syntax_refusal

# One call of the encoder holds the interpreter, and so the window, until it returns.
VALUES_AT_A_TIME = 4_096
_ENCODER = msgspec.json.Encoder()
_TINY = re.compile(rb"-\d{3}(?<=[eE]-\d{3})")


def parse(data: bytes | str) -> Any:
    raw = data if isinstance(data, bytes) else data.encode(errors="replace")
    bounds.check_values(bounds.json_values(raw))
    # Looking at every number would take as long again, and few files have any that could underflow.
    may_underflow = b"0" * 100 in raw or _TINY.search(raw)
    if not may_underflow and (content := _quickly(raw)) is not None:
        return content
    try:  # This parser is slower, but says what is wrong and where.
        content = json.loads(
            data,
            object_pairs_hook=_without_repeats,
            parse_float=_without_underflow if may_underflow else None,
        )
        if b"\\ud" in raw or b"\\uD" in raw:  # Half of an escaped pair could be read but never saved.
            json.dumps(content, ensure_ascii=False).encode()
        return content
    except UnicodeEncodeError:
        raise Refusal(Message("a name or a note holds half of a Unicode character")) from None
    except json.JSONDecodeError as error:
        raise syntax_refusal(error) from None
    except Refusal:
        raise
    except (RecursionError, ValueError):
        raise Refusal(Message("the JSON is nested too deeply, or holds a number too long to read")) from None


def lay_out(value: Any, indent: str = "") -> str:
    """Write JSON with a line for each key and each row of a table. A flat list stays on one line."""
    inner = indent + "  "
    if isinstance(value, dict) and any(isinstance(part, list | dict) for part in value.values()):
        lines = [f"{inner}{_one_line(key)}: {lay_out(part, inner)}" for key, part in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], list | tuple | dict):
        at_once = 1 + VALUES_AT_A_TIME // (1 + len(value[0]))
        lines = [_rows(value[at : at + at_once], inner) for at in range(0, len(value), at_once)]
        return f"[\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}]"
    return _one_line(value)


def _rows(rows: list[Any], indent: str) -> str:
    if not isinstance(rows[0], dict):
        text = _ENCODER.encode_lines(rows).decode()[:-1]
        if '"' not in text and "[[" not in text:  # Rows of plain numbers need not be taken one by one.
            return text.replace(",", ", ").replace("\n", f",\n{indent}")
    return f",\n{indent}".join(lay_out(row, indent) for row in rows)


def _one_line(value: Any) -> str:
    if isinstance(value, list) and len(value) > VALUES_AT_A_TIME:
        runs = (value[at : at + VALUES_AT_A_TIME] for at in range(0, len(value), VALUES_AT_A_TIME))
        return "[" + ", ".join(_one_line(run)[1:-1] for run in runs) + "]"
    return msgspec.json.format(_ENCODER.encode(value), indent=0).decode()


def _quickly(data: bytes) -> Any:
    """Parse with msgspec. Give None if that fails, or if a key is repeated, which msgspec would let pass."""
    with suppress(msgspec.DecodeError, RecursionError, ValueError):
        content = msgspec.json.decode(data)
        if b"\\u003" not in data and msgspec.json.encode(content).count(b":") == data.count(b":"):
            return content
    return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Refusal(Message('the key "{key}" appears twice', key=key))
    return mapping


def _without_underflow(text: str) -> float | str:
    """Read a float, but keep 1e-400 as text, so that it is refused and does not become 0."""
    value = float(text)
    return value if value or not Decimal(text.lower().partition("e")[0]) else text
