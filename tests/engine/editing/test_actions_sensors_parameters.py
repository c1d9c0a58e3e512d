"""Edits to actions, sensors, parameters and the table of ticks."""

from dataclasses import replace
from functools import partial
from random import Random

import numpy as np
import pytest

import hmmlab
from hmmlab import Document, Model, Refusal, Sequence
from hmmlab.engine.editing import families, naming, parameters, sensors
from hmmlab.engine.editing.draft import Draft
from hmmlab.engine.editing.pasting import paste
from hmmlab.engine.editing.quick_fixes import quick_fixes
from hmmlab.engine.editing.sheet import Sheet
from hmmlab.engine.editing.ticks import TickSheet
from hmmlab.engine.model.emissions import FAMILIES
from hmmlab.engine.model.per_tick import PerTick

CAMERA = {
    "family": "categorical",
    "symbols": ["gap", "bare wood"],
    "probabilities": [["1-e", "e"], [0.3, 0.7]],
}
PLACE = {"family": "gaussian", "features": ["x", "y"], "means": [[2, 1], [0, 0]], "sds": [[1, 1], [1, 1]]}
MOVES = {"wait": [[1, 0], [0, 1]], "push": [[1, 0], ["1-slip", "slip"]]}


@pytest.fixture
def door():
    model = Model.of(
        [0.5, 0.5],
        MOVES,
        {"camera": CAMERA, "place": PLACE},
        states=["open", "shut"],
        initial_time=0,
        parameters={"slip": "1/3", "e": 0.2},
    )
    seen = (("gap", (2.0, 1.0)), (None, (0.5, None)), ("bare wood", None))
    return Draft.of(
        Document(model, [Sequence(seen, states=("open", None, "shut"), actions=("push", "wait", "push"))])
    )


def likelihood(draft):
    return hmmlab.forward(draft.document.model, draft.sequences[0]).log_likelihood


def texts(draft):
    sheet = TickSheet(draft, 0)
    return [[sheet.text(i, j) for j in range(len(sheet.columns))] for i in range(len(sheet.sequence))]


def marked(draft):
    sheet = TickSheet(draft, 0)
    return [at for at in np.ndindex(len(sheet.sequence), len(sheet.columns)) if sheet.why_wrong(*at)]


def fixes(draft):
    return {str(fix.label): fix.apply for fix in quick_fixes(draft, draft.problems[0])}


def pasted(draft, text, row=0, column=0):
    return TickSheet(draft, 0).pasted(text, range(row, row + 1), range(column, column + 1))


@pytest.mark.parametrize("seed", range(25))
def test_adding_moving_and_renaming_anything_leaves_the_likelihood_as_it_was(door, seed):
    random, draft = Random(seed), door

    def order(size):
        return random.sample([*range(size), None], size + 1)

    for step in range(8):
        model, new = draft.model, {0: f"n{step}"}
        part = next(name for name, sensor in model.emission.sensors.items() if sensor.symbols)
        symbols, parameter = model.emission.sensors[part].symbols, random.choice([*model.parameters, None])
        own = partial(sensors.for_sensor, part=part)
        edits = [
            partial(naming.with_state_order, order=order(model.size)),
            partial(naming.with_state_names, names=new),
            partial(naming.with_action_order, order=order(len(model.actions))),
            partial(naming.with_action_names, names=new),
            partial(sensors.with_sensor_order, order=order(len(model.emission.sensors))),
            partial(sensors.with_sensor_names, names=new),
            partial(own, edit=partial(naming.with_symbol_order, order=order(len(symbols)))),
            partial(own, edit=partial(naming.with_symbol_names, names=new)),
            partial(Draft.with_sparse_transitions, sparse=not model.is_sparse),
            parameters.with_new_parameters,
        ]
        if parameter:
            edits.append(partial(parameters.with_parameter_name, old=parameter, new=new[0]))
            edits.append(partial(parameters.without_parameter, name=parameter))
        draft = random.choice(edits)(draft)
        assert not draft.problems
        assert likelihood(draft) == pytest.approx(likelihood(door), abs=1e-12)


def test_the_ticks_of_a_removed_action_are_marked_even_when_one_action_is_left(door):
    pushing = naming.with_action_order(door, [1])
    assert marked(pushing) == [(1, 0)] and texts(pushing)[1][0] == "wait"
    assert not fixes(pushing)["Leave out the actions"]().problems
    assert not naming.with_action_order(pasted(door, "push", 1), [1]).problems


def test_actions_and_sensors_are_turned_on_and_off(door):
    plain = sensors.with_sensor_order(naming.without_actions(door), [0])
    assert list(plain.model.tables) == ["initial", "transition", "emission"]
    assert plain.sequences[0] == Sequence(("gap", None, "bare wood"), states=("open", None, "shut"))
    for time, first in ((0, "action1"), (1, None)):
        before = plain.with_model(initial_time=time)
        again = sensors.with_sensor_order(naming.with_action_order(before, [0, None]), [0, None])
        assert again.sequences[0].actions == (first, "action1", "action1")
        assert likelihood(again) == pytest.approx(likelihood(before))


@pytest.mark.parametrize("family", FAMILIES)
def test_changing_one_sensors_family_loses_no_reading(door, family):
    changed = sensors.for_sensor(door, "emission.camera", partial(families.with_family, family=family))
    assert type(changed.model.emission.parts[0]) is family
    assert texts(changed) == texts(door)


def test_a_sensors_features_are_reordered_with_its_readings(door):
    moved = sensors.for_sensor(door, "emission.place", partial(families.with_feature_order, order=[1, 0]))
    assert [row[2:4] for row in texts(moved)] == [["1", "2"], ["?", "0.5"], ["?", "?"]]
    assert likelihood(moved) == pytest.approx(likelihood(door))


def test_filling_one_actions_table_keeps_the_shared_stop_probabilities(door):
    draft = Sheet(door.with_stopping(True), "transition.wait").with_cells({(0, 0): "1-e", (0, 2): "e"})
    assert Sheet(draft, "transition.push").table.value(0, 2) == 0.2
    draft = Sheet(draft, "transition.push").uniform([0])
    assert draft.model.transition["push"].row(0).tolist() == [0.4, 0.4] and not draft.problems


def test_normalising_keeps_formulas_that_sum_to_1(door):
    draft = Sheet(door, "transition.push").with_cells({(0, 1): 1.0})
    rows = Sheet(draft, "transition.push").normalised([0, 1]).model.transition["push"].written_rows()
    assert rows == [[0.5, 0.5], ["1-slip", "slip"]]


@pytest.mark.parametrize(
    "text",
    [
        "1-q\tq\nq\t1-q",
        "1-q q\nq 1-q",
        "\tshut\topen\nshut\t1-q\tq\nopen\tq\t1-q",
        '[["1-q", "q"], ["q", "1-q"]]',
    ],
)
def test_pasted_formulas_are_not_taken_for_labels(door, text):
    draft = paste(Sheet(door, "transition.wait"), text, [(0, 0)])
    assert draft.model.transition["wait"].written_rows() == [["1-q", "q"], ["q", "1-q"]]
    assert draft.model.states == door.model.states
    assert fixes(draft)["Add the parameter q"]().model.transition["wait"].row(0).tolist() == [0.9, 0.1]


def test_a_wider_paste_adds_symbols_to_that_sensor(door):
    draft = paste(Sheet(door, "emission.camera"), "\ta\tb\tc\nopen\t1\t0\t0\nshut\t0\t0.5\t0.5", [(0, 0)])
    assert draft.model.emission.parts[0].symbols == ("a", "b", "c")
    assert [row[1] for row in texts(draft)] == ["a", "?", "b"]


def test_a_parameter_is_renamed_only_where_it_stands_whole(door):
    draft = Sheet(door, "initial").with_cells({(0, 0): "e+1e-1", (0, 1): "0.9-e"})
    assert parameters.with_parameter_name(draft, "e", "η").model.initial.written_rows() == [
        ["η+1e-1", "0.9-η"]
    ]
    for name in ("slip", "2x", "a b", ""):
        with pytest.raises(Refusal):
            parameters.with_parameter_name(draft, "e", name)


def test_every_wrong_cell_is_marked_and_each_has_a_fix(door):
    draft = TickSheet(door, 0).with_cells(
        0, {0: ["psuh", ""], 1: ["gpa", "?"], 3: ["1", "far"], 4: ["", "ajar"]}
    )
    assert marked(draft) == [(0, 0), (0, 1), (1, 0), (1, 3), (1, 4)]
    for label in ('Use "gap"', "Treat as missing", 'Use "push"', 'Use "wait"', "Treat as unknown"):
        draft = fixes(draft)[label]()
    assert not draft.problems
    assert texts(draft)[:2] == [["push", "gap", "2", "1", ""], ["wait", "?", "0.5", "?", ""]]


def test_a_wrong_number_of_readings_is_shown_whole_and_survives_other_edits(door):
    draft = door.with_sequence(0, Sequence((("gap", None, "extra"), ("gap",)), actions=("push", "push")))
    assert marked(draft) == [(row, column) for row in (0, 1) for column in (1, 2, 3)]
    assert "extra" in texts(draft)[0]
    renamed = sensors.for_sensor(
        draft, "emission.camera", partial(naming.with_symbol_names, names={1: "oak"})
    )
    assert renamed.sequences == draft.sequences
    mended = fixes(fixes(draft)["Drop the extra readings"]())["Treat the rest as missing"]()
    assert mended.sequences[0].observations == (("gap", None), ("gap", None)) and not mended.problems


def test_the_table_survives_a_copy_and_a_paste(door):
    text = TickSheet(door, 0).as_text(range(3), range(5))
    assert pasted(replace(door, sequences=()), text).sequences == door.sequences


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("shut open shut open", 4, ["shut", "open", "shut", "open"]),
        ("SHUT\r\n\r\nopen\r\n", 4, ["shut", "", "open"]),
        ("bare wood\nbare wood\ngap\n", 1, ["bare wood", "bare wood", "gap"]),
        ("1,5\n2,25\n3", 3, ["1.5", "2.25", "3"]),
        ("1,234.5\n2,100.0\n$987", 3, ["1234.5", "2100", "987"]),
        ("1,234.5\n", 3, ["1234.5", "?", "?"]),
        ("1,234\n2,100\n987", 3, ["1,234", "2,100", "987"]),
        ("place x\n1,234.5\n2,100.0\n987", 2, ["1234.5", "2100", "987"]),
        ("Price\n1.234,5\n2.100", 2, ["Price", "1234.5", "2100"]),
        ("1.234\t0,5\n2.100\t0,25\n1\t1", 2, ["1234", "2100", "1"]),
        ("place x,place y\n1,5\n2,25\n3,1", 3, ["5", "25", "1"]),
        ("1,open\n2,shut\n3,open", 3, ["1", "2", "3"]),
        ("t,true state,action\n1,shut,wait\n2,open,wait\n3,open,wait", 4, ["shut", "open", "open"]),
    ],
)
def test_a_column_is_pasted_as_people_write_it(door, text, column, expected):
    assert [row[column] for row in texts(pasted(door, text, 0, column))] == expected


def test_a_heading_places_a_column_whole_and_counts_have_thousands(door):
    assert [row[2] for row in texts(pasted(door, "place x\n1,234.5\n2,100.0\n1"))] == ["1234.5", "2100", "1"]
    counts = Draft.of(Document(Model.poisson([1], [[1]], [1000])))
    assert pasted(counts, "1,234\n2,100\n987").sequences[0] == Sequence((1234, 2100, 987))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,5\n2,25", "commas"),
        ("1,234.5\n2,100.0", "commas"),
        ("1,234\n2,100\n987", "commas"),
        ("1,234,567", "commas"),
        ("1 234,5\n2 100", "spaces"),
        ("1\t2\t3\t4\n1\t2\t3\t4", "do not fit"),
        ("place x,place y\n1,234.5,2", "do not fit"),
    ],
)
def test_a_doubtful_or_wide_paste_is_refused(door, text, cause):
    with pytest.raises(Refusal, match=cause):
        pasted(door, text, 0, 2)


@pytest.mark.parametrize("seed", range(20))
def test_a_splice_remembers_what_reading_afresh_would_give(door, seed):
    random, emission = Random(seed), door.model.emission.parts[0]
    values = PerTick(random.choices(["gap", None], k=6))

    def outcome(values):
        try:
            return values.encoded(emission).tolist()
        except Refusal as refusal:
            return str(refusal)

    for _ in range(12):
        assert outcome(values) == outcome(PerTick(tuple(values)))
        start, stop = sorted(random.choices(range(len(values) + 1), k=2))
        new = random.choices(["gap", "bare wood", None, "x", "y"], [4, 4, 4, 1, 1], k=random.randrange(4))
        expected, values = (*values[:start], *new, *values[stop:]), values.spliced(start, stop, new)
        assert values == expected
