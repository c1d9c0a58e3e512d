"""The menus that switch a model's optional parts and choose what its states emit."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from ...engine.editing import families, naming, sensors
from ...engine.editing.draft import Draft
from ...engine.editing.families import with_transform
from ...engine.editing.parameters import with_new_parameters
from ...engine.model import Emission, Gaussian
from ...engine.model.emissions import FAMILIES, Unobserved
from ...engine.model.emissions.transforms import Transform
from ..language import say, tr
from ..state import Workspace
from ..state.session import Edit
from ..widgets.controls import add_checkable, literal
from ..widgets.dialogs import FormDialog

_MOST_LISTED = 30


def fill_model_options(menu: QMenu, workspace: Workspace) -> None:
    session = workspace.session
    model = session.draft.model

    def switch(name: str, is_on: bool, change: Callable[[Draft, bool], Draft]) -> None:
        add_checkable(menu, name, lambda: session.edit(name, lambda draft: change(draft, not is_on)), is_on)

    def flag(name: str, key: str) -> None:
        switch(name, getattr(model, key), lambda draft, is_on: draft.with_model(**{key: is_on}))

    emissions, shown = menu.addMenu(tr("Emissions")), list(model.emission.sensors)[:_MOST_LISTED]
    for part in shown:
        name = literal(model.owner_of(part)[:30])
        fill_emission_options(emissions.addMenu(name) if name else emissions, workspace, part)
    # Two make a choice, and turning them off keeps the first.
    switch(
        tr("Actions"),
        bool(model.actions),
        lambda d, on: naming.with_action_order(d, [0, None]) if on else naming.without_actions(d),
    )
    add_sensor = partial(sensors.with_sensor_order, order=[*range(len(model.emission.sensors)), None])
    menu.addAction(tr("Add Sensor"), partial(workspace.edit_in_background, tr("Add Sensor"), add_sensor))
    menu.addAction(tr("Add Parameter"), partial(session.edit, tr("Add Parameter"), with_new_parameters))
    menu.addSeparator()
    switch(tr("Stop Probabilities"), model.end is not None, Draft.with_stopping)
    flag(tr("Partial Tables: Rows May Sum to Less Than 1"), "partial")
    flag(tr("Use Rounded Rows as Typed"), "rows_as_typed")
    switch(tr("Sparse Transitions"), model.is_sparse, Draft.with_sparse_transitions)


def family_names() -> dict[type[Emission], str]:
    offered: list[type[Emission]] = [*FAMILIES, Unobserved]
    return {family: say(family.title) for family in offered}


def fill_emission_options(menu: QMenu, workspace: Workspace, part: str) -> None:
    """The options of the emission, or the sensor, whose table is `part`."""
    session = workspace.session
    emission, is_alone = session.draft.model.emission.sensors[part], part == "emission"

    def own(edit: Edit) -> Edit:
        return partial(sensors.for_sensor, part=part, edit=edit)

    for family, name in family_names().items():
        switch = own(partial(families.with_family, family=family))
        edit = partial(workspace.edit_in_background, tr("Change Emissions"), switch)
        if is_alone or family is not Unobserved:
            add_checkable(menu, name, edit, type(emission) is family)
    if not isinstance(emission, Gaussian):
        return
    size = len(emission.names)

    def edit_spread() -> None:
        session.edit(
            tr("Full Covariances"), own(partial(families.with_full_covariances, full=not emission.full))
        )

    def reorder(name: str, order: naming.Order) -> None:
        workspace.edit_in_background(name, own(partial(families.with_feature_order, order=order)))

    def remove(index: int) -> None:
        reorder(tr("Remove"), naming.removed(size, index))

    def rename(index: int, name: str) -> None:
        session.edit(tr("Rename"), own(partial(families.with_feature_names, names={index: name})))

    menu.addSeparator()
    add_checkable(menu, tr("Full Covariances"), edit_spread, emission.full)
    menu.addAction(tr("Add Feature"), lambda: reorder(tr("Add"), naming.inserted(size, size)))
    renaming, removing = menu.addMenu(tr("Rename Feature")), menu.addMenu(tr("Remove Feature"))
    removing.setEnabled(size > 1)
    for index, name in enumerate(emission.names):
        renaming.addAction(
            literal(name[:30]), partial(_ask_name, _window_of(menu), name, partial(rename, index))
        )
        removing.addAction(literal(name[:30]), partial(remove, index))
    titles: dict[Transform, str] = {
        "difference": tr("Learn from the Changes of"),
        "log-return": tr("Learn from the Log Returns of"),
    }
    take_changes = partial(workspace.edit_in_background, tr("Take Changes"), then=workspace.learn_from_data)
    for transform, title in titles.items():
        features = menu.addMenu(title)
        for index, name in enumerate(emission.names):
            change = partial(with_transform, feature=index, transform=transform)
            features.addAction(literal(name[:30]), partial(take_changes, own(change)))


def _ask_name(parent: QWidget, name: str, rename: Callable[[str], object]) -> None:
    field = QLineEdit(name)
    field.selectAll()
    about = tr("A feature is one of the numbers seen at each tick.")
    FormDialog(parent, tr("Rename Feature"), about, {tr("Name"): field}, lambda: rename(field.text()))


def _window_of(widget: QWidget) -> QWidget:
    while parent := widget.parentWidget():
        widget = parent
    return widget
