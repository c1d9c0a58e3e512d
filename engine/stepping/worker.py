"""The engine thread. It works on the latest request only, and never touches a widget."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..base import progress
from ..model import Document
from .run import Run

# Quick work is finished even when overtaken, so that a held key still shows frames.
_PATIENCE = 0.05
# A job that takes longer than this to stop is inside one long library call, such as a compile.
SECONDS_TO_STOP = 0.15
_MOST_LEFT_BEHIND = 3
_EDITS_IN_A_ROW = 20  # One change to a model is seldom the last.


@dataclass(frozen=True, eq=False)
class Request:
    """Each job gives a list of frames. Those of `job` do not wait long for those of `later_job`."""

    document: Document
    sequence: int
    job: Callable[[Run], list[Any]]
    later_job: Callable[[Run], list[Any]] | None = None


class Reply(NamedTuple):
    request: Request
    frame: Any = None
    error: Exception | None = None
    is_early: bool = False  # If so, the later job's frames are missing, and another reply will follow.


class Worker:
    """Serves requests on the engine thread, and calls `publish` there with each reply.

    `progress` is (done, total) of the work.
    """

    def __init__(self, publish: Callable[[Reply], None]) -> None:
        self.progress = (0, 0)
        self._publish = publish
        self._latest: Request | None = None
        self._working_on: Request | None = None
        self._overtaken_at = math.inf
        self._stopping = self._is_behind = False
        self._changed = threading.Condition()
        self._threads: list[threading.Thread] = []  # Only the last one serves.
        self._start_thread()

    def submit(self, request: Request | None) -> None:
        """Replace whatever was asked before; None asks for nothing."""
        with self._changed:
            self._latest = request
            self._overtaken_at = min(self._overtaken_at, time.monotonic())
            self._changed.notify_all()

    def leave_stuck_job(self) -> None:
        """If an overtaken job has not stopped in time, leave it to end alone, and go on in a new thread."""
        with self._changed:
            is_stuck = self._working_on and time.monotonic() - self._overtaken_at > SECONDS_TO_STOP
            self._threads = [thread for thread in self._threads if thread.is_alive()]
            if is_stuck and len(self._threads) <= _MOST_LEFT_BEHIND:
                self._start_thread()

    def stop(self) -> None:
        """End the thread. A job that is stuck is not waited for."""
        self._stopping = True
        self.submit(None)
        self._threads[-1].join(SECONDS_TO_STOP)

    def _start_thread(self) -> None:
        self._working_on = None
        self._threads.append(threading.Thread(target=self._serve, name="engine", daemon=True))
        self._threads[-1].start()

    def _is_serving(self) -> bool:
        return not self._stopping and threading.current_thread() is self._threads[-1]

    def _serve(self) -> None:
        run: Run | None = None
        while request := self._next():
            early: list[Reply] = []
            try:
                with progress.watched_by(self._watcher(request, early)):
                    run = _run_for(request, run)
                    frames = request.job(run)
                    if request.later_job:
                        early.append(Reply(request, frames, is_early=True))
                        progress.report(0, 1)  # Frames that are late already do not wait at all.
                        frames = frames + request.later_job(run)
                    reply = Reply(request, frames)
            except progress.Abandoned:
                continue
            except Exception as error:
                run, reply = None, Reply(request, error=error)  # The run may have been left half updated.
            self._reply(reply)

    def _reply(self, reply: Reply) -> None:
        with self._changed:
            if self._is_serving():
                self._publish(reply)
                self._is_behind = reply.is_early
                if self._latest is reply.request and not reply.is_early:
                    self._latest = None

    def _next(self) -> Request | None:
        with self._changed:
            if self._is_serving():
                self._working_on = None
                self._changed.wait_for(lambda: self._latest or self._stopping)
            if not self._is_serving():
                return None
            self._working_on, self._overtaken_at, self.progress = self._latest, math.inf, (0, 0)
            return self._latest

    def _watcher(self, request: Request, early: list[Reply]) -> progress.Watcher:
        """Abandons an overtaken job, and sends the `early` reply if the later job is slow or behind."""
        began, thread = time.monotonic(), threading.current_thread()

        def watch(done: int, total: int) -> None:
            nonlocal began
            if early and (self._is_behind or not total or time.monotonic() - began > _PATIENCE):
                self._reply(early.pop())
                began = -math.inf
                with self._changed:  # The window paints far sooner with the interpreter to itself.
                    self._changed.wait_for(lambda: self._latest is not request, _PATIENCE)
            if (latest := self._latest) is not request or thread is not self._threads[-1]:
                same_document = latest is not None and latest.document is request.document
                if not same_document or time.monotonic() - began > _PATIENCE:
                    raise progress.Abandoned
            self.progress = (done, total)

        return watch


def _run_for(request: Request, run: Run | None) -> Run:
    """The last run if it will do, and otherwise one that takes over from it."""
    document, index = request.document, request.sequence
    if run and run.document is document and run.index == index:
        return run
    sequence = document.sequences[index] if index < len(document.sequences) else None
    is_edited = run and run.sequence is sequence and run.model is not document.model
    return Run(document, index, run, _EDITS_IN_A_ROW if is_edited else 1)
