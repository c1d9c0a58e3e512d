"""Reading and writing files. The window, the command line and the API all come through here.

The formats are imported when first needed, to keep them off the start-up path.
"""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from ..base import Message, Refusal
from ..model import Document, Model, Sequence
from .disk import ANYTHING, stamp_of, write_atomically
from .disk import MODEL_SUFFIX as MODEL_SUFFIX
from .disk import refusals_about as refusals_about
from .reading import Ambiguity, Reading
from .reading import Corrections as Corrections

AnyPath = str | PathLike[str]


def load(path: AnyPath, corrections: Corrections | None = None) -> Document:
    """Read a model, with any sequences that it comes with, from a file of any format.

    Args:
        path: the file.
        corrections: the answers to any questions about how it is read, and any files that go with it.

    Returns:
        A Document, with `model` and `sequences`. Whatever was skipped is reported in a warning.

    Raises:
        Refusal: naming the place and the cause or, if the file is ambiguous, the corrections to choose from.

    >>> import hmmlab, pathlib
    >>> _ = pathlib.Path("m.py").write_text("pi = [1, 0]; A = [[0.9, 0.1], [0, 1]]; B = [[1, 0], [0, 1]]")
    >>> hmmlab.load("m.py").model.states
    ('0', '1')
    """
    return _read_with_warnings(Reading(Path(path), corrections or Corrections()), needs_model=True)


def load_observations(
    path: AnyPath, model: Model, corrections: Corrections | None = None
) -> tuple[Sequence, ...]:
    """Read the sequences in a file, as observations of a model.

    Args:
        path: the file.
        model: the model whose symbols or features, and whose states, the file uses.
        corrections: the answers to any questions about how it is read.

    Returns:
        The Sequences. Warnings and refusals are as in `load`.

    >>> import hmmlab, pathlib
    >>> model = hmmlab.Model.categorical([1], [[1]], [[0.2, 0.8]], symbols=["good", "bad"])
    >>> _ = pathlib.Path("seen.txt").write_text("good bad\\nbad ? bad")
    >>> sequences = hmmlab.load_observations("seen.txt", model, hmmlab.Corrections(split="lines"))
    >>> [tuple(each) for each in sequences]
    [('good', 'bad'), ('bad', None, 'bad')]
    """
    wanted = replace(corrections or Corrections(), content="observations")
    return _read_with_warnings(Reading(Path(path), wanted, model)).sequences


def _read_with_warnings(reading: Reading, *, needs_model: bool = False) -> Document:
    """Read for a Python caller, who gets warnings of what was skipped, and a question as a Refusal."""
    try:
        document = read(reading, needs_model=needs_model)
    except Refusal as refusal:
        if not (options := reading.options_after(refusal)):
            raise
        changes = (option.changes(reading.corrections).items() for option in options)
        ways = "; ".join(", ".join(f"{field}={value!r}" for field, value in each) for each in changes)
        raise Refusal(
            Message("{cause}. Pass Corrections with: {ways}", cause=refusal.message, ways=ways)
        ) from None
    for note in reading.notes:
        warnings.warn(f"{reading.path}: {note}", stacklevel=3)
    return document


def examine(path: AnyPath, corrections: Corrections | None = None, model: Model | None = None) -> Reading:
    """What a file is and what was understood of it, for a preview. Bad input raises nothing.

    Observations are read for `model`, if there is one.
    """
    from .importing import read_file

    return _examined(Reading(Path(path), corrections or Corrections(), model), read_file)


def examine_text(text: str, name: str, corrections: Corrections, model: Model | None) -> Reading:
    """Like `examine`, for text that was pasted. Messages call it `name`."""
    from .importing import read_text

    return _examined(Reading(Path(name), corrections, model), partial(read_text, text))


def _examined(reading: Reading, fill_in: Callable[[Reading], Document]) -> Reading:
    try:
        reading.document = fill_in(reading)
    except Ambiguity as ambiguity:
        reading.question = ambiguity.question
    except Refusal as refusal:
        reading.problem = refusal.at(reading.path).message
    return reading


def save(document: Document | Model, path: AnyPath, *, overwrite: bool = False) -> None:
    """Write a model file, or the format that the suffix names. A failure leaves what was there.

    Args:
        document: a Document, or a Model alone.
        path: the file, which ends in .hmm.json, .xlsx, .csv, .tsv, .npz, .py or .m.
        overwrite: whether to replace a file that holds anything more than an earlier model.

    >>> import hmmlab
    >>> model = hmmlab.Model.categorical([1], [[1]], [[0.2, 0.8]], symbols=["good", "bad"])
    >>> hmmlab.save(model, "weather.csv")
    >>> hmmlab.load("weather.csv").model == model
    True
    """
    from .output import ModelOutput

    whole = document if isinstance(document, Document) else Document(document)
    ModelOutput(Path(path), overwrite=overwrite).save(whole)


def save_bytes(data: bytes, path: Path) -> None:
    with refusals_about(path):
        write_atomically(path, data)


def written_suffixes() -> list[str]:
    from . import output

    return output.written_suffixes()


def save_model_file(document: Document, path: Path, earlier: str | None = ANYTHING) -> str:
    """Write a model file under any suffix, if `path` still has the stamp `earlier`. Gives its new stamp."""
    from .output import as_bytes

    with refusals_about(path):
        write_atomically(path, data := as_bytes(document, ".json"), earlier)
    return stamp_of(data)


def to_hmmlearn(model: Model) -> Any:
    """Make an hmmlearn estimator that gives the same answers. hmmlearn must be installed.

    Args:
        model: a model of symbols, counts or measurements, with no stop probabilities.

    Returns:
        A CategoricalHMM, PoissonHMM or GaussianHMM. Its states and symbols are indices into the model's.

    >>> import hmmlab
    >>> model = hmmlab.Model.categorical([1], [[1]], [[0.2, 0.8]], symbols=["good", "bad"])
    >>> hmmlab.to_hmmlearn(model).emissionprob_  # doctest: +SKIP
    array([[0.2, 0.8]])
    """
    from .writers.hmmlearn_code import build_estimator

    return build_estimator(model)


def from_hmmlearn(
    estimator: Any, *, states: Iterable[object] | None = None, symbols: Iterable[object] | None = None
) -> Model:
    """Make a Model from a fitted hmmlearn estimator.

    Args:
        estimator: a CategoricalHMM, GaussianHMM or PoissonHMM.
        states: names for its states, in order. By default they are numbered from 0.
        symbols: names for its symbols, likewise.

    >>> import hmmlab
    >>> model = hmmlab.Model.categorical([1], [[1]], [[0.2, 0.8]], symbols=["good", "bad"])
    >>> hmmlab.from_hmmlearn(hmmlab.to_hmmlearn(model), symbols=["good", "bad"]) == model  # doctest: +SKIP
    True
    """
    from .importing import read_estimator

    return read_estimator(estimator, states, symbols)


def read(reading: Reading, *, needs_model: bool = False) -> Document:
    """Read a file, and fill `reading` in. It raises the question or problem that `examine` would report."""
    from .importing import read_file

    with refusals_about(reading.path):
        return read_file(reading, needs_model=needs_model)
