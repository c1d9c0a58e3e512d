"""Particle settings as they are typed. What cannot be used is refused, and the draft stays as it was."""

import re
import unicodedata
from dataclasses import replace
from typing import Any

from ..base import Message, Refusal
from ..base.typed_number import read_number
from ..files.observation_text import read_names
from ..model.particle_settings import ParticleSettings
from .draft import Draft

_SEPARATORS = re.compile(r"[\s,，、;；\[\]()]+")
_DECIMAL_COMMA = re.compile(r"(?<![^\s;])0,(?=0*[1-9]\d*(?![^\s;]))")


def with_count(draft: Draft, text: str) -> Draft:
    """A count that disagrees with the listed start is accepted, and then shown with its quick fixes."""
    count = _whole_number(text)
    _check(draft, ParticleSettings(count))
    return draft.with_particles(count=count)


def with_seed(draft: Draft, text: str) -> Draft:
    return _with_checked(draft, seed=_whole_number(text))


def with_start(draft: Draft, text: str) -> Draft:
    """Sets the starting particles from a list of states, and the count from its length."""
    names = tuple(name or "?" for name in read_names(text, draft.model.states))
    return _with_checked(draft, start=names, count=len(names)) if names else draft.with_particles(start=None)


def with_random_numbers(draft: Draft, text: str) -> Draft:
    numbers = []
    for position, word in enumerate(filter(None, _SEPARATORS.split(_DECIMAL_COMMA.sub("0.", text))), 1):
        number = read_number(word)
        if number is None or not 0 <= number < 1:
            template = 'number {position} is "{word}", not a number in [0, 1)'
            raise Refusal(Message(template, position=position, word=word))
        numbers.append(float(number))
    return _with_checked(draft, random_numbers=tuple(numbers))


def with_threshold(draft: Draft, text: str) -> Draft:
    fraction = read_number(text)
    if text.strip() and (fraction is None or not 0 < fraction <= 1):
        raise Refusal(Message('"{text}" is not a share of the particles, such as 50%', text=text))
    return draft.with_particles(threshold=float(fraction) if fraction else None)


def _with_checked(draft: Draft, **changes: Any) -> Draft:
    _check(draft, replace(ParticleSettings(), **changes))
    return draft.with_particles(**changes)


def _check(draft: Draft, settings: ParticleSettings) -> None:
    if problem := next(settings.problems(draft.model.states), None):
        raise Refusal(problem)


def _whole_number(text: str) -> int:
    plain = unicodedata.normalize("NFKC", text).strip()
    number = read_number(re.sub(r"[, _](?=\d{3}\b)", "", plain))
    if number is None or number.denominator != 1:
        raise Refusal(Message('"{text}" is not a whole number', text=text))
    return int(number)
