"""Which of the document's scenes is on show, and the edits to them."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from ...engine.model.scenes import Scene
from ..language import tr
from .session import Session


class Lesson(QObject):
    """`moved` asks for the scene's view to be shown, and `changed` follows any change at all."""

    moved = Signal()
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.index: int | None = None
        self.is_asking = False
        self.offered: Path | None = None  # The lesson to take next.
        self.scenes = session.draft.scenes
        self._session = session
        self._has_left_scene = False
        session.changed.connect(self._follow)
        session.undo_stack.indexChanged.connect(self._catch_up)
        session.opened.connect(self.close)

    @property
    def scene(self) -> Scene | None:
        return None if self.index is None else self.scenes[self.index]

    def show(self, index: int, *, may_ask: bool = True) -> None:
        """Show a scene, if there is one. It puts its question first."""
        if 0 <= index < len(self.scenes):
            self.index, self.is_asking = index, may_ask and bool(self.scenes[index].question)
            self.moved.emit()
            self.changed.emit()

    def go_on(self) -> None:
        if self.index is not None:
            self.show(self.index + (not self.is_asking), may_ask=not self.is_asking)

    def go_back(self) -> None:
        """Retrace `go_on`: from an answer to its question, and from there to the scene before."""
        if self.index is not None:
            is_answer = bool(self.scenes[self.index].question) and not self.is_asking
            self.show(self.index - (not is_answer), may_ask=is_answer)

    def offer(self, lesson: Path | None) -> None:
        self.offered = lesson
        self.changed.emit()

    def close(self) -> None:
        self.index, self.is_asking, self._has_left_scene = None, False, False
        self.offer(None)

    def add(self, scene: Scene) -> None:
        """Put a scene after the one on show, or else last."""
        at = len(self.scenes) if self.index is None else self.index + 1
        self._edit(tr("Add Scene"), [*self.scenes[:at], scene, *self.scenes[at:]], at)

    def rewrite(self, at: int, scene: Scene) -> None:
        self._edit(tr("Edit Scene"), [*self.scenes[:at], scene, *self.scenes[at + 1 :]], at)

    def move(self, at: int, to: int) -> None:
        scenes = list(self.scenes)
        scenes.insert(to, scenes.pop(at))
        self._edit(tr("Move Scene"), scenes, to)

    def remove(self, at: int) -> None:
        self._edit(tr("Remove Scene"), [*self.scenes[:at], *self.scenes[at + 1 :]], max(at - 1, 0))

    def _edit(self, name: str, scenes: list[Scene], shown: int) -> None:
        self._session.edit(name, lambda draft: replace(draft, scenes=tuple(scenes)))
        self.show(shown, may_ask=False)

    def _follow(self) -> None:
        """After an undo or a redo, go to a scene that has come, or else stay, or else go back by one."""
        scenes, before, scene = self._session.draft.scenes, self.scenes, self.scene
        if scenes is before:
            return
        self.scenes = scenes
        if len(scenes) == len(before) + 1 or (self.index is not None and len(scenes) > len(before)):
            self.index = next((at for at, each in enumerate(scenes) if each not in before), self.index)
        elif scene and scene in scenes:
            self.index = scenes.index(scene)
        elif len(scenes) < len(before) and self.index is not None:
            self.index = min(max(self.index - 1, 0), len(scenes) - 1) if scenes else None
        self._has_left_scene = len(scenes) != len(before) and self.scene != scene
        self.is_asking &= bool(self.scene and self.scene.question and not self._has_left_scene)
        self.changed.emit()

    def _catch_up(self) -> None:
        """The view follows only once the edit is whole."""
        has_left, self._has_left_scene = self._has_left_scene, False
        if has_left and self.scene:
            self.moved.emit()
