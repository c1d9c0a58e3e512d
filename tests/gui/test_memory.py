"""Editing for a long time does not fill the memory, and what is unsaved never passes as saved."""

import gc
import weakref

import pytest

from hmmlab.gui.state import session


def edit(lab, count):
    """The drafts after each of some edits."""
    drafts = []
    for number in range(count):
        lab.set_cell("transition", 0, 0, f"0.{number + 11}")
        drafts.append(lab.session.draft)
    return drafts


def leave_room_for(edits, lab, monkeypatch):
    draft = lab.session.draft
    size = draft.bytes_beyond(draft.with_model(transition=draft.model.transition.transposed()))
    monkeypatch.setattr(session, "_MOST_BYTES_TO_UNDO", edits * size)


@pytest.mark.parametrize(("room", "kept"), [(0, 5), (7, 7), (100, 10)])
def test_the_oldest_edits_are_forgotten_and_the_rest_undo_and_redo(lab, monkeypatch, room, kept):
    leave_room_for(room, lab, monkeypatch)
    drafts = [lab.session.draft, *edit(lab, 10)]
    lab.press(*["Ctrl+Z"] * 12)
    assert lab.session.draft is drafts[10 - kept]
    assert lab.session.is_modified == (kept < 10)
    lab.press(*["Ctrl+Y"] * 12)
    assert lab.session.draft is drafts[-1] and lab.session.is_modified


@pytest.mark.parametrize("saved", [1, 3, 6])
def test_only_the_draft_that_was_saved_passes_as_saved(lab, monkeypatch, tmp_path, saved):
    leave_room_for(0, lab, monkeypatch)
    on_disk = edit(lab, saved)[-1]
    lab.session.mark_saved(on_disk, tmp_path / "model.hmm.json", None)
    edit(lab, 8 - saved)
    for _ in range(7):
        assert lab.session.is_modified == (lab.session.draft is not on_disk)
        lab.press("Ctrl+Z")


@pytest.mark.parametrize("tab", ["Overview", "Check"])
def test_a_forgotten_table_is_freed_without_the_garbage_collector(lab, tab):
    def swap(first, second):
        lab.click_cell("transition", 0, 0)
        lab.type(f"{first} {second} 0.1")
        lab.press("Return")
        lab.session.undo_stack.clear()

    lab.show_tab(tab)
    gc.disable()
    try:
        swap(0.5, 0.4)
        table = weakref.ref(lab.session.draft.document.model.transition)
        swap(0.4, 0.5)
        swap(0.3, 0.6)
        assert table() is None
    finally:
        gc.enable()
