"""Puts data that has been read on its model's scale, and asks about data that is plainly on another."""

from collections.abc import Sequence as Listed
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ...base import Message, Refusal
from ...base.messages import sequence_name
from ...model import Document, Emission, ModelParts
from ...model.emissions.transforms import (
    TRANSFORMS,
    features_of,
    off_scale,
    transforms_of,
    with_transforms,
)
from ..reading import Reading


def with_saved_transforms(model: ModelParts, saved: Any, reading: Reading) -> ModelParts:
    """The model of a table, array or script that lists its `transforms`."""
    if saved is None:
        return model
    # Other files' data could not be told from this file's own, which has been transformed.
    if reading.corrections.with_files:
        raise Refusal(
            Message("this model transforms its data, so open it first and the observations after it")
        )
    return replace(model, emission=model.emission.with_transforms(list(map(str, np.ravel(saved)))))


def started_from(document: Document, reading: Reading, source: Emission | None) -> Document:
    """Data with a starting model of its own, which keeps the transforms that the data has had."""
    if source and source.transforms and document.model.emission.is_density:
        emission = document.model.emission.with_transforms(source.transforms)
        document = replace(document, model=replace(document.model, emission=emission))
    result = transformed_as_asked(document, reading, transforms_of(document.model.emission))
    if result.sequences is document.sequences:
        return result
    emission = result.model.emission.spread_over(list(chain.from_iterable(result.sequences)))
    return replace(result, model=replace(result.model, emission=emission))


def read_for_model(document: Document, reading: Reading, source: Emission | None = None) -> Document:
    """New data under the model that it was read for. `source` is that of a model file that it came from."""
    result = transformed_as_asked(document, reading, transforms_of(source) if source else ())
    if reading.corrections.transform is None:
        _check_scale(result, reading)
    return result


def transformed_as_asked(document: Document, reading: Reading, done: Listed[str]) -> Document:
    """Apply the transforms that were asked for, or else the model's, except for those already `done`."""
    emission, asked = document.model.emission, reading.corrections.transform
    features = features_of(emission)
    own = transforms_of(emission)
    wanted = own if asked is None else [asked] * max(1, len(own)) if isinstance(asked, str) else list(asked)
    if any(each.sensor.is_density for each in features):
        reading.understand(transform=_as_correction(wanted))
    if set(wanted) <= {"none"}:
        return document
    if len(wanted) != len(own) > 0:
        template = "{count} transforms were given for {needed} features"
        raise Refusal(Message(template, count=len(wanted), needed=len(own)))
    emission = with_transforms(emission, wanted) if own else emission.with_transforms(wanted)
    steps = []
    for feature, before, after in zip(features, done or ["none"] * len(own), wanted, strict=False):
        if before not in ("none", after):
            raise Refusal(Message("{name} has been transformed already", name=feature.name))
        steps.append("none" if before == after else after)
    if set(steps) == {"none"}:
        return document
    sequences = []
    for index, sequence in enumerate(document.sequences):
        try:
            sequences.append(sequence.transformed(emission, steps))
        except Refusal as refusal:
            if asked is None:
                reading.remedy = reading.option(TRANSFORMS["none"], transform="none")
            place = sequence_name(sequence.name, index)
            raise (refusal.at(place) if len(document.sequences) > 1 else refusal) from None
    if asked is None:
        labels = ", ".join(each.label for each, step in zip(features, steps, strict=True) if step != "none")
        reading.notes.append(Message("The model reads changes, so the data became {names}.", names=labels))
    return replace(document, model=replace(document.model, emission=emission), sequences=tuple(sequences))


def _check_scale(document: Document, reading: Reading) -> None:
    emission = document.model.emission
    if not (features := features_of(emission)):
        return
    encoded = np.concatenate([each.encoded(emission) for each in document.sequences])
    if not (far := off_scale(emission, encoded)):
        return
    choices = (
        (label, [name if at in far else each.transform for at, each in enumerate(features)])
        for name, label in TRANSFORMS.items()
        if name == "none" or features[next(iter(far))].sensor.is_density
    )
    raise reading.ask(
        next(iter(far.values())),
        (reading.option(label, transform=_as_correction(each)) for label, each in choices),
    )


def _as_correction(transforms: Listed[str]) -> str | tuple[str, ...]:
    return transforms[0] if len(set(transforms)) == 1 else tuple(transforms)
