"""Reads files from their bytes to a document, and accounts for all that they hold.

Two rules stand between the readers and the user. A line that no reader marked is listed as skipped or, if it
holds data, asked about. And each option of a question is tried before it is offered.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..base import Message, Refusal, limits
from ..base.messages import part_name
from ..base.names import as_name
from ..model import Categorical, Document, Emission, Model, ModelParts, Sequence
from ..model.document import DocumentParts
from ..model.emissions.transforms import transforms_of
from ..model.sequence import encode_together
from . import disk, model_file
from .formats import read_format, with_formats
from .formats.arrays import estimator_variables
from .listing import COMMENT, NOT_USED, TEXT, shortened
from .observation_text import Vocabulary
from .observations.data import read_data
from .observations.target import Target, starting_model
from .observations.transforming import (
    read_for_model,
    started_from,
    transformed_as_asked,
    with_saved_transforms,
)
from .reading import Ambiguity, Corrections, NoModel, Reading
from .source import Found, Source
from .tables.assembly import assemble, check_orientation
from .tables.labelled import Tables
from .tables.named_arrays import read_variables

# Trying an option reads the files again, so the options of a long file are offered untried.
_MOST_BYTES_TRIED = 2**21
_WORD = re.compile(r"""[^\s,;，；、|=:"'()\[\]{}]+""")
_NUMERAL = re.compile(r"\W{0,2}\d[^\W\d]{0,2}(?![^\W\d])")
_LIST = re.compile(r"\[\s*\d*\.\d+[\s,]+\d*\.?\d")
_COMMENT = re.compile(r"\s*(?:#|%|//)")
_UNICODE = ("ascii", "utf")


def read_file(reading: Reading, *, needs_model: bool = False) -> Document:
    """Read the files of `reading`, filling it in on the way so that it is of use even after a refusal."""
    sources = [_source(disk.read_bytes(reading.path), reading.path, reading)]
    reading.stamp = disk.stamp_of(sources[0].data)
    for path in map(Path, reading.corrections.with_files or ()):
        try:
            sources.append(_source(disk.read_bytes(path), path, reading))
        except Refusal as refusal:
            raise refusal.at(path) from None
    return read_sources(sources, reading, needs_model=needs_model)


def read_text(text: str, reading: Reading) -> Document:
    data = text.encode(errors="replace")
    limits.FILE_BYTES.check(len(data))
    return read_sources([Source(data, Path(), ["utf-8"])], reading)


def read_estimator(
    estimator: Any, states: Iterable[object] | None, symbols: Iterable[object] | None
) -> Model:
    """The model in an hmmlearn estimator, with the names that are given."""
    given = [None if names is None else tuple(map(as_name, names)) for names in (states, symbols)]
    reading = Reading(Path(), Corrections(state_names=given[0], symbol_names=given[1]))
    found = Found(variables=estimator_variables(estimator))
    return _read_model(read_variables(found, reading), found, reading).model


def read_sources(sources: list[Source], reading: Reading, *, needs_model: bool = False) -> Document:
    """The document that the sources hold together. A question offers only the options that work."""
    try:
        return _read(sources, reading, needs_model)
    except Ambiguity as ambiguity:
        text, options = ambiguity.question
    if len(options) * sum(len(source.data) for source in sources) > _MOST_BYTES_TRIED:
        raise reading.ask(text, options)
    working, faults = [], []
    for option in options:
        try:
            _read(
                sources, Reading(reading.path, option.corrections, reading.model, reading.model_only), False
            )
        except Ambiguity:
            pass  # It settles this question, and the next will be asked in its turn.
        except Refusal as refusal:
            faults.append(refusal.message)
            continue
        working.append(option)
    if not working:
        raise Refusal(Message("{doubt}; besides, {cause}", doubt=text, cause=faults[0]))
    raise reading.ask(text, working)


def _source(data: bytes, path: Path, reading: Reading) -> Source:
    """A file with its possible encodings. --encoding covers several files, of which some may be UTF-8."""
    named, are_several = reading.corrections.encoding, bool(reading.corrections.with_files)
    encodings = (
        ["utf-8"] * (are_several or reading.model_only) + [named.lower().removesuffix("-sig")]
        if named
        else []
    )
    return Source(data, path, encodings, are_several)


def _read(sources: list[Source], reading: Reading, needs_model: bool) -> Document:
    found = Found()
    for source in sources:
        try:
            read_format(source, found, reading)
        except Refusal as refusal:
            raise refusal if source is sources[0] else refusal.at(source.path.name) from None
        finally:
            _note_encoding(source, reading)
    document = _read_document(found, reading, needs_model)
    _account_for_the_rest(document.model, reading)
    return document


def _note_encoding(source: Source, reading: Reading) -> None:
    """No detector is reliable on small files, so the user is told of any encoding but Unicode."""
    if source.encoding and not source.encoding.startswith(_UNICODE):
        reading.understand(encoding=source.encoding)
        if not source.encodings:
            template = (
                "{file} is not Unicode, and was read as {name}. If names look wrong, give its encoding."
            )
            reading.notes.append(Message(template, file=source.path.name, name=source.encoding))


def _account_for_the_rest(model: Model, reading: Reading) -> None:
    """List the lines that no reader marked, and ask about those that hold numbers or symbols."""
    target, fewest = Target(model.emission), 1 if reading.content == "observations" else 2
    for listing in reading.listings:
        for line, row in list(listing.left_over()):
            text = " ".join(filter(None, row))
            role = COMMENT if _COMMENT.match(text) else listing.rest or TEXT
            # Code is full of numbers, but a model with no emissions may have lost its table there.
            is_a_literal = (
                role is not COMMENT and (role is TEXT or not model.emission.columns) and _LIST.search(text)
            )
            if is_a_literal or (role is TEXT and _holds_data(text, target.symbols, fewest)):
                template = 'line {line}: "{text}" holds data that has no place in this reading'
                reading.check_may_skip(listing.placed(Message(template, line=line, text=shortened(text))))
                role = NOT_USED
            listing.skip([line], role, text)
        reading.notes += listing.notes()


def _holds_data(text: str, symbols: Vocabulary | None, fewest: int) -> bool:
    """Whether the line has some numbers, dates or symbols, and they are most of its words."""
    words = _WORD.findall(text[:1000])
    values = sum(bool(_NUMERAL.match(word) or (symbols and symbols.knows(word))) for word in words)
    return values >= fewest and 3 * values >= 2 * len(words)


def _read_document(found: Found, reading: Reading, needs_model: bool) -> Document:
    wanted, tables = reading.corrections.content, read_variables(found, reading)
    if found.document and tables.by_part:
        raise Refusal(Message("a model file holds the whole model, so only observations can go with it"))
    if found.document:
        document = _with_own_model(found.document, found, reading)
    elif tables.by_part:
        document = _read_model(tables, found, reading)
    elif needs_model or wanted == "model":
        raise NoModel(
            with_formats(Message("no model was found in it; observations are opened after a model"))
        )
    else:
        return _read_observations(found, reading)
    if wanted == "observations":
        return _read_observations(Found(sequences=list(document.sequences)), reading, document.model.emission)
    return transformed_as_asked(document, reading, transforms_of(document.model.emission))


def _read_observations(found: Found, reading: Reading, source: Emission | None = None) -> Document:
    if not found.has_observations:
        raise Refusal(with_formats(Message("no observations were found in it")))
    reading.content, reading.is_own, model = "observations", False, reading.model
    if model and not any(sensor.columns for sensor in model.emission.sensors.values()):
        raise Refusal(Message("the model has no emissions, so it cannot take observations"))
    sequences, emission = read_data(found, Target.of(model) if model else Target(), reading)
    if not any(map(len, sequences)):
        raise Refusal(Message("it holds no observations"))
    encode_together(sequences, emission)
    document = Document(model or starting_model(emission, sequences), tuple(sequences))
    return read_for_model(document, reading, source) if model else started_from(document, reading, source)


def _with_own_model(document: Document, found: Found, reading: Reading) -> Document:
    """Apply the corrections that a model file allows: another initial time, and more observations."""
    wanted, model = reading.corrections, document.model
    if wanted.content == "observations" and not found.has_observations:
        return document
    if wanted.transposed or wanted.start or wanted.state_names or wanted.symbol_names or wanted.partial:
        raise Refusal(Message("a model file states its own names and tables; to change them, edit it"))
    if wanted.initial_time not in (None, model.initial_time):
        document = replace(document, model=replace(model, initial_time=wanted.initial_time or 0))
    reading.draft = document
    reading.understand(initial_time=document.model.initial_time)
    if not found.has_observations:
        return document
    added, _ = read_data(found, Target.of(model), reading)
    more = read_for_model(Document(model, tuple(added)), reading)
    model = replace(document.model, emission=more.model.emission)
    return replace(document, model=model, sequences=(*filter(len, document.sequences), *more.sequences))


def _read_model(tables: Tables, found: Found, reading: Reading) -> Document:
    reading.content = "matrix" if reading.block else "model"
    transforms = found.settings.pop("transforms", None)
    extras = model_file.read_settings(found.settings)
    as_saved = assemble(tables, found, reading)
    named = _renamed(as_saved, reading)
    reading.draft = DocumentParts(named, **extras)
    check_orientation(named, reading)
    named = with_saved_transforms(named, transforms, reading)
    model = named.with_row_rule(reading.corrections.rows).checked()
    sequences = _sequences(found, as_saved, named, reading) if found.has_observations else []
    reading.draft = DocumentParts(named, tuple(sequences), **extras)
    return Document(model, tuple(sequences), **extras)


def _renamed(model: ModelParts, reading: Reading) -> ModelParts:
    wanted, emission = reading.corrections, model.emission
    symbols = emission.symbols
    for part, old, new in (
        ("states", model.states, wanted.state_names),
        ("symbols", symbols, wanted.symbol_names),
    ):
        if new is not None and len(new) != len(old):
            template = "{count} names were given for {needed} {part}"
            raise Refusal(Message(template, count=len(new), needed=len(old), part=part_name(part)))
    if wanted.symbol_names:
        emission = Categorical(emission.table, wanted.symbol_names)
    reading.understand(state_names=wanted.state_names or model.states)
    reading.understand(symbol_names=wanted.symbol_names or symbols or None)
    return replace(model, states=wanted.state_names or model.states, emission=emission)


def _sequences(found: Found, as_saved: ModelParts, named: ModelParts, reading: Reading) -> list[Sequence]:
    """The file's own observations, which may use the names that it has or those that the user gave."""
    symbols = dict(zip(as_saved.emission.columns, named.emission.columns, strict=True))
    states = dict(zip(as_saved.states, named.states, strict=True))
    try:
        sequences, _ = read_data(found, Target(as_saved.emission, as_saved.states), reading)
    except Refusal:
        if not reading.corrections.symbol_names:
            raise
        sequences, symbols = read_data(found, Target(named.emission, as_saved.states), reading)[0], {}
    if not (reading.corrections.state_names or reading.corrections.symbol_names):
        return sequences

    def renamed(sequence: Sequence) -> Sequence:
        observations = tuple(symbols.get(o, o) if isinstance(o, str) else o for o in sequence)
        path = sequence.states and tuple(state and states.get(state, state) for state in sequence.states)
        return replace(sequence, observations=observations, states=path)

    return list(map(renamed, sequences))
