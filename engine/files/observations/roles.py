"""Which column holds the observations, the labels, the true states and the sequences."""

import re
from collections.abc import Callable, Collection
from itertools import groupby, pairwise
from typing import NamedTuple

from ...base import Message, Refusal
from ...base.typed_number import is_amount
from ..observation_text import Vocabulary, is_gap, is_missing
from ..reading import Column, Reading
from .dates import is_date
from .headings import names_a_time, role_of
from .layout import Columns, counts_rows
from .target import Target, share_of

_SAMPLE = 500
_STAMP = re.compile(r"\d{9,18}")  # Unix time, or 2024013112.
_DATE = re.compile(r"\d[-/.年:]\d+[-/.月:]\d|\d{4}[-/]\d|\d:\d\d|\d[ -][^\W\d]{3}|[^\W\d]{3}[ -]\d")


class Roles(NamedTuple):
    """Columns by their index. With `by_rows`, the observations run along each row."""

    observations: list[int]
    label: int | None
    state: int | None
    sequence: int | None
    by_rows: bool = False


def find_roles(
    columns: Columns,
    target: Target,
    reading: Reading,
    acting: Collection[int] = (),
    seeing: Collection[int] = (),
) -> Roles | None:
    """Decide what each column holds. Give None if the cells are running text that happens to line up.

    The columns of the action, `acting`, and of several sensors, `seeing`, are known by their headings.
    """
    wanted, names = reading.corrections, columns.names
    is_absent = is_missing if target.symbols else is_gap
    samples = [[cell.strip() for cell in column[:_SAMPLE] if not is_absent(cell)] for column in columns.cells]
    said = _announced(columns)
    given = {"label": wanted.label_column, "state": wanted.state_column, "sequence": wanted.sequence_column}
    taken = {role: _index(columns, name) for role, name in given.items() if name}
    test = target.fits if target.emission else lambda cell: is_amount(cell) or not _DATE.search(cell)
    fits = [share_of(sample, test) for sample in samples]
    free = [at for at in range(len(names)) if at not in (*taken.values(), *acting)]
    candidates = _candidates([at for at in free if fits[at] >= 0.5], samples, said, target)
    examples = (tuple(cell.strip() for cell in column[:5]) for column in columns.cells)
    reading.columns = tuple(map(Column, names, examples, (at in candidates for at in range(len(names)))))
    is_bare = not columns.heading and len(candidates) == len(names) > target.width
    by_rows = bool(
        wanted.all_cells
        or wanted.split == "lines"
        or (wanted.split and is_bare and not wanted.observation_columns)
    )
    if seeing:
        chosen = list(seeing)
    elif wanted.observation_columns:
        chosen = [_index(columns, name) for name in wanted.observation_columns]
    elif _merely_line_up(columns, candidates, fits, samples, target):
        return None
    elif by_rows and candidates:
        chosen = _along_the_rows(columns, free, candidates, samples, fits, bool(wanted.all_cells))
    else:
        chosen = _choose(columns, candidates or _nearest(free, fits, said, samples), said, target, reading)
    free = [at for at in free if at not in chosen]

    def settle(role: str, find: Callable[[], int | None]) -> int | None:
        at = taken.get(role) if given[role] is not None else find()
        free[:] = [other for other in free if other != at]
        reading.understand(**{f"{role}_column": "" if at is None else names[at]})
        return at

    reading.understand(observation_columns=tuple(names[at] for at in chosen))
    if by_rows:
        sequence = settle("sequence", lambda: next(iter(free), None) if wanted.split == "lines" else None)
        return Roles(chosen, None, None, sequence, by_rows=True)
    state = settle("state", lambda: _state_column(free, samples, said, target.states))
    sequence = settle("sequence", lambda: _sequence_column(columns, free, said, reading))
    label = settle("label", lambda: _label_column(free, samples, said, names))
    return Roles(chosen, label, state, sequence)


def _announced(columns: Columns) -> list[str | None]:
    """The role that each column's heading announces. pandas and R leave the heading of their index empty."""
    first, *others = columns.heading or [""] * len(columns.cells)
    is_an_index = first in ("", "Unnamed: 0") and bool(others) and all(others)
    return ["label" if is_an_index else role_of(first), *map(role_of, others)]


def _along_the_rows(
    columns: Columns,
    free: list[int],
    candidates: list[int],
    samples: list[list[str]],
    fits: list[float],
    are_all: bool,
) -> list[int]:
    """The columns that a row's observations run along. A column with a few bad values is never left out."""
    if not columns.heading:
        has_names = free[0] not in candidates and not (
            fits[free[0]] and (are_all or not _is_index(samples[free[0]]))
        )
        return free[has_names:]
    said = _announced(columns)
    later = (at for at in free if at > max(candidates) and not said[at] and (fits[at] or not samples[at]))
    return [*(at for at in free if min(candidates) <= at <= max(candidates)), *later]


def _index(columns: Columns, name: str) -> int:
    meaning = Vocabulary(columns.names).meaning(name)
    if meaning in columns.names:
        return columns.names.index(str(meaning))
    if name in (places := list(map(str, columns.places))):
        return places.index(name)
    raise columns.lacking(name)


def _is_index(sample: list[str]) -> bool:
    """Whether the cells are row numbers, years, or dates and times that are written as one number."""
    if len(sample) < 3 or not all(map(str.isdecimal, sample)):
        return False
    are_stamps = all(map(_STAMP.fullmatch, sample)) and all(a < b for a, b in pairwise(map(int, sample)))
    return are_stamps or counts_rows(sample) or all(map(is_date, sample))


def _candidates(
    fitting: list[int], samples: list[list[str]], said: list[str | None], target: Target
) -> list[int]:
    """The columns that fit, less those that are plainly something else, as long as enough remain."""
    needed = target.width

    def is_names(at: int) -> bool:
        """Whether the column's words never repeat, or never change."""
        distinct = len(set(samples[at]))
        is_telling = distinct == len(samples[at]) or (distinct == 1 and len(samples[at]) > 2)
        return target.emission is None and is_telling and not is_amount(samples[at][0])

    doubts: list[Callable[[int], bool]] = [
        lambda at: said[at] in ("label", "sequence"),
        lambda at: said[at] == "state",
        lambda at: _is_index(samples[at]) and said[at] is None,
        lambda at: said[at] == "remark",
        is_names,
    ]
    for doubt in doubts:
        if len(rest := [at for at in fitting if not doubt(at)]) >= needed:
            fitting = rest
    # Row numbers alone are not the observations just because a slip or a gap spoils the real column.
    is_only_a_label = len(samples) > 1 and all(doubts[0](at) or doubts[2](at) for at in fitting)
    return [] if is_only_a_label else fitting


def _nearest(
    free: list[int], fits: list[float], said: list[str | None], samples: list[list[str]]
) -> list[int]:
    """The likeliest column when none fits, so that its first bad value gets named."""

    def likelihood(at: int) -> tuple[bool, bool, float, int]:
        return said[at] == "observation", said[at] != "label" and not _is_index(samples[at]), fits[at], at

    return sorted(free, key=likelihood)[-1:]


def _merely_line_up(
    columns: Columns,
    candidates: list[int],
    fits: list[float],
    samples: list[list[str]],
    target: Target,
) -> bool:
    if (
        columns.heading
        or not columns.sheet.loose
        or len(fits) == 1
        or (any(map(_is_index, samples[:1])) and len(samples[0]) > 3)
    ):
        return False
    if target.symbols:
        return sum(share > 0 for share in fits) != 1
    return (
        target.emission is None and len(candidates) == len(fits) and not all(is_amount(s[0]) for s in samples)
    )


def _choose(
    columns: Columns,
    candidates: list[int],
    said: list[str | None],
    target: Target,
    reading: Reading,
) -> list[int]:
    names = columns.names
    features = target.features
    by_name = [name for name in Vocabulary(names).meanings(features) if name in names]
    if features and columns.heading and len(set(by_name)) == len(features):
        return [names.index(str(name)) for name in by_name]
    needed = target.width
    # Beside other columns that fit, O is as likely an opening price.
    announced = [at for at in candidates if said[at] == "observation" and names[at] not in ("o", "O")]
    if len(candidates) == needed or (len(announced) == needed and (target.emission or "state" in said)):
        return candidates if len(candidates) == needed else announced
    if len(candidates) < needed:
        template = "the model needs {needed} columns of observations, and {count} were found"
        raise Refusal(Message(template, needed=needed, count=len(candidates)))
    runs = [candidates[at : at + needed] for at in range(min(len(candidates) - needed + 1, 30))]
    if target.emission is None and all(is_amount(next(filter(None, columns.cells[at]))) for at in candidates):
        runs.insert(0, candidates)
    named_runs = [tuple(names[at] for at in run) for run in runs]
    # On the command line a comma parts names, so a column that has one in its name goes by its number.
    safe = {
        name: str(place) if re.search("[,，]", name) else name
        for name, place in zip(names, columns.places, strict=True)
    }
    options = [
        reading.option(
            Message("{names}", names=", ".join(run)), observation_columns=tuple(map(safe.get, run))
        )
        for run in named_runs
    ]
    if not reading.corrections.split:
        by_rows = reading.option(Message("A sequence for each row"), split="lines")
        options.insert(0 if target.symbols and len(candidates) > 2 else len(options), by_rows)
    if len(candidates) == len(names):
        options.append(reading.option(Message("Every cell, row by row"), all_cells=True))
    listed = ", ".join(names[at] for at in candidates[:30])
    raise reading.ask(Message("the observations could be in the columns {names}", names=listed), options)


def _state_column(
    free: list[int], samples: list[list[str]], said: list[str | None], states: tuple[str, ...]
) -> int | None:
    fits = {at: share_of(samples[at], Vocabulary(states).knows) for at in free}
    announced = [at for at in free if said[at] == "state" and (fits[at] > 0 or not states)]
    matching = [at for at in free if fits[at] == 1 and said[at] is None and not is_amount(samples[at][0])]
    return announced[0] if announced else matching[0] if len(matching) == 1 else None


def _sequence_column(
    columns: Columns, free: list[int], said: list[str | None], reading: Reading
) -> int | None:
    heads = {at: columns.cells[at][:_SAMPLE] for at in free}
    dates = next((head for head in heads.values() if is_date(head[0])), [])
    for at in sorted(free, key=lambda at: said[at] != "sequence"):
        cells = columns.cells[at]
        top = list(filter(None, heads[at]))
        if said[at] == "sequence" and (len(set(top)) < len(top) or len(top) < len(heads[at])):
            return at
        repeats = 2 * len(set(top)) <= len(top) == len(heads[at]) and not _DATE.search(top[0])
        if (
            repeats
            and not reading.corrections.split
            and ((said[at] is None and _comes_in_runs(cells)) or _tells_apart(top, dates))
        ):
            name = columns.names[at]
            raise reading.ask(
                Message('the column "{name}" may part the rows into sequences', name=name),
                [
                    reading.option(Message("A sequence for each value"), sequence_column=name),
                    reading.option(Message("All one sequence"), sequence_column=""),
                ],
            )
    return None


def _comes_in_runs(cells: list[str]) -> bool:
    runs = [(name, len(list(run))) for name, run in groupby(cells)]
    return 1 < len(runs) == len(dict(runs)) and all(length > 1 for _, length in runs)


def _tells_apart(names: list[str], dates: list[str]) -> bool:
    """Whether each date comes once for each name, as with the prices of several shares."""
    if not dates or any(":" in name for name in names):  # Times of day do too.
        return False
    return len(set(dates)) < len(dates) == len(set(zip(names, dates, strict=True)))


def _label_column(
    free: list[int], samples: list[list[str]], said: list[str | None], names: list[str]
) -> int | None:
    """The column that labels and orders the rows. One headed as a time beats other dates, like birthdays."""

    def fitness(at: int) -> tuple[bool, ...]:
        first = "".join(samples[at][:1])
        is_named = said[at] == "label"
        is_likely = bool(first) and (_is_index(samples[at]) or at == 0)
        return names_a_time(names[at]), is_date(first), is_named, bool(_DATE.search(first)), is_likely

    return max((at for at in free if any(fitness(at))), key=fitness, default=None)
