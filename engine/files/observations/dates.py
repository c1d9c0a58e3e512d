"""Puts dated rows in the order of time. Prices and statistics are often published newest first."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from operator import add, le
from typing import NamedTuple

import numpy as np

from ...base import Floats, Message, Refusal
from ..reading import Reading

_NAMES_OF_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTHS = {name: number for number, name in enumerate(_NAMES_OF_MONTHS, 1)}
_FIELD = re.compile(rf"\d{{1,18}}|(?<![a-z])(?:{'|'.join(_MONTHS)})")
_CLOCK = re.compile(
    r"(?<!\d)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?\s*(?P<half>[ap](?=\.?m))?"
    r"(?:(?P<sign>[+-])(?P<zone>[01]\d):?(?:00|30|45)\Z)?"
)
_CHINESE_HALVES = {"上午": "a", "下午": "p"}
_WORD = re.compile(r"[a-zà-ÿ]+")
_PERIODS = frozenset({*_MONTHS, "q", "qtr", "qua", "m", "mon", "w", "wee", "h"})  # Their first three letters.
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")
_NAME_OR_CLOCK = re.compile(rf"{'|'.join(_MONTHS)}|月|:", re.IGNORECASE)
_YEAR = re.compile(r"(?:19|20)\d\d年?")
_NUMBER = re.compile(r"\d+(?:\.\d+|年)?")
# The ways to order year, month and day. Without a sure year, a step back may be the turn of the year.
_SURE_LAYOUTS = ("Ymd", "dmY", "mdY", "dmy", "mdy", "ymd", "Ym", "mY")
_UNSURE_LAYOUTS = ("my", "md", "dm", "")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+Z?)?")
_BEFORE_THE_CLOCK = re.compile(r"((?:[ -9;-~]*(?= ))?)(.*)\n")
_LABELS_LOOKED_AT = 50
_DAY = 86_400

Date = tuple[int, int, int]


class Group(NamedTuple):
    """The name of a sequence, and its ticks among all those of a table."""

    name: str
    ticks: Sequence[int]


def is_date(label: str) -> bool:
    day, _ = _day_and_time(label)
    return any(_date(day, layout) for layout in _SURE_LAYOUTS)


def in_time_order(
    groups: list[Group], labels: Sequence[str], are_times: bool, reading: Reading
) -> list[Group]:
    """Put each group's ticks oldest first. With `are_times`, labels that are plain numbers count as dates.

    01/02/2024 may be read in two ways, and a way that is in order wins.
    """
    wanted = reading.corrections.oldest_first
    if wanted is False or _are_sorted_as_text(labels):
        return groups
    timelines, are_dates = _timelines(labels, are_times)
    if not timelines:
        return groups
    ticks = np.fromiter(chain.from_iterable(group.ticks for group in groups), np.intp)
    owners = np.repeat(np.arange(len(groups)), [len(group.ticks) for group in groups])
    steps = []
    for times in (timeline[ticks] for timeline in timelines):
        known = ~np.isnan(times)
        steps.append(np.diff(times[known])[np.diff(owners[known]) == 0])
    if any((each >= 0).all() for each in steps):
        return groups
    # With no year, one step back from 12 to 1 may be the turn of the year.
    is_telling = are_dates or _YEAR.fullmatch(labels[0]) or len(set(labels)) > 2
    if is_telling and any((each <= 0).all() for each in steps):
        reading.understand(oldest_first=True)
        reading.notes.append(Message("The newest row is first, so the rows were read from the bottom up."))
        return [Group(name, own[::-1]) for name, own in groups]
    if not are_dates:
        return groups
    reading.understand(oldest_first=True)
    if not wanted:
        raise reading.ask(
            Message("the dates are not in order"),
            [
                reading.option(Message("Sort the rows by date"), oldest_first=True),
                reading.option(Message("Keep the order of the file"), oldest_first=False),
            ],
        )
    ways = [
        [Group(name, sorted(own, key=times.__getitem__)) for name, own in groups]
        for times in map(list, timelines)
    ]
    if any(way != ways[0] for way in ways) or np.isnan(timelines[0]).any():
        raise Refusal(Message("the rows cannot be sorted unless each has a date such as 2024-01-31"))
    return ways[0]


def _are_sorted_as_text(labels: Sequence[str]) -> bool:
    """The quick way to check ISO dates, which sort as their text does."""
    is_iso = _ISO.fullmatch(labels[0]) and len(labels[0]) == len(labels[-1])
    return bool(is_iso) and all(map(le, labels, islice(labels, 1, None)))


def _timelines(labels: Sequence[str], are_times: bool) -> tuple[list[Floats], bool]:
    """The time of each label, in each way that they can all be read, and whether they are full dates."""
    sample = list(islice(filter(None, labels), _LABELS_LOOKED_AT))
    if 2 * sum(map(is_date, sample)) > len(sample) and (sure := list(_times(labels, _SURE_LAYOUTS))):
        return sure, True
    if not sample:
        return [], False
    if (are_times and all(map(_NUMBER.fullmatch, sample))) or all(map(_YEAR.fullmatch, sample)):
        with suppress(ValueError):
            return [np.array([float(label.removesuffix("年") or "nan") for label in labels])], False
    has_a_layout = (are_times or _NAME_OR_CLOCK.search(sample[0])) and any(
        True for _ in _times(sample, _UNSURE_LAYOUTS)
    )
    return list(_times(labels, _UNSURE_LAYOUTS)) if has_a_layout else [], False


def _times(labels: Sequence[str], layouts: Sequence[str]) -> Iterator[Floats]:
    """Seconds under each layout that fits. They are NaN for a blank, and for a word among full dates."""
    days, clocks = _days_and_times(labels)
    place_of = {day: place for place, day in enumerate(dict.fromkeys(days))}
    places = np.fromiter(map(place_of.__getitem__, days), np.intp, len(days))
    for layout in layouts:
        dates: list[tuple[float, ...]] = []
        for day in place_of:
            date = _date(day.casefold(), layout)
            if not date and day and (layouts is _UNSURE_LAYOUTS or is_date(day)):
                break
            dates.append(date or (math.nan,) * 3)
        else:
            years, months, of_month = np.array(dates, float)[places].T
            years = _with_centuries(years) if "y" in layout else years
            yield ((years * 12 + months) * 31 + of_month) * _DAY + clocks


def _with_centuries(years: Floats) -> Floats:
    """Order years of two digits, such as 98 to 01, by starting after the longest gap between them."""
    present = np.unique(years[known := ~np.isnan(years)])
    if not len(present):
        return years
    gaps = np.diff(present, prepend=present[-1] - 100)
    starts = present[gaps == gaps.max()]
    if len(present) == 100:  # A century or more can only be followed from row to row.
        years[known] = np.unwrap(years[known], period=100)
        return years
    return np.asarray((years - (years[0] if years[0] in starts else starts[0])) % 100)


def _days_and_times(labels: Sequence[str]) -> tuple[Sequence[str], Floats]:
    """`_day_and_time` for many labels. Each clock is read once, however many days it comes on."""
    text = "\n".join(labels)
    if ":" not in text or text.count("\n") >= len(labels):
        return labels, np.zeros(len(labels))
    pieces = _BEFORE_THE_CLOCK.split(text + "\n")
    heads, tails = pieces[1::3], pieces[2::3]
    day_of, time_of = {}, {}
    for tail in set(tails):
        day_of[tail], time_of[tail] = _day_and_time(tail)
    days = list(map(add, heads, map(day_of.__getitem__, tails)))
    return days, np.fromiter(map(time_of.__getitem__, tails), float, len(tails))


def _day_and_time(label: str) -> tuple[str, float]:
    """The label without its clock, and the seconds into the day."""
    text = label.casefold()
    if not (clock := _CLOCK.search(text)):
        return text, 0.0
    half = (
        "" if text.isascii() else next((half for word, half in _CHINESE_HALVES.items() if word in text), "")
    )
    return text[: clock.start()] or text[clock.end() :] or " ", _seconds(half, *clock.groups())


def _seconds(given_half: str, hour: str, minute: str, second: str, half: str, sign: str, zone: str) -> float:
    """A clock time in seconds. Its zone counts, so that the hour that repeats in autumn is in order."""
    half = half or given_half
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    ahead = int(sign + zone) if zone and second else 0
    return 3600 * (hours - ahead) + 60 * int(minute) + float(second or 0)


def _date(text: str, layout: str) -> Date | None:
    fields = compact.groups() if (compact := _COMPACT.fullmatch(text.strip())) else _FIELD.findall(text)
    is_a_number = len(fields) == 2 and text.lstrip("-").replace(".", "", 1).isdecimal()
    if len(fields) != len(layout) or not (fields or text == " ") or is_a_number:
        return None
    if layout in ("Ym", "mY") and not _could_be_a_period(text):
        return None
    year, month, day = 0, 1, 1
    for letter, field in zip(layout, fields, strict=True):
        if letter == "m" and len(field) <= 3:
            month = _MONTHS.get(field) or int(field)
        elif letter == "d" and len(field) <= 2:
            day = int(field)
        elif len(field) == {"Y": 4, "y": 2}.get(letter):
            year = int(field)
        else:
            return None
    return (year, month, day) if 1 <= month <= 12 and 1 <= day <= 31 else None


def _could_be_a_period(text: str) -> bool:
    """Whether two numbers could be a month and a year, which they are not in "9 juin 2024"."""
    words = {word[:3] for word in _WORD.findall(text)}
    return not words or not words.isdisjoint(_PERIODS)
