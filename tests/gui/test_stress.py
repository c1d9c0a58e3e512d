"""Random use of the real window. HMMLAB_STRESS=20000 makes it a long run."""

import os
import random
from collections.abc import Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from fractions import Fraction

import numpy as np
import pytest
from driver import LEFT, example
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QGraphicsView,
    QLineEdit,
    QMessageBox,
    QSlider,
)

import hmmlab
from hmmlab import Document, Model, ParticleSettings, resources
from hmmlab.engine.base import Message
from hmmlab.engine.editing.draft import Draft
from hmmlab.engine.explain.explanation import Explanation
from hmmlab.engine.files.recovery import RecoveryFile, abandoned_files, read_work
from hmmlab.engine.frames.accuracy import BeliefsFrame
from hmmlab.engine.frames.trellis import TrellisFrame
from hmmlab.engine.stepping.run import Run
from hmmlab.gui.editor.tick_table import TickTable
from hmmlab.gui.tabs import TABS

ACTIONS = int(os.environ.get("HMMLAB_STRESS", 400))
KEYS = ["Right"] * 6 + ["Left"] * 3 + ["Home", "End", "Space", "Up", "Down", "Shift+Down", "Ctrl+Z", "Ctrl+Y"]
KEYS += ["Alt+1", "Alt+2", "Alt+3", "Ctrl+=", "Ctrl+-", "Ctrl+0", "F6", "PgDown", "PgUp"]
DISCARD, CANCEL = QMessageBox.StandardButton.Discard, QMessageBox.StandardButton.Cancel
ALT, PLAIN = Qt.KeyboardModifier.AltModifier, Qt.KeyboardModifier.NoModifier
# Actions, sensors, parameters, maps and scenes come up as often as all the plain examples.
RICH = [*map(example, ("door", "sleeping", "car", "torus", "maze", "maze")), *resources.lesson_files()[:3]]
STARTS = [*resources.example_files(), *RICH * 2]
SURE = [[1, 0], [0, 1]]
DEGENERATE = {
    "one state": Document(Model.categorical([1], [[1]], [[0.5, 0.5]]), ["0110"]),
    "one symbol": Document(Model.categorical([0.5, 0.5], SURE, [[1], [1]], initial_time=0), ["000"]),
    "no observations": Document(Model.categorical([0.5, 0.5], SURE, SURE)),
    "all missing": Document(Model.categorical([0.5, 0.5], SURE, SURE), [[None] * 3]),
    "impossible at tick 1": Document(Model.categorical([1, 0], SURE, SURE), ["10"]),
    "cannot end": Document(Model.categorical([1, 0], [[1, 0], [0, 0]], SURE, end=[0, 1]), ["00"]),
    "dies out": Document(Model.categorical([1, 0], [[0, 1], [0, 0]], [[1], [1]], end=[0, 1]), ["0000"]),
    "nowhere to start": Document(Model.categorical([0, 0], SURE, SURE, partial=True), ["0"]),
    "restart": Document(Model.categorical([0.5, 0.5], SURE, SURE), ["11"], ParticleSettings(1, start=("0",))),
    "long names": Document(
        Model.categorical(
            [0.5, 0.5], SURE, SURE, states=["<b>{x}&" * 30, "雨" * 99], symbols=["a b" * 50, "?"]
        ),
        [["?", None, "?"]],
    ),
    "grid": hmmlab.load(example("maze")),
}


def assert_same(shown, fresh):
    if isinstance(shown, Message):
        assert str(shown) == str(fresh)
    elif is_dataclass(shown):
        for part in fields(shown):
            assert_same(getattr(shown, part.name), getattr(fresh, part.name))
    elif isinstance(shown, np.ndarray | float | Fraction):
        np.testing.assert_allclose(np.asarray(shown, float), np.asarray(fresh, float), rtol=1e-7, atol=1e-10)
    elif isinstance(shown, list | tuple) and not isinstance(shown, Mapping):
        for each, other in zip(shown, fresh, strict=True):
            assert_same(each, other)
    else:
        assert shown == fresh


def comparable(frame):
    if isinstance(frame, list | tuple):
        return [found for part in frame for found in comparable(part)]
    return [frame] if isinstance(frame, TrellisFrame | Explanation | BeliefsFrame) else []


class Monkey:
    def __init__(self, lab, seed, folder):
        self.lab, self.random, self.folder, self.reply = lab, random.Random(seed), folder, None
        self.first = lab.session.draft
        lab.session.opened.connect(lambda: setattr(self, "first", lab.session.draft))
        self.listen()

    def listen(self):
        self.lab.window.tab_area._replied.connect(
            lambda reply: setattr(self, "reply", reply), Qt.ConnectionType.QueuedConnection
        )

    def act(self):
        weights = {self.key: 30, self.tab: 8, self.click_plot: 10, self.click_button: 10, self.choose: 4}
        weights |= {self.scrub: 3, self.edit_cell: 4, self.use_table_menu: 4, self.append: 2, self.restyle: 3}
        weights |= {self.option: 1, self.emissions: 0.5, self.learn: 1, self.answer: 2, self.appearance: 0.5}
        weights |= {self.open: 0.7, self.save_and_open: 0.5, self.import_data: 0.5, self.begin_to_close: 0.5}
        weights |= {self.edit_tick: 3, self.slide: 2, self.drag: 5, self.nudge: 2, self.scene: 3}
        weights |= {self.drive: 10 * bool(self.lab.session.draft.grid)}
        if self.lab.session.draft.problems:
            weights[self.fix] = 150
        self.random.choices(list(weights), list(weights.values()))[0]()
        for dialog in self.visible(QDialog, self.lab.window):
            dialog.reject()
            self.lab.come_back()

    def check(self):
        """What is on show is what a run from scratch gives."""
        lab = self.lab
        lab.workspace.playhead.pause()
        lab.settle()
        document, tab_area = lab.session.draft.document, lab.window.tab_area
        # The engine thread posts a reply to the tab area first, so this copy can be a moment behind.
        lab.wait_until(
            lambda: (
                tab_area.overlay.isVisible()
                or (self.reply and self.reply.request is tab_area._shown[0] and not self.reply.is_early)
            ),
            5,
        )
        assert lab.window.tab_area.overlay.isVisible() or self.reply.request.document is document
        if document and self.reply.error is None:
            request, run = self.reply.request, Run(document, lab.session.sequence_index)
            fresh = request.job(run) + (request.later_job(run) if request.later_job else [])
            assert_same(comparable(self.reply.frame), comparable(fresh))

    def visible(self, kind, within):
        return [each for each in within.findChildren(kind) if each.isVisible() and each.isEnabled()]

    def key(self):
        self.lab.window.setFocus()
        QTest.keySequence(self.lab.focus(), self.random.choice(KEYS))
        if self.random.random() < 0.7 and not self.lab.workspace.playhead.is_playing:
            self.lab.settle()

    def tab(self):
        self.lab.window.tab_area.show_tab(self.random.choice(TABS).key)
        self.lab.settle()

    def click_plot(self):
        for view in self.random.sample(
            views := self.visible(QGraphicsView, self.lab.tab), min(1, len(views))
        ):
            self.lab.click(
                view.viewport(),
                QPointF(self.random.random() * view.width(), self.random.random() * view.height()),
            )

    def click_button(self):
        buttons = [
            each for each in self.visible(QAbstractButton, self.lab.window.tab_area) if self.is_harmless(each)
        ]
        for each in self.random.sample(buttons, min(1, len(buttons))):
            QTest.mouseClick(each, Qt.MouseButton.LeftButton)
            if self.random.random() < 0.5 or each.text() == "Run":
                self.lab.workspace.tasks.cancel_all()
            self.lab.settle()

    def is_harmless(self, button):
        """Not one that opens a menu or a file dialog, which would wait for a person."""
        return "…" not in button.text() and not (hasattr(button, "menu") and button.menu())

    def choose(self):
        for box in self.random.sample(boxes := self.visible(QComboBox, self.lab.tab), min(1, len(boxes))):
            QTest.keyClick(box, self.random.choice([Qt.Key.Key_Up, Qt.Key.Key_Down]))

    def scrub(self):
        scrubber = self.lab.window.transport.scrubber
        self.lab.click(scrubber, QPointF(self.random.random() * scrubber.width(), scrubber.height() / 2))

    def section(self):
        return self.random.choice([each for each in self.lab.editor.sections.values() if each.isVisible()])

    def enter_cell(self):
        section = self.section()
        section.view.setFocus()
        cell = self.random.randrange(section.model.height), self.random.randrange(section.model.width)
        section.view.setCurrentIndex(section.model.index(*cell))

    def edit_cell(self):
        self.enter_cell()
        self.lab.type(
            self.random.choice(["0", "1", "1/3", "25%", "1e-300", "x", "-2", "0.333", "1-p1", "p1"])
        )
        self.lab.press("Return")

    def use_table_menu(self):
        menu = self.section().menu_button.menu()
        menu.aboutToShow.emit()
        offered = [
            each for each in menu.actions() if each.text() and "Rename" not in each.text() and not each.menu()
        ]
        self.random.choice(offered).trigger()
        self.lab.settle()

    def edit_tick(self):
        for table in self.visible(TickTable, self.lab.editor):
            table.setFocus()
            table.go_to(*map(self.random.randrange, table.extent), arrows=True)
            if self.random.random() < 0.3:
                self.lab.press(*self.random.choice([["Delete"], ["Ctrl+A", "Ctrl+C", "Down", "Ctrl+V"]]))
            else:
                names = table.ticks.sheet.columns[table.currentIndex().column()].names
                self.lab.type(self.random.choice([*names[:4], "?", "2", "0.5", "x"]))
                self.lab.press("Return")

    def slide(self):
        for slider in self.visible(QSlider, self.lab.editor)[-1:]:
            self.lab.click(slider, QPointF(self.random.random() * slider.width(), slider.height() / 2))

    def drag(self):
        """Across a plot, a table or a slider, and sometimes with a key pressed on the way."""
        views = [*self.visible(QGraphicsView, self.lab.tab), self.section().view]
        widget = self.random.choice(
            [each.viewport() for each in views] + self.visible(QSlider, self.lab.editor)
        )
        size, held = widget.size(), self.random.choice([ALT, ALT, PLAIN])
        start, *moves = (
            QPoint(self.random.randint(0, size.width()), self.random.randint(0, size.height()))
            for _ in range(4)
        )
        QTest.mousePress(widget, LEFT, held, start)
        for point in moves:
            QTest.mouseMove(widget, point)
            if self.random.random() < 0.1:
                QTest.keySequence(self.lab.focus(), self.random.choice(["Right", "Ctrl+Z", "Esc"]))
            QApplication.processEvents()
        QTest.mouseRelease(widget, LEFT, held, moves[-1])
        self.lab.settle()

    def nudge(self):
        self.enter_cell()
        self.lab.press(*self.random.choices(["Alt+Up", "Alt+Down", "Alt+Shift+Left", "Alt+Shift+Right"], k=3))

    def scene(self):
        menu = self.lab.window.lesson_bar.options.menu()
        menu.aboutToShow.emit()
        self.random.choice([each for each in menu.actions() if each.text() and each.isEnabled()]).trigger()
        for dialog in self.visible(QDialog, self.lab.window):
            dialog.findChild(QLineEdit).setText(self.random.choice(["", "<i>Which?"]))
            self.lab.accept_dialog()
        for field in self.visible(QLineEdit, self.lab.window.lesson_bar):
            self.lab.fill(field, self.random.choice(["0.5", "x", "1/0"]))
        self.lab.settle()

    def drive(self):
        self.lab.window.tab_area.show_tab("map")
        self.lab.settle()
        self.lab.window.tab_area.setFocus()
        for key in self.random.choices(["W", "A", "S", "D", "K", "1", "Return"], k=3):
            QTest.keySequence(self.lab.focus(), key)
        self.lab.settle()

    def append(self):
        self.random.choice(self.lab.editor.observations.append_buttons.widgets[1:]).click()

    def restyle(self):
        choices = [("Notation", "Rabiner"), ("Notation", "CS188"), ("Digits", "2"), ("Digits", "6")]
        choices += [("Numbers", name) for name in ("Decimals", "Exact", "Natural", "Logs in base 10")]
        self.lab.menu("View", *self.random.choice(choices))

    def option(self):
        self.lab.menu(
            "Edit", "Model", self.random.choice(["Stop", "Partial", "Sparse", "Actions", "Add S", "Add P"])
        )

    def emissions(self):
        sensor = self.lab.model.owner_of(self.random.choice(list(self.lab.model.emission.sensors)))
        families = ["Symbols", "Gaussian", "Poisson", *["None"] * (not sensor)]
        self.lab.menu("Edit", "Model", "Emissions", *[sensor] * bool(sensor), self.random.choice(families))

    def learn(self):
        """It is cancelled while under way, or its result is applied."""
        self.lab.window.tab_area.show_tab("learn")
        if self.random.random() < 0.5:
            self.lab.workspace.tasks.cancel_all()
        self.lab.settle()
        self.lab.tab.tables.apply_button.click()

    def answer(self):
        self.lab.window.tab_area.show_tab("check")
        self.lab.settle()
        self.lab.tab.table.grid.setFocus()
        self.lab.type(self.random.choice(["0.1", "1/3", "x"]))
        self.lab.press("Return")

    def appearance(self):
        window = self.lab.window
        window.resize(self.random.randrange(940, 1500), self.random.randrange(540, 900))
        self.lab.menu("View", "Theme", self.random.choice(["Light", "Dark"]))
        window.appearance.language_changed.emit()  # Builds every widget anew.
        tab_area = window.tab_area
        self.lab.wait_until(lambda: window.tab_area is not tab_area)
        self.lab.editor = window.editor
        self.listen()
        window.tab_area.refresh()
        self.lab.settle()

    @contextmanager
    def answering(self, button):
        """The question about unsaved work, if it comes."""

        def look():
            if isinstance(box := QApplication.activeModalWidget(), QMessageBox) and box.button(button):
                box.button(button).click()

        timer = QTimer(interval=1, timeout=look)
        timer.start()
        yield
        if self.lab.window.isVisible():
            self.lab.settle()
            self.lab.come_back()
        timer.stop()

    def open(self):
        with self.answering(self.random.choice([DISCARD, DISCARD, CANCEL])):
            self.lab.window.files.open_example(self.random.choice(STARTS))

    def save_and_open(self):
        session = self.lab.session
        if document := session.draft.document:
            session.path, session.stamp = self.folder / f"{self.random.random()}.hmm.json", None
            self.lab.menu("File", "Save")
            with self.answering(DISCARD):
                self.lab.window.files.open(session.path)
            assert (
                session.draft is self.first
                and replace(session.draft.document, view=document.view) == document
            )

    def import_data(self):
        rows = (f"2026-01-{day:02},{self.random.gauss(0, 1):.3f}" for day in range(1, 20))
        (path := self.folder / "data.csv").write_text("\n".join(["date,change", *rows]))
        with self.answering(DISCARD):
            self.lab.window.files.open(path)
            self.lab.settle()
            self.lab.dialog().open_button.click()

    def begin_to_close(self):
        if self.lab.session.is_modified:
            with self.answering(CANCEL):
                assert not self.lab.window.close()

    def fix(self):
        self.lab.settle()
        if buttons := self.lab.window.tab_area.overlay.notice.buttons:
            self.lab.click(self.random.choice(buttons))


@pytest.mark.parametrize("seed", range(max(4, ACTIONS // 250)))
def test_random_use_shows_fresh_numbers_and_undoes_completely(lab, seed, tmp_path):
    monkey = Monkey(lab, seed, tmp_path)
    lab.window.files.open_example(monkey.random.choice(STARTS))
    lab.settle()
    for number in range(min(250, ACTIONS // 4)):
        monkey.act()
        if number % 5 == 0:
            monkey.check()
    lab.come_back()  # With no desktop, nothing makes the window active again after a menu or a dialog.
    lab.window.setFocus()
    for _ in range(lab.session.undo_stack.index()):
        QTest.keySequence(lab.focus(), "Ctrl+Z")
    assert lab.session.draft == monkey.first
    monkey.check()
    lab.press("Space")
    with monkey.answering(DISCARD):
        assert lab.window.close()  # In the middle of playback; the fixture looks for threads.


@pytest.mark.parametrize("seed", range(max(2, ACTIONS // 250)))
def test_random_edits_of_actions_and_sensors_can_be_recovered_and_undone(lab, seed, tmp_path):
    monkey, kept = Monkey(lab, seed, tmp_path), RecoveryFile(tmp_path / "kept", is_owned=False)
    for option in ("Actions", "Add S", "Add P"):
        lab.menu("Edit", "Model", option)
    edits = [monkey.edit_tick, monkey.edit_cell, monkey.use_table_menu] * 3
    edits += [monkey.option, monkey.emissions, monkey.slide, monkey.append, monkey.key]
    for _ in range(100):
        mends = lab.session.draft.problems and monkey.random.random() < 0.5
        (monkey.fix if mends else monkey.random.choice(edits))()
        monkey.check()
        kept.keep(draft := lab.session.draft)
        recovered = read_work(*abandoned_files(tmp_path / "kept")).draft
        assert (recovered.model, recovered.sequences) == (draft.model, draft.sequences)
    lab.window.setFocus()
    lab.press(*["Ctrl+Z"] * lab.session.undo_stack.index())
    assert lab.session.draft == monkey.first


def test_every_example_and_degenerate_document_through_every_tab(lab, tmp_path):
    monkey = Monkey(lab, 0, tmp_path)
    for document in [*DEGENERATE.values(), *map(hmmlab.load, resources.example_files())]:
        lab.session.open(Draft.of(document))
        for tab in TABS:
            lab.window.tab_area.show_tab(tab.key)
            pages = getattr(lab.tab.switcher, "buttons", {}).values()
            for page in pages or [None]:
                if page:
                    page.click()
                lab.window.setFocus()
                lab.press("Home", "Right", "End")
                monkey.check()
                assert not lab.window.tab_area.overlay.isVisible() or isinstance(
                    monkey.reply.error, hmmlab.Refusal
                )
