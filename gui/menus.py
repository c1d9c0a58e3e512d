"""Every command, as one table of menus, and the Help menu's dialogs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QGridLayout, QMainWindow, QMenu, QMenuBar, QWidget

from .. import resources
from ..engine.base import Message
from ..engine.base.messages import LANGUAGES
from ..engine.base.number_style import Form
from ..engine.editing.generators import example_words
from ..engine.explain.notation import NOTATIONS, Notation
from ..engine.stepping.timelines import StepSize
from .appearance import SYSTEM, Appearance, preference, set_preference
from .editor.model_options import fill_model_options
from .exporting import sheets
from .exporting.figures import Figures
from .exporting.handouts import Handouts
from .exporting.page.dialog import ask_for_page
from .files import FileCommands, new_models
from .files.prompts import mention
from .language import Locale, retranslated, say, tr
from .lesson_bar import LessonBar
from .manual import Manual
from .state import Workspace
from .tab_area import TabArea
from .tabs import TABS
from .widgets.controls import label, literal, refilled, tooltip
from .widgets.dialogs import lay_out, message_box
from .widgets.field import redo_keys

_Keys = QKeySequence.StandardKey
_ROWS = 22  # Few enough for a screen 720 pixels high.
# The examples of each topic, by the numbers that their files' names begin with.
_TOPICS = {
    Message("Filtering"): (1, 2, 4, 5),
    Message("Smoothing"): (9, 10, 19, 20),
    Message("The Best Path"): (6, 7, 8, 11, 12, 13),
    Message("Particles and Robots"): (3, 18, 21, 22),
    Message("Learning from Data"): (15, 16, 17),
    Message("Markov Chains"): (14,),
}


@dataclass(frozen=True)
class Command:
    name: str
    act: Callable[[], object]
    keys: str | QKeySequence.StandardKey = ""
    is_checked: Callable[[], bool] | None = None
    # Its keys work only while this widget has the focus, because lists and tables need them too.
    only_in: QWidget | None = None


@dataclass(frozen=True)
class Submenu:
    name: str
    items: "_Items"


# None is a separator. A function fills its menu anew each time that it opens.
_Item = Command | Submenu | QAction | None
_Items = Sequence[_Item] | Callable[[QMenu], object]


def build_menus(
    window: QMainWindow,
    workspace: Workspace,
    tab_area: TabArea,
    lesson_bar: LessonBar,
    commands: FileCommands,
    appearance: Appearance,
) -> None:
    figures, handouts = Figures(window, workspace, tab_area), Handouts(window, workspace)
    window.setMenuBar(bar := QMenuBar())

    def add(name: str, items: _Items) -> QMenu:
        return _filled(bar.addMenu(name), items)

    add(tr("&File"), _file_items(window, workspace, tab_area, commands, figures, handouts))
    add(tr("&Edit"), _edit_items(bar, workspace, commands, figures))
    add(tr("&Lessons"), _lesson_items(workspace, lesson_bar, commands))
    add(tr("E&xamples"), partial(_fill_examples, commands=commands))
    run = add(tr("&Run"), _run_items(workspace, tab_area))
    tabs = Submenu(tr("Tabs"), _tab_items(tab_area))
    add(tr("&View"), [tabs, *_view_items(workspace, tab_area), None, *_appearance_items(appearance)])
    keys, about = partial(list_keys, window), partial(show_about, window)
    manual = Command(tr("Manual"), partial(Manual, window))
    add(tr("&Help"), [manual, Command(tr("Keys"), keys, "F1"), Command(tr("About"), about)])
    workspace.playhead.enabled_changed.connect(run.menuAction().setEnabled)


def _file_items(
    window: QMainWindow,
    workspace: Workspace,
    tab_area: TabArea,
    commands: FileCommands,
    figures: Figures,
    handouts: Handouts,
) -> list[_Item]:
    def fill_recent(menu: QMenu) -> None:
        for path in commands.recent:
            menu.addAction(literal(str(path)), partial(commands.open, path))
        if not commands.recent:
            menu.addAction(tr("No recent files")).setEnabled(False)

    def ask_world() -> None:
        new_models.ask_world(window, commands.new, workspace.view_state.notation)

    new = [
        Command(tr("Model…"), commands.ask_new, _Keys.New),
        Command(tr("Robot World…"), ask_world),
        Command(tr("Temperature Model…"), partial(new_models.ask_temperature, window, commands.new)),
    ]
    exports = [
        Command(tr("Figure or Animation…"), figures.ask_for_figure, "Ctrl+E"),
        Command(tr("Interactive Page…"), partial(ask_for_page, window, workspace, tab_area)),
        Command(tr("Worked Solution…"), handouts.ask_for_solution, "Ctrl+Shift+E"),
        Command(tr("Exercise Sheets…"), handouts.ask_for_exercise),
        Command(tr("Marks of Handed-in Sheets…"), partial(sheets.ask_to_mark, window, workspace)),
        None,
        Command(tr("Model in Another Format…"), commands.exports.export_model),
        Command(tr("Results as CSV…"), commands.exports.export_results),
    ]
    return [
        Submenu(tr("New"), new),
        Command(tr("Open…"), commands.ask_open, _Keys.Open),
        Submenu(tr("Open Recent"), fill_recent),
        Command(tr("Open Observations…"), commands.ask_open_observations),
        Command(tr("Recover Unsaved Work…"), partial(commands.autosave.offer, was_asked=True)),
        None,
        Command(tr("Save"), commands.save, _Keys.Save),
        Command(tr("Save As…"), commands.save_as, "Ctrl+Shift+S"),
        Submenu(tr("Export"), exports),
        None,
        Command(tr("Quit"), window.close, "Ctrl+Q"),
    ]


def _edit_items(bar: QMenuBar, workspace: Workspace, commands: FileCommands, figures: Figures) -> list[_Item]:
    stack = workspace.session.undo_stack
    for edit in map(stack.command, range(stack.count())):  # The menus are built again for a new language.
        edit.setText(retranslated(edit.text()))
    undo, redo = stack.createUndoAction(bar, tr("Undo")), stack.createRedoAction(bar, tr("Redo"))
    # What is undone may be on another tab.
    undo.triggered.connect(lambda: mention(bar, tr("Undone: {edit}", edit=stack.redoText())))
    redo.triggered.connect(lambda: mention(bar, tr("Redone: {edit}", edit=stack.undoText())))
    undo.setShortcuts(_Keys.Undo)
    redo.setShortcuts(redo_keys())
    copies = [
        Command(tr("Figure of This Tab"), figures.copy_tab, "Ctrl+Shift+C"),
        Command(tr("hmmlearn Code"), commands.exports.copy_as_hmmlearn),
        Command(tr("MATLAB Code"), commands.exports.copy_as_matlab),
    ]
    return [
        undo,
        redo,
        None,
        Command(tr("Copy"), partial(_tell_focus, "copy"), _Keys.Copy),
        Submenu(tr("Copy As"), copies),
        Command(tr("Paste"), partial(_tell_focus, "paste"), _Keys.Paste),
        None,
        Submenu(tr("Model"), lambda menu: fill_model_options(menu, workspace)),
    ]


def _lesson_items(workspace: Workspace, lesson_bar: LessonBar, commands: FileCommands) -> list[_Item]:
    lesson, playhead = workspace.lesson, workspace.playhead

    def click(turn: Callable[[], None], step: Callable[[], None]) -> None:
        """A clicker's keys walk through the scenes or, with none on show, along the timeline."""
        if lesson.scene:
            turn()
        elif playhead.is_enabled:
            step()

    def opener(path: Path) -> Command:
        return Command(literal(example_words(path, Locale.language)[0]), partial(commands.open_lesson, path))

    return [
        *map(opener, resources.lesson_files()),
        None,
        Command(tr("Next Scene or Step"), partial(click, lesson.go_on, playhead.step_on), "PgDown"),
        Command(tr("Previous Scene or Step"), partial(click, lesson.go_back, playhead.step_back), "PgUp"),
        Submenu(tr("Scenes"), lesson_bar.fill_menu),
    ]


def _run_items(workspace: Workspace, tab_area: TabArea) -> list[_Item]:
    playhead = workspace.playhead

    def step_size(name: str, chosen: StepSize, keys: str) -> Command:
        choose = partial(playhead.set_step_size, chosen)
        return Command(name, choose, keys, lambda: playhead.step_size is chosen)

    return [
        Command(tr("Play or Pause"), playhead.toggle_play, "Space"),
        Command(tr("Step Forward"), playhead.step_on, "Right"),
        Command(tr("Step Back"), playhead.step_back, "Left"),
        Command(tr("First"), playhead.first, "Home"),
        Command(tr("Last"), playhead.last, "End"),
        None,
        step_size(tr("Step by Tick"), StepSize.TICK, "Alt+1"),
        step_size(tr("Step by Phase"), StepSize.PHASE, "Alt+2"),
        step_size(tr("Step by Cell"), StepSize.CELL, "Alt+3"),
        None,
        Command(tr("Explain the Node Above"), partial(tab_area.select_state, -1), "Up", only_in=tab_area),
        Command(tr("Explain the Node Below"), partial(tab_area.select_state, 1), "Down", only_in=tab_area),
        Command(
            tr("Explain the Other Trellis"), tab_area.select_other_trellis, "Shift+Down", only_in=tab_area
        ),
    ]


def _tab_items(tab_area: TabArea) -> list[_Item]:
    numbers = iter(range(1, 10))
    tabs = (
        Command(say(tab.title), partial(tab_area.show_tab, tab.key), tab.keys or f"Ctrl+{next(numbers)}")
        for tab in TABS
    )
    return [*tabs, Command(tr("Next Page of This Tab"), tab_area.turn_page, "F6")]


def _view_items(workspace: Workspace, tab_area: TabArea) -> list[_Item]:
    view_state = workspace.view_state

    def style(name: str, keys: str = "", **wanted: object) -> Command:
        def is_checked() -> bool:
            return all(getattr(view_state.style, key) == value for key, value in wanted.items())

        return Command(name, partial(view_state.restyle, **wanted), keys, is_checked)

    def notation(chosen: Notation) -> Command:
        choose = partial(view_state.set_notation, chosen)
        return Command(say(chosen.name), choose, is_checked=lambda: view_state.notation is chosen)

    numbers = [
        style(tr("Decimals"), "Ctrl+D", form=Form.DECIMAL),
        style(tr("Exact fractions"), "Ctrl+F", form=Form.FRACTION),
        style(tr("Natural logs"), "Ctrl+G", form=Form.LOG, base=math.e),
        style(tr("Logs in base 2"), form=Form.LOG, base=2),
        style(tr("Logs in base 10"), form=Form.LOG, base=10),
    ]
    return [
        Submenu(tr("Notation"), [notation(each) for each in NOTATIONS.values()]),
        Submenu(tr("Numbers"), numbers),
        Submenu(tr("Digits"), [style(str(digits), digits=digits) for digits in range(2, 9)]),
        None,
        Command(tr("Zoom In"), lambda: tab_area.tab.zoom(0.5), "Ctrl+=; Ctrl++"),
        Command(tr("Zoom Out"), lambda: tab_area.tab.zoom(2), "Ctrl+-"),
        Command(tr("Show All Ticks"), lambda: tab_area.tab.zoom(math.inf), "Ctrl+Shift+A"),
        Command(tr("Reset Zoom"), lambda: tab_area.tab.zoom(None), "Ctrl+0"),
    ]


def _appearance_items(appearance: Appearance) -> list[_Item]:
    def choices(key: str, names: dict[str, str], apply: Callable[[], object]) -> list[Command]:
        def command(value: str, name: str) -> Command:
            def choose() -> None:
                set_preference(key, value)
                apply()

            return Command(name, choose, is_checked=lambda: preference(key) == value)

        return [command(*choice) for choice in ({SYSTEM: tr("Follow the System")} | names).items()]

    themes = {"light": tr("Light"), "dark": tr("Dark")}
    return [
        Submenu(tr("Theme"), choices("theme", themes, appearance.repaint)),
        Submenu(tr("Language"), choices("language", LANGUAGES, appearance.language_changed.emit)),
        Command(tr("Show the Model"), appearance.toggle_model, "F4", lambda: appearance.shows_model),
        Command(tr("Presentation"), appearance.toggle_presenting, "F5", lambda: appearance.is_presenting),
    ]


def _filled(menu: QMenu, items: _Items) -> QMenu:
    if callable(items):
        return refilled(menu, items)
    for item in items:
        if item is None:
            menu.addSeparator()
        elif isinstance(item, QAction):
            menu.addAction(item)
        elif isinstance(item, Submenu):
            _filled(menu.addMenu(item.name), item.items)
        else:
            _add_command(menu, item)
    return menu


def _add_command(menu: QMenu, command: Command) -> None:
    action = menu.addAction(command.name)
    action.triggered.connect(lambda: command.act())
    # macOS gives a menu item its keys wherever the focus is, so these go to an action outside the menu.
    keyed = QAction(command.name, menu) if command.only_in else action
    if isinstance(command.keys, str):
        keyed.setShortcuts(QKeySequence.listFromString(command.keys))
    else:
        keyed.setShortcuts(command.keys)
    if command.only_in:
        keyed.triggered.connect(action.trigger)
        keyed.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        command.only_in.addAction(keyed)
        action.setText(f"{command.name}\t{keyed.shortcut().toString(QKeySequence.SequenceFormat.NativeText)}")
    if is_checked := command.is_checked:
        action.setCheckable(True)
        menu.aboutToShow.connect(lambda: action.setChecked(is_checked()))


def _fill_examples(menu: QMenu, commands: FileCommands) -> None:
    paths = {int(path.name.partition("-")[0]): path for path in resources.example_files()}
    for topic, numbers in _TOPICS.items():
        submenu = menu.addMenu(say(topic))
        submenu.setToolTipsVisible(True)
        for path in map(paths.__getitem__, numbers):
            title, notes = example_words(path, Locale.language)
            submenu.addAction(literal(title), partial(commands.open_example, path)).setToolTip(tooltip(notes))


def _tell_focus(method: str) -> None:
    """Copy and Paste belong to whichever table or field has the focus, or to the card around it."""
    widget = QApplication.focusWidget()
    while widget and not hasattr(widget, method):
        widget = widget.parentWidget()
    if widget:
        getattr(widget, method)()


def show_about(window: QMainWindow) -> None:
    template = "HMM Lab {version}\nA simulator and debugger for hidden Markov models."
    message_box(window, tr(template, version=resources.VERSION)).open()


def list_keys(window: QMainWindow) -> None:
    """Show the shortcuts. They are read from the menus, so the list cannot fall out of date."""
    dialog = QDialog(window)
    dialog.setWindowTitle(tr("Keys"))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    grid = QGridLayout()
    grid.setHorizontalSpacing(24)
    grid.setVerticalSpacing(4)
    actions = (action for action in window.menuBar().findChildren(QAction) if not action.shortcut().isEmpty())
    for index, action in enumerate(actions):
        side, line = divmod(index, _ROWS)
        grid.addWidget(
            label(action.shortcut().toString(QKeySequence.SequenceFormat.NativeText), "muted"), line, 2 * side
        )
        grid.addWidget(label(_name(action)), line, 2 * side + 1)
    tables = tr(
        "A table keeps the arrow keys from a click until Enter or Esc, and Alt with an arrow nudges a cell.\n"
        "On a plot, drag to pan and scroll to zoom."
    )
    lay_out(dialog, grid, label(tables, "muted"), can_cancel=False)
    dialog.open()


def _name(action: QAction) -> str:
    """The action's name, after its submenu's name if it is in one."""
    menu = action.parent()
    if isinstance(menu, QMenu) and isinstance(menu.parent(), QMenu):
        return f"{menu.title()} > {action.text()}"
    return action.text()
