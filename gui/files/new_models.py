"""The forms under File > New. Each hands `make` a function that builds the document."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import msgspec
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from ...engine.editing import generators, worlds
from ...engine.explain.notation import NOTATIONS, Notation
from ...engine.model import Categorical, Document, Gaussian, Numeric
from ...engine.model.document import Sense, World
from ...engine.model.scenes import Bookmark
from ..editor.model_options import family_names
from ..language import Locale, say, tr
from ..state import notation_key
from ..widgets.controls import LARGEST_SEED, Choice, Count, button, column, holding
from ..widgets.dialogs import FormDialog, decimal_field

Make = Callable[[Callable[[], Document]], object]
_MOST_SENSORS = 8  # More would not fit in the form, and are added in the editor.
_MOST_SIDE = 200  # A square of this side has as many states as a model may.


def _following(notation: Notation, build: Callable[[], Document]) -> Document:
    """Build a document, and give it the notation and that notation's timing of π."""
    document = build()
    model = replace(document.model, initial_time=notation.initial_time)
    return replace(
        document, model=model, view=msgspec.convert({"notation": notation_key(notation)}, Bookmark)
    )


def ask_blank(parent: QWidget, make: Make, notation: Notation) -> None:
    states, symbols = QLineEdit("2"), [QLineEdit("2")]
    features = QLineEdit(placeholderText=tr("such as: volume, return"))
    spread = Choice(tr("Spread"), {False: tr("Standard deviations"), True: tr("Full covariances")})
    family = Choice(tr("Emissions"), family_names())
    book = Choice(tr("Notation"), {key: say(each.name) for key, each in NOTATIONS.items()})
    book.set_value(notation_key(notation))

    def show_what_applies() -> None:
        for each in (*symbols, another):
            form.rows.setRowVisible(each, family.value is Categorical)
        for field in (features, spread):
            form.rows.setRowVisible(field, family.value is Gaussian)
        form.adjustSize()

    def add_sensor() -> None:
        symbols.append(field := QLineEdit("2"))
        name = tr("Symbols of sensor {number}", number=len(symbols))
        form.rows.insertRow(list(fields).index("") + len(symbols) - 2, name, field)
        form.setTabOrder(symbols[-2], field)
        field.show()  # Now, so that the form makes room for it.
        form.adjustSize()
        field.setFocus()
        field.selectAll()
        another.setEnabled(len(symbols) < _MOST_SENSORS)

    another = button(tr("Add Sensor"), add_sensor)

    def confirmed() -> None:
        chosen = family.value
        if issubclass(chosen, Numeric):
            build = partial(generators.blank_numeric, states.text(), chosen, features.text(), spread.value)
        else:
            names = [each.text() for each in symbols if chosen is Categorical]
            build = partial(generators.blank, states.text(), *names)
        make(partial(_following, NOTATIONS[book.value], build))

    fields: dict[str, QWidget] = {
        tr("States"): states,
        tr("Emissions"): family,
        tr("Symbols"): symbols[0],
        "": another,
        tr("Features"): features,
        tr("Spread"): spread,
        tr("Notation"): book,
    }
    about = tr("Give a count, such as 3, or the names, such as: red, white. The probabilities start uniform.")
    form = FormDialog(parent, tr("New Model"), about, fields, confirmed)
    family.currentIndexChanged.connect(show_what_applies)
    show_what_applies()


def ask_temperature(parent: QWidget, make: Make) -> None:
    steps = (1, 0.5, 0.25, 0.2, 0.1, 0.05, 0.02, 0.01)
    step = Choice(tr("Resolution"), {step: f"{step:g}°" for step in steps})
    step.set_value(0.1)
    about = tr(
        "A temperature from 10° to 20° drifts towards 15°, and a sensor is usually within half a degree."
    )

    def confirmed() -> None:
        make(partial(generators.temperature, step.value, Locale.language))

    FormDialog(parent, tr("New Temperature Model"), about, {tr("Resolution"): step}, confirmed)


def ask_world(parent: QWidget, make: Make, notation: Notation) -> None:
    walls, seed = decimal_field(0, 0.5, 0.2), Count(tr("Seed"), 0, LARGEST_SEED)

    def scattered(rows: int, columns: int) -> tuple[str, ...]:
        return worlds.plain_floor(rows, columns, walls.value(), seed.value())

    def confirmed(world: World) -> None:
        make(partial(worlds.new_world, world, Locale.language, notation.initial_time))

    usual = World(worlds.plain_floor(8, 12), ("walls",))
    more: dict[str, QWidget] = {tr("Share of walls"): walls, tr("Seed"): seed}
    _world_form(parent, tr("New Robot World"), usual, scattered, more, confirmed)


def ask_about_world(parent: QWidget, world: World, confirmed: Callable[[World], object]) -> None:
    _world_form(parent, tr("Size and Sensors"), world, partial(worlds.resized, world.floor), {}, confirmed)


def _world_form(
    parent: QWidget,
    title: str,
    world: World,
    floor: Callable[[int, int], tuple[str, ...]],
    more: dict[str, QWidget],
    confirmed: Callable[[World], object],
) -> None:
    def check_box(text: str, is_checked: bool) -> QCheckBox:
        box = QCheckBox(text)
        box.setChecked(is_checked)
        return box

    height, width = len(world.floor), len(world.floor[0])
    rows = Count(tr("Rows"), 1, max(_MOST_SIDE, height), height)
    columns = Count(tr("Columns"), 1, max(_MOST_SIDE, width), width)
    wraps = check_box(tr("Wrap around to the opposite side"), world.wraps)
    names: dict[Sense, str] = {
        "walls": tr("Whether there is a wall on each side"),
        "floor": tr("The colour of the floor"),
        "distance": tr("The distance from the top left corner"),
    }
    senses = {kind: check_box(name, kind in world.senses) for kind, name in names.items()}

    def accepted() -> None:
        chosen = tuple(kind for kind, box in senses.items() if box.isChecked())
        marks = floor(rows.value(), columns.value())
        confirmed(World(marks, chosen, wraps.isChecked()))

    fields = {tr("Rows"): rows, tr("Columns"): columns, **more, tr("Edges"): wraps}
    fields[tr("Sensors")] = holding(column(*senses.values()))
    about = tr("A robot moves north, east, south or west. Draw its walls and its floor on the Map tab.")
    FormDialog(parent, title, about, fields, accepted)
