"""Checks and conversions for what a Python caller passes to the API."""

from collections.abc import Mapping, Sequence, Set
from numbers import Integral
from typing import Any

import numpy as np

from .arrays import Array
from .messages import Message, Refusal
from .names import as_name


def check_whole(what: Message | str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        template = "{what} must be a whole number from {least} up, not {value}"
        raise Refusal(Message(template, what=what, least=least, value=value))


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise Refusal(Message("the level must be between 0 and 1, not {value}", value=level))


def in_order(values: Any) -> list[Any]:
    """The values as a list. A dict would give its keys and a set any order, so both are refused."""
    if isinstance(values, Mapping | Set) or not np.iterable(values):
        raise Refusal(Message("a list or an array is needed, not {kind}", kind=type(values).__name__))
    return list(values)


def as_observations(given: Any, features: Sequence[str] = ()) -> list[Any] | Array:
    """An entry for each tick. What NumPy masks or pandas calls missing becomes None.

    A data frame whose columns are named after the `features` is read by name, not by position.
    """
    if not hasattr(given, "__array__") or getattr(given, "shape", None) == ():
        listed = in_order(given)
        is_column = all(isinstance(each, list | tuple) and len(each) == 1 for each in listed)
        return [value for [value] in listed] if is_column else listed  # As hmmlearn takes them.
    headings = {as_name(heading): heading for heading in getattr(given, "columns", ())}
    if named := headings.keys() & set(features):
        if absent := [name for name in features if name not in named]:
            raise Refusal(Message('the data frame has no column "{name}"', name=absent[0]))
        given = given[[headings[name] for name in features]]
    array = np.asarray(given)
    missing = np.asarray(given.isna() if hasattr(given, "isna") else np.ma.getmask(given))
    if missing.any():
        array = np.where(missing, np.nan if array.dtype.kind == "f" else np.array(None), array)
    return array[:, 0] if array.shape[1:] == (1,) else array
