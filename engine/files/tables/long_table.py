"""Tables with a row for each pair of names, such as CS188's "next, current, probability"."""

import re
from collections import defaultdict

from ...base import Message, limits
from ..block import Block, Names, are_among, is_word, sums_to_one

_CONDITIONAL = re.compile(r"p\w*\s*[(\[](.+)[|∣](.+)[)\]]", re.IGNORECASE)
_GIVEN = re.compile(r"from|current|previous|source|given|today|state$|.*t[-−]1|当前|从|状态$")
_OUTCOME = re.compile(r"to$|tostate|next|target|tomorrow|obs|symbol|evidence|.*[ti]\+1|下一|到|观测")
_PROBABILITY = re.compile(r"p$|prob|p\(|概率")
_GUESSED = Message('The rows were read as "next, current, probability". If not, head them "from, to, prob".')


def read_long_table(
    rows: list[list[str]], row_names: Names, column_names: Names, notes: list[Message] | None = None
) -> Block | None:
    """The matrix, with a row for each given name, or None if `rows` are no such table.

    If nothing tells which of the two names is the given one, that is added to the `notes`.
    """
    if len(rows) < 2 or any(len(row) != 3 for row in rows):
        return None
    heading, body = (rows[0], rows[1:]) if is_word(rows[0][2]) else (None, rows)
    is_announced = is_long_heading(heading)
    are_named = all(is_word(row[0]) for row in body) and all(is_word(row[1]) for row in body)
    repeats = any(len({row[side] for row in body}) < len(body) for side in (0, 1))
    if not (are_named or (is_announced and repeats)) or len({(a, b) for a, b, _ in body}) < len(body):
        return None
    given = _given_by_heading(heading) if heading else None
    if given is None:
        first, second = (_fitness(body, side, row_names, column_names) for side in (0, 1))
        given = int(second >= first)
        if first == second and notes is not None and set(map(tuple, body)) != {(b, a, p) for a, b, p in body}:
            notes.append(_GUESSED)
    sources = list(dict.fromkeys(row[given] for row in body))
    targets = list(dict.fromkeys(row[1 - given] for row in body))
    if set(targets) <= set(sources):
        targets = sources
    limits.check_memory(100 * len(sources) * len(targets))
    listed = {(row[given], row[1 - given]): row[2] for row in body}
    return Block([[listed.get((a, b), "0") for b in targets] for a in sources], sources, targets)


def is_long_heading(row: list[str] | None) -> bool:
    return row is not None and len(row) == 3 and bool(_PROBABILITY.match(_plain(row[2])))


def _given_by_heading(heading: list[str]) -> int | None:
    names = [_plain(cell) for cell in heading[:2]]
    conditional = _CONDITIONAL.fullmatch(heading[2].strip("$"))
    if conditional and names[0] != names[1] and _plain(conditional[2]) in names:
        return names.index(_plain(conditional[2]))
    scores = [bool(_GIVEN.match(name)) - bool(_OUTCOME.match(name)) for name in names]
    return None if scores[0] == scores[1] else scores.index(max(scores))


def _fitness(body: list[list[str]], given: int, row_names: Names, column_names: Names) -> tuple[bool, bool]:
    groups: dict[str, list[str]] = defaultdict(list)
    for row in body:
        groups[row[given]].append(row[2])
    fits = are_among(groups, row_names) and are_among((row[1 - given] for row in body), column_names)
    return fits, all(map(sums_to_one, groups.values()))


def _plain(cell: str) -> str:
    return re.sub(r"[\s_{}$\\]", "", cell).casefold()
