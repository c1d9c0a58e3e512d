"""How an explained number would change with one cell or parameter, and where the best path would."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..base import Floats, Refusal, progress
from ..base.number_style import Form, LogFloat, Number, log_of
from ..editing.varying import STEPS, Variation
from ..explain.explanation import Explanation
from ..explain.view_options import Selection, ViewOptions
from ..stepping.run import Run
from .reached import last_observed

Explain = Callable[[Run, ViewOptions], Explanation]

# A few changes of path are found to within a pixel. More are left halfway between two points.
_MOST_REFINED, _HALVINGS = 4, 4
_PLAIN_LOGS = (math.log(1e-4), math.log(1e6))


@dataclass(frozen=True, eq=False)
class Curve:
    """`ys` is NaN where there is no such number, and holds logs if there is a `log_base`."""

    xs: Floats
    ys: Floats
    log_base: float | None
    path_changes: list[float]


def height(number: Number | None, log_base: float | None) -> float:
    """Where a number stands on a curve."""
    if number is None or (log_base and not number):
        return math.nan
    return log_of(number) / math.log(log_base) if log_base else float(number)


def what_if(
    variation: Variation,
    sequence: int,
    explain: Explain,
    options: ViewOptions,
    present: Explanation,
    *,
    is_sketch: bool = False,
) -> Curve:
    """Ask `explain` about the number that `present` explains, at each step of the variation's range.

    A sketch takes every tenth step, and leaves the best path out.
    """
    node, style, selection = present.node, options.style, options.selection
    if node:  # Or the question would move to whichever state had become the likeliest.
        selection = Selection(node.kind, node.index, selection.tick if selection.kind is node.kind else None)
    # Logs never need fractions.
    asked = replace(options, selection=selection, style=replace(style, form=Form.LOG), wants_working=False)
    run: Run | None = None  # Each takes over the memory of the last.

    def at(x: float, *, is_a_point: bool) -> tuple[Number | None, bytes | None]:
        """The number, and the best path as far as the cursor has observed."""
        nonlocal run
        if not (document := variation.at(x, rounds=False).document):
            return None, None
        try:
            run = Run(document, sequence, run, STEPS)
            found = explain(run, asked) if is_a_point else None
            tick = run.length if options.cursor.back else min(options.cursor.tick, run.length)
            has_path = tick and not is_sketch and last_observed(run, options) == tick
            path = run.trellis.best_path(tick).states.tobytes() if has_path else None
        except Refusal:
            return None, None
        return found.value if found and found.node == node else None, path

    xs, points = np.linspace(*variation.ends, STEPS + 1)[:: 10 if is_sketch else 1], []
    for done, x in enumerate(xs.tolist()):
        with progress.as_step(done, len(xs)):
            points.append(at(x, is_a_point=True))
    numbers, paths = zip(*points, strict=True)
    steps = [step for step, (one, other) in enumerate(pairwise(paths)) if one and other and one != other]
    changes = []
    for step in steps:
        low, high = xs[step : step + 2].tolist()
        for _ in range(_HALVINGS if len(steps) <= _MOST_REFINED else 0):
            middle = (low + high) / 2
            low, high = (middle, high) if at(middle, is_a_point=False)[1] == paths[step] else (low, middle)
        changes.append((low + high) / 2)
    largest = max((each.log for each in numbers if isinstance(each, LogFloat) and each), default=None)
    is_plain = largest is None or (style.form is not Form.LOG and _PLAIN_LOGS[0] < largest < _PLAIN_LOGS[1])
    base = None if is_plain else style.base
    return Curve(xs, np.array([height(each, base) for each in numbers]), base, changes)
