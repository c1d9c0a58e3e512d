"""Lists of whole paths with their probabilities: the best few, or every one."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..base import Ints, Message, Refusal
from ..base.number_style import Form, Number, NumberStyle, as_number
from ..explain.view_options import ViewOptions
from ..runtime.paths import all_paths, path_probabilities, posteriors, rank_paths
from ..stepping.run import Run
from .reached import last_scored_tick


@dataclass(frozen=True, eq=False)
class PathList:
    """`posteriors` are P(path | O). `footer` sums the list up, or says why it is empty."""

    states: tuple[str, ...]
    paths: list[Ints]
    probabilities: list[Number]
    posteriors: list[float]
    style: NumberStyle
    footer: Message
    is_density: bool = False


def path_list(run: Run, options: ViewOptions, count: int | None = None) -> PathList:
    """The best `count` paths, or else every one."""
    tick, style, model = last_scored_tick(run, options), options.style, run.model

    def build() -> PathList:
        if count is None:
            paths, numbers, footer = _every(run, tick, style)
            weights = posteriors(run.trellis, paths).tolist()
        else:
            paths, numbers = _best(run, tick, style, count)
            weights = posteriors(run.trellis, paths).tolist()
            template = "These {count} of the paths to t = {tick:,} hold {share:.3g}% of the likelihood."
            footer = Message(template, count=len(paths), tick=tick, share=100 * sum(weights))
        return PathList(model.states, list(paths), numbers, weights, style, footer, model.emission.is_density)

    try:
        if not tick:
            raise Refusal(Message("Step on to see the paths."))
        if tick == run.length and run.trellis.impossible_at:
            raise Refusal(Message("No path can end here."))
        return run.latest("paths", (count, tick, style), build)
    except Refusal as refusal:
        return PathList(model.states, [], [], [], style, refusal.message)


def _best(run: Run, tick: int, style: NumberStyle, count: int) -> tuple[Ints, list[Number]]:
    paths = np.array([ranked.path for ranked in rank_paths(run.trellis, tick, count)])
    score = partial(path_probabilities, paths=paths, stops=run.trellis.stops_at(tick))
    return paths, run.exactly_if_needed(score, style, tick)


def _every(run: Run, tick: int, style: NumberStyle) -> tuple[Ints, list[Number], Message]:
    trellis, exact = run.trellis, run.exact_until(tick) if style.form is Form.FRACTION else None
    if exact and (tick < exact.length or tick == run.length or not run.model.end):
        trellis = exact
    paths, scores = all_paths(trellis, tick)
    summed = replace(style, digits=style.digits + 2).labelled(as_number(trellis.ring.sum(scores)))
    template = "All {count:,} paths sum to {sum}, the forward filter's likelihood. The first is Viterbi's."
    return paths, list(map(as_number, scores)), Message(template, count=len(paths), sum=summed)
