"""Chooses what to explain, from the selection and the cursor."""

from collections.abc import Sequence
from dataclasses import replace

from ..base import Ints, Message
from ..base.number_style import as_number
from ..explain.backward import explain_agreement, explain_backward, explain_smoothed
from ..explain.chain import explain_observation_ahead, explain_state_ahead, explain_stationary
from ..explain.explainer import Explainer, explain
from ..explain.explanation import Explanation, Line
from ..explain.forward import explain_coefficient, explain_forward, explain_impossible, explain_likelihood
from ..explain.nodes import WHOLE, Node, NodeKind
from ..explain.view_options import Selection, ViewOptions
from ..explain.viterbi import explain_back_pointer, explain_best_score, explain_path, explain_viterbi
from ..runtime.inference import states_ahead
from ..runtime.scaling import scaled_column
from ..runtime.trellis import Quantity
from ..stepping.run import Run
from ..stepping.timelines import BETA, NORMALISE, OBSERVE
from .prediction import ticks_read, under_action
from .reached import (
    NOT_YET,
    has_coefficients,
    last_done,
    last_observed,
    last_scored_tick,
    phase_done,
    quantity_held,
    reached_ticks,
)


def explain_selection(run: Run, options: ViewOptions, kinds: Sequence[NodeKind]) -> Explanation:
    """`kinds` are the trellises on show; the first is explained unless another is selected."""
    cursor, selection, trellis = options.cursor, options.selection, run.trellis
    kind = next((kind for kind in kinds if kind is selection.kind), kinds[0])
    pinned = selection.tick if selection.kind is kind else None
    if pinned is None or pinned not in reached_ticks(run, options, kind):
        pinned, reached = None, last_observed(run, options)
        if not cursor.tick:
            return _before_the_start(run)
        ended = cursor.back or (cursor.tick == run.length and cursor.phase is None)
        if reached < cursor.tick or (ended and trellis.impossible_at):
            return explain(run, options, reached + 1, explain_impossible, reached + 1)
    tick = pinned or cursor.tick
    if selection.index == WHOLE and selection.kind is kind and (whole := _explain_whole(run, options, kind)):
        return whole
    if selection.kind is kind and selection.index == run.model.size and has_coefficients(options, kind):
        return explain(run, options, tick, explain_coefficient, Node(kind, tick, run.model.size))
    if kind is NodeKind.VITERBI and cursor.back and pinned is None:
        return explain(run, options, run.length, explain_back_pointer, tick)
    if kind.is_backward and tick == cursor.tick and cursor.phase == BETA:
        kind = NodeKind.BACKWARD
    elif kind.is_backward and pinned is None and cursor.phase is not None:
        kind = NodeKind.SMOOTHED
    state = _chosen_state(run, options, kind, tick, pinned is not None)
    return _explain_node(run, options, Node(kind, tick, state))


def pass_on_show(options: ViewOptions) -> NodeKind:
    """Which trellis is shown above the smoothed one: the cursor's pass, or a selected forward node's."""
    is_asked_about = options.selection.kind is NodeKind.FORWARD and options.selection.tick is not None
    return NodeKind.BACKWARD if options.cursor.back and not is_asked_about else NodeKind.FORWARD


def explain_smoothing(run: Run, options: ViewOptions) -> Explanation:
    if pass_on_show(options) is NodeKind.BACKWARD:
        return explain_selection(run, options, (NodeKind.SMOOTHED, NodeKind.BACKWARD))
    return replace(explain_selection(run, options, (NodeKind.FORWARD,)), step=0)


def explain_smoothing_curve(run: Run, options: ViewOptions, state: int) -> Explanation:
    """Explains one state at the cursor: filtered in the forward pass, and smoothed in the backward one."""
    cursor = options.cursor if options.cursor.back else replace(options.cursor, phase=NORMALISE)
    return explain_smoothing(run, replace(options, cursor=cursor, selection=Selection(index=state)))


def explain_chosen_path(run: Run, options: ViewOptions, path: Ints) -> Explanation:
    if len(path):
        return explain(run, options, len(path), explain_path, path)
    advice = Message("Click a state at t = 1, then one at t = 2, and so on, or choose a path from a list.")
    return Explanation(Message("How likely is your own path?"), (Line(advice),))


def explain_true_path(run: Run, options: ViewOptions) -> Explanation:
    path = run.sequence.true_path(run.model.states)
    if path is not None and len(path) and path.min() >= 0:
        return explain_chosen_path(run, options, path)
    advice = Message("Give the state at every tick of the sequence, on the left.")
    return Explanation(Message("How likely is your own path?"), (Line(advice),))


def explain_prediction(run: Run, options: ViewOptions, steps: int, action: str | None = None) -> Explanation:
    selection, now = options.selection, last_observed(run, options)
    run = under_action(run, now, steps, action)
    ahead = states_ahead(run.trellis, now, steps)
    if run.model.actions and now == run.length:
        advice = Message("Choose an action above, or step back to a tick after which the actions are known.")
        return Explanation(Message("What comes next depends on the action"), (Line(advice),))
    if not len(ahead):
        return Explanation(Message("Nothing comes next"), (Line(Message("No path goes on from here.")),))
    kind, tick, index = NodeKind.STATE_AHEAD, now + 1, None
    if selection.kind is NodeKind.STATE_AHEAD or selection.kind is NodeKind.OBSERVATION_AHEAD:
        if selection.tick and now < selection.tick <= now + len(ahead):
            tick = selection.tick
        if selection.index is not None and 0 <= selection.index < selection.kind.rows(run.document):
            kind, index = selection.kind, selection.index
    node = Node(kind, tick, int(ahead[tick - now - 1].argmax()) if index is None else index)
    build = explain_state_ahead if kind is NodeKind.STATE_AHEAD else explain_observation_ahead
    return explain(run, options, ticks_read(run, now, tick - now), build, node, now)


def explain_settling(run: Run, options: ViewOptions) -> Explanation:
    return explain_stationary(Explainer(run, options))


def _before_the_start(run: Run) -> Explanation:
    title = Message("Before the first observation, all that is known is π")
    advice = Message(
        "Press → to take the first step, or Space to play. Click any number to see its arithmetic."
    )
    if not run.length:
        title = Message("There is nothing to step through yet")
        advice = Message("Type some observations on the left, or press Sample.")
        if run.document.grid:
            advice = Message("Drive the robot with the buttons on the Map tab, or press Sample.")
    return Explanation(title, (Line(advice),), step=0)


def _chosen_state(run: Run, options: ViewOptions, kind: NodeKind, tick: int, pinned: bool) -> int:
    """The selected state or the cursor's cell; failing both, the likeliest state."""
    index, cell = options.selection.index, options.cursor.cell
    is_state = index is not None and 0 <= index < run.model.size
    if is_state and (cell is None or (pinned and phase_done(options, kind, tick, index or 0) != NOT_YET)):
        return index or 0
    if cell is not None:
        return min(cell, run.model.size - 1)
    if kind is NodeKind.VITERBI:
        return int(run.trellis.best_path(tick).states[-1])
    quantity = Quantity.SMOOTHED if kind.is_backward else Quantity.FILTERED
    return int(run.trellis.column(quantity, tick).argmax())


def _explain_node(run: Run, options: ViewOptions, node: Node) -> Explanation:
    phase = max(0, phase_done(options, node.kind, node.tick, node.index))
    if not options.wants_working and (quantity := quantity_held(options, node.kind, node.tick, phase)):
        column = scaled_column(run.trellis, quantity, node.tick, options.notation.scaling(node.kind))
        return Explanation(Message("What if"), (), node, as_number(column[node.index]))
    if node.kind.is_backward:
        build = explain_backward if node.kind is NodeKind.BACKWARD else explain_smoothed
        return explain(run, options, run.length, build, node)
    if node.kind is NodeKind.CHAIN:
        return explain(run, options, node.tick, explain_state_ahead, node, node.tick - 1)
    build_phase = explain_forward if node.kind is NodeKind.FORWARD else explain_viterbi
    return explain(run, options, node.tick, build_phase, node, phase)


def _explain_whole(run: Run, options: ViewOptions, kind: NodeKind) -> Explanation | None:
    """Explains a trellis's total, if it has one yet."""
    if kind is NodeKind.BACKWARD:
        return explain(run, options, run.length, explain_agreement, options.cursor.tick)
    if kind is NodeKind.FORWARD and (tick := run.trellis.possible_until(last_done(run, options, OBSERVE))):
        return explain(run, options, tick, explain_likelihood, tick)
    if kind is NodeKind.VITERBI and (tick := last_scored_tick(run, options)):
        return explain(run, options, tick, explain_best_score, tick)
    return None
