"""A file that some work will end by writing. What can be checked is checked before the work."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

from ..base import Message, Refusal, limits
from ..model import Document
from ..model.document import AnyDocument
from . import bounds, disk, model_file, replacing
from .disk import MODEL_SUFFIX, refusals_about
from .writers import hmmlearn_code, matlab_code, npz
from .writers.losses import SequencesDoNotFit, check_plain
from .writers.spreadsheet import EXCEL_ROWS, write_csv, write_xlsx

# By the suffix of the file. Text is saved as UTF-8.
WRITERS: dict[str, replacing.Writer] = {
    ".json": model_file.write,
    ".xlsx": write_xlsx,
    ".csv": write_csv,
    ".tsv": partial(write_csv, separator="\t"),
    ".npz": npz.write,
    ".py": hmmlearn_code.write,
    ".m": matlab_code.write,
}
# Scripts are for other programs to read, so our limits do not apply to them.
_SCRIPTS = {".py": hmmlearn_code.FORM, ".m": matlab_code.FORM}
_A_ROW_A_TICK = {".xlsx": EXCEL_ROWS, ".csv": bounds.LINES, ".tsv": bounds.LINES}
_LONGEST_STEM = 50
_SURELY = 0.9  # The share of an estimate that a file is taken to need at least.


class Output:
    """A file that will be written later. It never replaces what another program has written meanwhile."""

    def __init__(self, path: Path, form: replacing.EarlierOutput | None = None) -> None:
        """With a `form`, a file that is already there must have it, as an earlier output would."""
        self.path = path
        with refusals_about(path):
            disk.writable_target(path)
            self._stamp = disk.stamp(path)
            if form:
                replacing.check_form(path, form)

    def check_room(self, size: int) -> None:
        with refusals_about(self.path):
            disk.check_room(self.path, size)

    def write(self, data: disk.Content) -> None:
        """Write the file or, if another program has changed or locked it meanwhile, a new one beside it."""
        with refusals_about(self.path):
            try:
                disk.write_atomically(self.path, data, self._stamp)
            except Refusal as refusal:
                raise self._kept_beside(refusal, data, self.path.suffix) from None

    def _kept_beside(self, refusal: Refusal, data: disk.Content, suffix: str) -> Refusal:
        """Writes `data` under a name that is free, if it can, and adds that name to the refusal."""
        stem = self.path.stem.removesuffix(".hmm")[:_LONGEST_STEM]
        ending = MODEL_SUFFIX if suffix == ".json" else suffix
        names = (self.path.with_name(f"{stem}_{number}{ending}") for number in count(2))
        free = next(name for name in names if not (disk.exists(name) or name.is_symlink()))
        try:
            disk.write_atomically(free, data, None)
        except Refusal:
            return refusal
        return Refusal(Message("{cause}. The result is in {path}", cause=refusal.message, path=free))


class ModelOutput(Output):
    """An output that takes a document, in the format that its suffix names."""

    def __init__(self, path: Path, *, overwrite: bool = False) -> None:
        """Without `overwrite`, a file that is already there may hold a model and nothing more."""
        self._suffix = suffix = path.suffix.lower() or ".json"
        if suffix not in WRITERS:
            template = "{suffix} cannot be written; the name may end in {known}"
            raise Refusal(Message(template, suffix=suffix, known=", ".join(written_suffixes()))).at(path)
        super().__init__(path)
        if overwrite:
            return
        with refusals_about(path):
            if suffix in _SCRIPTS:
                replacing.check_form(path, _SCRIPTS[suffix].match)
            else:
                replacing.check_model(path, suffix, WRITERS[suffix])

    def check_size(self, document: Document, *, sampled: int = 0, states: int | None = None) -> None:
        """Refuse now what would be too large with `sampled` more ticks, or with that many `states`."""
        with refusals_about(self.path):
            check_size(document, self._suffix, sampled, states)

    def check_growth(self, document: Document, times: float) -> None:
        """Refuse now a text that would have too many bytes, were its sequences so many `times` as long."""
        if self._suffix in (".json", ".csv", ".tsv"):
            with refusals_about(self.path):
                whole, bare = (
                    len(as_bytes(each, self._suffix)) for each in (document, Document(document.model))
                )
                with _would_not_open():
                    limits.FILE_BYTES.check(bare + int(_SURELY * times * (whole - bare)))

    def save(self, document: Document, *, is_costly: bool = False) -> None:
        """Write the document. If it `is_costly` and the format refuses it, it is saved in another format."""
        with refusals_about(self.path):
            try:
                data = as_bytes(document, self._suffix)
            except Refusal as refusal:
                raise (self._rescued(refusal, document) if is_costly else refusal) from None
        self.write(data)

    def _rescued(self, refusal: Refusal, document: Document) -> Refusal:
        for suffix in (each for each in (".json", ".npz") if each != self._suffix):
            with suppress(Refusal):
                return self._kept_beside(refusal, as_bytes(document, suffix), suffix)
        return refusal


def written_suffixes() -> list[str]:
    return [MODEL_SUFFIX, *sorted(WRITERS.keys() - {".json"})]


def as_bytes(document: Document, suffix: str) -> bytes:
    """What the file will hold. It has passed the checks that opening it will make."""
    check_size(document, suffix)
    try:
        written = WRITERS[suffix](document)
        data = written.encode() if isinstance(written, str) else written
    except UnicodeEncodeError:
        raise Refusal(Message("a name or a note holds half of a Unicode character")) from None
    if suffix not in _SCRIPTS:
        with _would_not_open():
            limits.FILE_BYTES.check(len(data))
            if suffix == ".json":  # The other writers read back all that they write.
                bounds.VALUES.check(bounds.json_values(data))
    return data


def check_size(
    document: AnyDocument, suffix: str = ".json", sampled: int = 0, states: int | None = None
) -> None:
    """Refuse a document that is too large to open again. It counts only what every format has to store."""
    if suffix != ".json":
        check_plain(document.model, suffix, holds_values=suffix in _SCRIPTS)
    if suffix in _SCRIPTS:
        return
    model, sequences = document.model, document.sequences
    size, sensors = states or model.size, model.emission.sensors.values()
    cells = size * (1 + sum(sensor.table.shape[1] for sensor in sensors))
    cells += sum(
        len(t.entries[0]) if t.is_sparse and not states else size**2 for t in model.transitions.values()
    )
    width = sum(len(sensor.features) or 1 for sensor in sensors) + bool(model.actions)
    values = sum(len(s) * (width + (s.states is not None) + (s.labels is not None)) for s in sequences)
    lengths = [*map(len, sequences), *[sampled] * (sampled > 0)]
    with _would_not_open():
        bounds.VALUES.check(cells)
    with _would_not_open(SequencesDoNotFit):
        bounds.SEQUENCES.check(len(lengths))
        limits.TICKS.check(max(lengths, default=0))
        bounds.VALUES.check(cells + values + sampled * (width + 1))
        if rows := _A_ROW_A_TICK.get(suffix):
            rows.check(sum(lengths))


@contextmanager
def _would_not_open(kind: type[Refusal] = Refusal) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        template = "the file would be too large to open again: {cause}"
        raise kind(Message(template, cause=refusal.message)) from None
