"""The window's speed beside its goals: launch, steps, edits, drags, stalls, and stopping.

    python benchmarks/window.py               # the goals
    python benchmarks/window.py robot long    # some of them; --help lists them
    python benchmarks/window.py --wide        # every page, at one and ten times each kind of size

Keys and clicks are real events, and a time ends when the frame that they caused has been painted. A result is
the 95th percentile by the clock. The processor time beside it is disturbed less by a busy machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from scipy.sparse import csr_array

import hmmlab
from hmmlab import Document, Model, ParticleSettings
from hmmlab.engine.editing import worlds
from hmmlab.engine.editing.draft import Draft
from hmmlab.engine.model.document import World
from hmmlab.engine.model.scenes import Bookmark
from hmmlab.engine.stepping.timelines import StepSize
from hmmlab.gui.application import Collector, prepare_application
from hmmlab.gui.views.map import MapView
from hmmlab.gui.views.trellis import TrellisView
from hmmlab.gui.window import MainWindow

RANDOM = np.random.default_rng(0)
LEFT = Qt.MouseButton.LeftButton

BARE = """
import pyqtgraph as pg
application = pg.mkQApp()
window = pg.PlotWidget()
window.plot([1, 2, 3])
window.resize(1366, 800)
window.show()
while not window.windowHandle().isExposed():
    application.processEvents()
application.processEvents()
import time
print(time.process_time(), flush=True)
"""
# The program as it is launched, with `ready` called just before its window is shown.
LAUNCHING = """
import sys, time
from hmmlab.gui.launch import check_platform, open_window
check_platform()
from PySide6.QtCore import QTimer
from hmmlab.gui.window import MainWindow
def show(window, show=MainWindow.show):
    ready(window)
    show(window)
MainWindow.show = show
"""
OURS = f"""{LAUNCHING}
def ready(window):
    window.tab_area.drawn.connect(lambda: (window.repaint(), print(time.process_time(), flush=True)))
open_window(None)
"""
QUITTING = f"""{LAUNCHING}
def ready(window):
    def close_soon():
        print(time.time() + int(sys.argv[2]) / 1000, flush=True)
        QTimer.singleShot(int(sys.argv[2]), window.close)
    window.workspace.session.opened.connect(close_soon)
    if window.workspace.session.path:
        close_soon()
open_window(sys.argv[1])
"""


def clocks():
    """The clock and the processor time, in milliseconds."""
    return 1000 * np.array([time.perf_counter(), time.process_time()])


def random_document(states, symbols, ticks, particles=100, sequences=1):
    """Tables of two decimals, as people type them, unless there are too many cells for that."""

    def rows(count, width):
        shares = RANDOM.dirichlet(np.ones(width), count)
        return (
            shares
            if width > 20
            else (1 + np.array([RANDOM.multinomial(100 - width, p) for p in shares])) / 100
        )

    model = Model.categorical(rows(1, states), rows(states, states), rows(states, symbols))
    sampled = [hmmlab.sample(model, ticks, seed=seed) for seed in range(sequences)]
    return Document(model, sampled, ParticleSettings(particles))


def random_world(side, ticks, senses=("walls", "distance"), particles=100):
    world = worlds.new_world(World(worlds.plain_floor(side, side, 0.2), senses))
    sequences = [hmmlab.sample(world.model, ticks)] if ticks else []
    return replace(world, sequences=sequences, particles=ParticleSettings(particles))


def random_chain(states):
    """Each state leads to three others, anywhere."""
    cells = np.repeat(np.arange(states), 3), RANDOM.integers(states, size=3 * states)
    transition = csr_array((RANDOM.dirichlet(np.ones(3), states).ravel(), cells), (states, states))
    return Document(Model.of(np.full(states, 1 / states), transition))


class Bench:
    def __init__(self, title):
        self.title = title
        self.window = MainWindow()
        self.window.files.open_at_launch(None)
        self.window.resize(1366, 800)
        self.window.show()
        if not QTest.qWaitForWindowActive(self.window):
            raise SystemExit("The window has no focus, so keys would do nothing: start a window manager.")
        self.workspace, self.tab_area = self.window.workspace, self.window.tab_area
        self.playhead = self.workspace.playhead
        self.stall, self._felt = np.zeros(2), clocks()
        self._pulse = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer, timeout=self._feel)
        self._pulse.start()
        self._painted = {}
        for view in (MapView, TrellisView):
            view.picture = self._noting(view, view.picture)

    def _noting(self, view, picture):
        def noted(*arguments):
            picture(*arguments)
            self._painted[view] = clocks()

        return noted

    def _feel(self):
        now = clocks()
        self.stall, self._felt = np.maximum(self.stall, now - self._felt), now

    def timed(self, act, view=None):
        """From the action until its frames are on the screen, or only that of one kind of `view`."""
        loop, first = QEventLoop(), []

        def note():
            QApplication.sendPostedEvents()
            if not first and self._painted.get(view, began)[0] > began[0]:
                first.append(self._painted[view])

        self.tab_area.settled.connect(loop.quit)
        if view:
            self.tab_area.drawn.connect(note)
        self._felt = began = clocks()
        act()
        while not self.tab_area.is_settled:
            loop.exec()
        QApplication.processEvents()
        ended = clocks()
        self.tab_area.settled.disconnect(loop.quit)
        if view:
            self.tab_area.drawn.disconnect(note)
        self._feel()
        return (first[0] if first else ended) - began

    def wait(self, until, seconds=60):
        loop, deadline = QEventLoop(), time.monotonic() + seconds
        while not until() and time.monotonic() < deadline:
            QTimer.singleShot(2, loop.quit)
            loop.exec()

    def open(self, document, tab="overview"):
        self.timed(lambda: (self.tab_area.show_tab("overview"), self.playhead.first()))
        self.stall[:] = 0
        self.timed(lambda: self.workspace.session.open(Draft.of(document)))
        self.timed(lambda: self.tab_area.show_tab(tab))

    def key(self, key, view=None):
        return self.timed(lambda: QTest.keyClick(self.tab_area, key), view)

    def steps(self, count):
        return [self.key(key) for key in (Qt.Key.Key_Right, Qt.Key.Key_Left) for _ in range(count // 2)]

    def edits(self, count, untimed=2):
        """A transition is typed over. The first few edits load the compiled loops, and are left out."""
        view = self.window.editor.sections["transition"].view
        table = view.sheet_model.sheet.table
        column = int(table.row(0).argmax())
        times = []
        # A larger change would leave a row whose rounding a long run asks about.
        for change, _ in zip(cycle((-1e-7, 0)), range(untimed + count)):
            view.setFocus()
            view.setCurrentIndex(view.model().index(0, column))
            QTest.keyClick(view, Qt.Key.Key_F2)
            editor = QApplication.focusWidget()
            editor.setText(f"{table.value(0, column) + change:.12g}")
            QApplication.processEvents()
            enter = partial(QTest.keyClick, editor, Qt.Key.Key_Return)
            times.append(self.timed(lambda e=enter: (e(), QApplication.sendPostedEvents()), TrellisView))
        self.window.setFocus()
        return times[untimed:]

    def drags(self, count, slider=None, view=None):
        """A slider, by default the first parameter's, moved to new values. The first 20 are left out."""
        slider = slider or self.window.editor.parameters.rows[0].slider
        points = [
            QPoint(round(x), slider.height() // 2) for x in np.linspace(10, slider.width() - 10, count + 21)
        ]
        self.timed(lambda: QTest.mousePress(slider, LEFT, pos=points[0]))
        times = [self.timed(partial(QTest.mouseMove, slider, point), view) for point in points[1:]]
        QTest.mouseRelease(slider, LEFT, pos=points[-1])
        return times[20:]

    def report_steps(self, what, goal, tick, count):
        times = {}
        for key in self.tab_area.keys:
            self.timed(partial(self.tab_area.show_tab, key))
            # Learning runs until it converges, or has enough iterations to step through.
            self.wait(lambda: not self.workspace.tasks.running or self.playhead.timeline.length > 32, 3)
            self.timed(self.workspace.tasks.cancel_all)
            self.timed(lambda: self.playhead.move_to_tick(min(tick, self.playhead.timeline.length // 2)))
            if self.playhead.is_enabled:
                times[key] = self.steps(count)
        self.timed(lambda: self.tab_area.show_tab("overview"))
        self.report_slowest(what, goal, times)

    def report_slowest(self, what, goal, times):
        slowest = max(times, key=lambda key: np.percentile(times[key], 95, axis=0)[0])
        self.report(f"{what}, on the slowest tab ({slowest})", goal, times[slowest])

    def report_stall(self):
        self.report("Longest stall", 100, [self.stall])

    def report(self, what, goal, times):
        (clock, processor), median = np.percentile(times, 95, axis=0), np.median(times, axis=0)[1]
        verdict = "" if goal is None else "met" if clock <= goal else "**missed**"
        figures = (
            f"{goal} ms" if goal else "",
            f"{clock:.0f} ms",
            verdict,
            "" if np.isnan(median) else f"{processor:.0f} / {median:.1f} ms",
        )
        print_row(self.title, what, *figures)


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def launch(bench):
    """Launch"""
    # Both get their bytecode from a cache, as installed packages do. The first round fills it.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(Path(os.environ["XDG_DATA_HOME"], "bytecode"))

    def seconds(script):
        began = time.perf_counter()
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
            processor = float(process.stdout.readline())
            elapsed = time.perf_counter() - began
            process.kill()
            return elapsed, processor

    bare, ours = np.median([(seconds(BARE), seconds(OURS)) for _ in range(6)][1:], axis=0)
    (clock, processor), what = (
        ours / bare,
        f"To the first frame ({ours[0]:.2f} s), over a bare pyqtgraph window's",
    )
    print_row(
        bench.title, what, "2×", f"{clock:.2f}×", "met" if clock <= 2 else "**missed**", f"{processor:.2f}×"
    )


def classroom(bench):
    """10 states, 300 ticks"""
    bench.open(random_document(10, 6, 300))
    bench.report_steps("Step by tick", 16, 150, 40)
    bench.playhead.set_step_size(StepSize.CELL)
    bench.report_steps("Step by cell", 16, 150, 40)
    bench.report_stall()


def drag(bench):
    """10 states, 300 ticks"""

    def formulas(rows, columns, name):
        other = f"{name}/{columns - 1}"
        return [[f"1-{name}" if i % columns == j else other for j in range(columns)] for i in range(rows)]

    bench.open(random_document(10, 6, 300))
    bench.timed(bench.playhead.last)
    bench.report(
        "The slowest of the first 20 edits, which loads the compiled loops",
        None,
        [np.max(bench.edits(20, 0), axis=0)],
    )
    bench.report("Edit, at the last tick", 16, bench.edits(60, 0))
    bench.report("Drag a probability", 16, bench.drags(70, bench.window.editor.sections["transition"].slider))
    tables = formulas(10, 10, "slip"), formulas(10, 6, "error")
    model = Model.categorical([0.1] * 10, *tables, parameters={"slip": 0.1, "error": 0.2})
    bench.open(Document(model, [hmmlab.sample(model, 300)]))
    bench.timed(bench.playhead.last)
    bench.report("Drag a parameter", 16, bench.drags(70))


def whatif(bench):
    """What if"""
    section = bench.window.editor.sections["transition"]

    tasks, loop = bench.workspace.tasks, QEventLoop()
    tasks.changed.connect(loop.quit)

    def choose(column):
        point = section.view.visualRect(section.model.index(0, column)).center()
        bench.timed(lambda: QTest.mouseClick(section.view.viewport(), LEFT, pos=point))
        while tasks.running:
            loop.exec()

    for states, symbols, ticks in ((3, 2, 8), (10, 6, 300)):
        bench.open(random_document(states, symbols, ticks))
        bench.timed(bench.playhead.last)
        question = bench.tab_area.tab.explanation.question
        choose(0)
        bench.timed(partial(question.choose, True))
        # The first few may load the compiled loops.
        times = [bench.timed(partial(choose, k % states)) for k in range(1, 25)][4:]
        bench.report(
            f"From a click to a curve of 101 points, at {states} states and {ticks} ticks", 100, times
        )
        question.choose(False)


def at_scale(bench, document):
    bench.open(document)
    length = len(document.sequences[0])
    bench.report("First sweep to the last tick", None, [bench.timed(bench.playhead.last)])
    bench.report("Edit, at the last tick, to the exact plots", 100, bench.edits(6))
    jumps = [partial(bench.playhead.move_to_place, tick) for tick in RANDOM.integers(1, length, 20).tolist()]
    bench.report("Jump to any tick", None, list(map(bench.timed, jumps)))
    bench.report_steps("Step", 33, length // 2, 20)
    bench.report_stall()


def long(bench):
    """8 states, 1,000,000 ticks"""
    at_scale(bench, random_document(8, 6, 1_000_000))


def dense(bench):
    """500 dense states, 2,000 ticks"""
    at_scale(bench, random_document(500, 20, 2_000))


def symbols(bench):
    """15,000 symbols, 20,000 ticks"""
    at_scale(bench, random_document(12, 15_000, 20_000))


def grid(bench):
    """50 × 50 grid, 1,000 ticks"""
    at_scale(bench, random_world(50, 1_000, ("distance",)))


def slider(bench):
    """50 × 50 grid, 30 ticks"""
    bench.open(random_world(50, 30, ("walls",)), "map")
    bench.timed(bench.playhead.last)
    bench.report("Drag a parameter", 100, bench.drags(30))


def robot(bench):
    """50 × 50 grid, 10,000 particles"""
    keys = [Qt.Key.Key_W, Qt.Key.Key_A, Qt.Key.Key_S, Qt.Key.Key_D]
    for ticks in (0, 1_000):
        bench.open(random_world(50, ticks, particles=10_000), "map")
        bench.timed(bench.playhead.last)
        times = [bench.key(keys[way], MapView) for way in RANDOM.integers(4, size=100)]
        bench.report(f"A move of the robot to both maps, after {ticks:,} ticks", 33, times)


def ticks(bench):
    """A table of 1,000,000 ticks, with actions and two sensors"""
    sensors = {"range": {"family": "gaussian", "means": [2.5, 0.4], "sds": [0.5, 0.1]}}
    sensors["camera"] = {
        "family": "categorical",
        "symbols": ["gap", "wood"],
        "probabilities": [[0.8, 0.2], [0.3, 0.7]],
    }
    model = Model.of([0.5, 0.5], {"wait": [[0.9, 0.1], [0.1, 0.9]], "push": [[1, 0], [0.9, 0.1]]}, sensors)
    bench.open(Document(model, [hmmlab.sample(model, 1_000_000)]))
    table = bench.window.editor.observations.table
    bench.window.editor.scroller.ensureWidgetVisible(table)
    table.setFocus()
    table.go_to(500_000, 1, arrows=True)

    def press(key):
        return bench.timed(
            lambda: (QTest.keyClick(QApplication.focusWidget(), key), QApplication.sendPostedEvents())
        )

    bench.report("Page down", 33, [press(Qt.Key.Key_PageDown) for _ in range(30)])
    bench.report("Edit a tick", 100, [(press(Qt.Key.Key_1), press(Qt.Key.Key_Return))[1] for _ in range(10)])
    bench.report_stall()


def particles(bench):
    """1,000,000 particles"""
    bench.open(random_document(10, 6, 300, 1_000_000))
    bench.timed(lambda: bench.playhead.move_to_place(5))
    for tab in ("overview", "particles"):
        bench.timed(partial(bench.tab_area.show_tab, tab))
        bench.report(f"Step to a new tick ({tab})", 33, [bench.key(Qt.Key.Key_Right) for _ in range(20)])
    bench.report_stall()


def stop(bench):
    """A random sparse chain of 40,000 states"""
    document, tab_area, cancels, quits = random_chain(40_000), bench.tab_area, [], []
    for milliseconds in (20, 100, 300):  # Into the search for the stationary distribution.
        bench.open(replace(document, title=str(milliseconds)), "model")
        bench.workspace.view_state.page_wanted.emit(2)
        bench.wait(lambda: False, milliseconds / 1000)
        cancels.append(bench.timed(tab_area.cancel))
        bench.timed(lambda: (tab_area.show_tab("model"), bench.workspace.view_state.page_wanted.emit(0)))
    bench.report("Cancel, to the next frame", 500, cancels)
    bench.timed(partial(bench.workspace.view_state.page_wanted.emit, 2))
    bench.report_stall()
    with tempfile.TemporaryDirectory() as folder:
        hmmlab.save(replace(document, view=Bookmark(tab="model", page=2)), path := Path(folder, "a.hmm.json"))
        for milliseconds in (100, 400, 1000):
            command = [sys.executable, "-c", QUITTING, path, str(milliseconds)]
            asked = float(subprocess.run(command, capture_output=True, check=True).stdout)
            quits.append((1000 * (time.time() - asked), np.nan))
    bench.report("Quit, to the end of the process", 500, quits)


def every_page(bench, make):
    """Any page that takes more than ten seconds is cancelled."""
    bench.open(make())
    tab_area, tasks, firsts, steps = bench.tab_area, bench.workspace.tasks, {}, {}
    deadline = QTimer(singleShot=True, interval=10_000, timeout=tab_area.cancel)
    for key in tab_area.keys:
        for page in range(9):
            deadline.start()
            took = bench.timed(partial(tab_area.show_tab, key))
            if page == (len(tab_area.tab.switcher.buttons) if tab_area.tab.switcher else 1):
                break
            took += bench.timed(partial(bench.workspace.view_state.page_wanted.emit, page))
            took += bench.timed(lambda: bench.playhead.move_to_place(bench.playhead.timeline.places * 3 // 4))
            firsts[name := f"{key} {page + 1}"] = [took]
            if not deadline.isActive():
                break
            bench.wait(lambda: not tasks.running, 1)
            bench.timed(tasks.cancel_all)
            steps[name] = bench.steps(6)
    deadline.stop()
    bench.report_slowest("First frame, far into the run", None, firsts)
    bench.report_slowest("Step", 33, steps)
    bench.timed(lambda: (tab_area.show_tab("forward"), bench.playhead.move_to_place(3)))
    bench.report("Edit, at tick 3", 100, bench.edits(2, 0))
    bench.report_stall()


def numeric_document(states, ticks, features=2):
    chain = random_document(states, 2, 1).model
    means = RANDOM.normal(0, 3, (states, features))
    model = Model.gaussian(chain.initial.row(0), chain.transition.dense(), means, np.ones_like(means))
    return Document(model, [hmmlab.sample(model, ticks)])


GOALS = (launch, classroom, drag, whatif, long, dense, symbols, grid, slider, robot, ticks, particles, stop)
WIDE = {
    "ticks-1": ("3 Gaussian states, 200,000 ticks", partial(numeric_document, 3, 200_000)),
    "ticks-10": ("3 Gaussian states, 2,000,000 ticks", partial(numeric_document, 3, 2_000_000)),
    "sequences-1": ("2,000 sequences of 15 ticks", partial(random_document, 6, 30, 15, sequences=2_000)),
    "sequences-10": ("20,000 sequences of 15 ticks", partial(random_document, 6, 30, 15, sequences=20_000)),
    "states-1": ("200 Gaussian states, 500 ticks", partial(numeric_document, 200, 500)),
    "states-10": ("2,000 Gaussian states, 500 ticks", partial(numeric_document, 2_000, 500)),
    "symbols-1": ("30 states, 10,000 symbols", partial(random_document, 30, 10_000, 2_000)),
    "symbols-10": ("30 states, 100,000 symbols", partial(random_document, 30, 100_000, 2_000)),
    "map-1": ("60 × 60 grid, 200 ticks", partial(random_world, 60, 200)),
    "map-10": ("190 × 190 grid, 200 ticks", partial(random_world, 190, 200)),
}
CASES = {case.__name__: (case.__doc__, case) for case in GOALS} | {
    name: (title, partial(every_page, make=make)) for name, (title, make) in WIDE.items()
}


def measure(title, case):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ.update(XDG_CONFIG_HOME=home, XDG_DATA_HOME=home)
        prepare_application()
        bench = Bench(title)
        collector = Collector()
        case(bench)
        collector.timer.stop()
        bench.workspace.session.undo_stack.setClean()
        bench.window.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--wide", action="store_true", help="every page, on documents of each large shape")
    parser.add_argument("--here", action="store_true", help="run in this process, with no heading")
    arguments = parser.parse_args()
    if not arguments.here:
        print_row("Document", "What", "Goal", "Result", "", "Processor, p95 / median")
        print_row(*["---"] * 6)
    for name in arguments.cases or (WIDE if arguments.wide else [case.__name__ for case in GOALS]):
        if arguments.here:
            measure(*CASES[name])
        else:  # A process each, so that none inherits another's memory or compiled loops.
            subprocess.run([sys.executable, __file__, "--here", name], check=True)


if __name__ == "__main__":
    main()
